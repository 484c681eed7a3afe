package dashboard

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/creack/pty"
	"github.com/muesli/cancelreader"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"fl/lib/hold"
)

// relay stands between the user's terminal and fzf, which is given a pseudo-terminal.
// fzf alone would cut a paste at 1,000 characters, and cannot tell when a key was pressed.
type relay struct {
	keyboard *keyboard
	users    *os.File // the user's terminal. It is a copy of stdin, which fzf closes if a reload cuts its first input short
	ours     *os.File // the end of the pseudo-terminal that fl reads and writes
	fzfs     *os.File
	flushed  chan struct{}

	// These are set while the relay has the user's terminal.
	cooked *term.State
	reader cancelreader.CancelReader
}

// flushMark is a byte that fzf never draws. Once it has come through, so has all that was written before it.
const flushMark = "\x00"

// modesOff is how fzf turns off the mouse and bracketed paste. It does so when it leaves the screen, but also after
// waiting a second for a key's command, and then never turns them on again. So the relay sends it, and only on leaving.
const modesOff = "\x1b[?1000l\x1b[?1002l\x1b[?1006l\x1b[?2004l"

func openRelay(ctx context.Context, keys *keyboard) (*relay, error) {
	copied, err := unix.FcntlInt(os.Stdin.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("open the terminal: %w", err)
	}
	users := os.NewFile(uintptr(copied), "terminal")
	ours, fzfs, err := pty.Open()
	if err != nil {
		_ = users.Close()
		return nil, fmt.Errorf("open a pseudo-terminal: %w", err)
	}
	r := &relay{keyboard: keys, users: users, ours: ours, fzfs: fzfs, flushed: make(chan struct{}, 1)}
	if _, err := term.MakeRaw(int(fzfs.Fd())); err != nil { // or it would echo the keys that come before fzf is up
		r.close()
		return nil, fmt.Errorf("set up the pseudo-terminal: %w", err)
	}
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	r.copySize()
	go r.followSize(ctx, resized)
	go r.copyOutput()
	if err := r.take(nil); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// take starts to read the user's terminal. After an absence, fzf gets only the fence until fenced is closed.
func (r *relay) take(fenced <-chan struct{}) error {
	if r.reader != nil {
		return nil
	}
	cooked, err := term.MakeRaw(int(r.users.Fd()))
	if err != nil {
		return fmt.Errorf("set up the terminal: %w", err)
	}
	reader, err := cancelreader.NewReader(r.users)
	if err != nil {
		_ = term.Restore(int(r.users.Fd()), cooked) // the first error is the one to tell
		return fmt.Errorf("read the terminal: %w", err)
	}
	r.cooked, r.reader = cooked, reader
	if fenced != nil {
		discardInput(r.users) // what is still unread was not typed for the dashboard
		r.resize()            // while fl was stopped, only the shell heard of a new size
	}
	go r.copyInput(reader, fenced)
	return nil
}

// release leaves the user's terminal to another program, with all that fzf has drawn on it.
func (r *relay) release() {
	if r.reader == nil {
		return
	}
	r.reader.Cancel()
	r.reader = nil
	r.finishDrawing()
	_ = term.Restore(int(r.users.Fd()), r.cooked) // it may have hung up
}

func (r *relay) finishDrawing() {
	if _, err := r.fzfs.WriteString(flushMark); err != nil {
		return
	}
	select {
	case <-r.flushed:
	case <-time.After(5 * time.Second): // the terminal has stopped reading
	}
}

func (r *relay) close() {
	if r.reader == nil && r.cooked != nil { // fzf may have come back to the screen before it ended
		r.finishDrawing()
	}
	r.release()
	_ = r.fzfs.Close()
	_ = r.ours.Close()
	_ = r.users.Close()
}

// sendFence repeats the fence until fzf has reported it, since half a sequence among the stale keys can swallow one.
// The user's keys wait meanwhile. So no fence ever follows a key, where it could end that key's absence too soon.
func (r *relay) sendFence(fenced <-chan struct{}) error {
	const patience = 250 * time.Millisecond
	for {
		if _, err := r.ours.WriteString(fenceKeyBytes); err != nil {
			return err
		}
		select {
		case <-fenced:
			return nil
		case <-time.After(patience):
		}
	}
}

func (r *relay) copyInput(reader cancelreader.CancelReader, fenced <-chan struct{}) {
	defer reader.Close()
	if fenced != nil && r.sendFence(fenced) != nil {
		return
	}
	buffer := make([]byte, 32<<10)
	for {
		n, err := reader.Read(buffer)
		if err != nil { // cancelled, or a hang-up, of which fzf hears by its signal
			return
		}
		if _, err := r.ours.Write(r.keyboard.receive(buffer[:n], time.Now())); err != nil {
			return
		}
	}
}

func (r *relay) copyOutput() {
	buffer := make([]byte, 32<<10)
	var held []byte
	for {
		n, err := r.ours.Read(buffer)
		if err != nil {
			return
		}
		var drawn []byte
		drawn, held = forUser(append(held, buffer[:n]...))
		_, _ = os.Stdout.Write(drawn) // after a hang-up fzf must still be read, or it could not end
		if bytes.Contains(buffer[:n], []byte(flushMark)) {
			nudge(r.flushed)
		}
	}
}

// forUser returns what the user's terminal is to get of fzf's output, and an end of it that only more output can settle.
func forUser(output []byte) (drawn, held []byte) {
	output = bytes.ReplaceAll(output, []byte(modesOff), nil)
	whole := len(output) - openLength(output, modesOff)
	return bytes.ReplaceAll(output[:whole], []byte(flushMark), []byte(modesOff)), output[whole:]
}

// openLength returns how much of the start of a sequence is at the end of some bytes.
func openLength(data []byte, sequence string) int {
	for length := len(sequence) - 1; length > 0; length-- {
		if bytes.HasSuffix(data, []byte(sequence[:length])) {
			return length
		}
	}
	return 0
}

// copySize gives fzf's terminal the size of the user's, and reports whether that was a change.
func (r *relay) copySize() bool {
	if hold.TerminalSize(os.Stdout) == hold.TerminalSize(r.fzfs) {
		return false
	}
	return pty.InheritSize(os.Stdout, r.fzfs) == nil
}

// resize copies the size, and tells fzf of a change.
func (r *relay) resize() {
	if r.copySize() {
		_ = syscall.Kill(os.Getpid(), syscall.SIGWINCH) // it cannot fail for fl's own process
	}
}

func (r *relay) followSize(ctx context.Context, resized chan os.Signal) {
	defer signal.Stop(resized)
	for {
		select {
		case <-resized:
			r.resize() // fzf had this signal too, but may have read the old size
		case <-ctx.Done():
			return
		}
	}
}
