package proc

import (
	"errors"
	"io"
	"sync"
)

// Background starts this program detached, with a little input, and does not wait for it.
func Background(env []string, input string, args ...string) error {
	return background(env, input, args, func() {})
}

// background calls ended, from another goroutine, once the program has ended or failed to start.
func background(env []string, input string, args []string, ended func()) error {
	cmd := Detached(env, args...)
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		go ended()
		return err
	}
	_, err = io.WriteString(stdin, input) // here, since this process may be about to exit
	err = errors.Join(err, stdin.Close())
	go func() {
		_ = cmd.Wait()
		ended()
	}()
	return err
}

// Errands is Background for a job in which a later run stands for all before it. Only a few run at once, and only
// the latest waits, so they cannot pile up on a machine that is too busy for them. A failure goes untold.
type Errands struct {
	mu      sync.Mutex
	running int
	waiting func()
}

// Start runs one now, or else when another has ended.
func (e *Errands) Start(env []string, input string, args ...string) {
	const most = 4 // so that a slow one does not hold up the next
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.waiting = func() { _ = background(env, input, args, e.ended) }; e.running < most {
		e.next()
	}
}

// Flush starts the one that waits, for a process that is about to exit.
func (e *Errands) Flush() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.next()
}

func (e *Errands) ended() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.running--
	e.next()
}

func (e *Errands) next() {
	if start := e.waiting; start != nil {
		e.running, e.waiting = e.running+1, nil
		start()
	}
}
