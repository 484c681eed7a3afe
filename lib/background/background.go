// Package background starts fl again, detached from its caller.
package background

import (
	"errors"
	"io"
	"os/exec"
	"slices"
	"sync"
	"syscall"

	"fl/lib/env"
	"fl/lib/proc"
)

// Start starts this program detached, with a little input, and does not wait for it.
func Start(environment []string, input string, args ...string) error {
	return startThen(environment, input, args, func() {})
}

// startThen calls ended, from another goroutine, once the program has ended or failed to start.
func startThen(environment []string, input string, args []string, ended func()) error {
	cmd := Command(environment, args...)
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

// Coalescer is Background for a job in which a later run stands for all before it. Only a few run at once, and only
// the latest waits, so they cannot pile up on a machine that is too busy for them. A failure goes untold.
type Coalescer struct {
	mu      sync.Mutex
	running int
	waiting func()
}

// Start runs one now, or else when another has ended.
func (e *Coalescer) Start(environment []string, input string, args ...string) {
	const most = 4 // so that a slow one does not hold up the next
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.waiting = func() { _ = startThen(environment, input, args, e.ended) }; e.running < most {
		e.next()
	}
}

// Flush starts the one that waits, for a process that is about to exit.
func (e *Coalescer) Flush() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.next()
}

func (e *Coalescer) ended() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.running--
	e.next()
}

func (e *Coalescer) next() {
	if start := e.waiting; start != nil {
		e.running, e.waiting = e.running+1, nil
		start()
	}
}

// Command prepares this program to run in the background, in a session of its own.
func Command(environment []string, args ...string) *exec.Cmd {
	cmd := exec.Command(env.Self(), args...)
	cmd.Dir = "/"
	cmd.Env = append(slices.Clip(environment), proc.DetachedMark)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}
