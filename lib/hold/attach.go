package hold

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/cancelreader"
	"golang.org/x/term"
)

// TerminalSize returns the size of the terminal that f is, or zeros.
func TerminalSize(f *os.File) Size {
	cols, rows, _ := term.GetSize(int(f.Fd()))
	return Size{cols, rows}
}

// View is how a terminal attaches.
type View struct {
	Looking   bool                      // it is known to be showing
	Catch     func(input []byte) []byte // if set, takes keys out of the input
	IsTab     bool                      // it is mostly hidden, so it needs its agent awake only while it has the focus
	Staying   bool                      // the detach key is the program's
	DetachKey DetachKey
	Greeting  string // shown in a corner for a moment, since a repaint hides all that was printed before
}

// Attach connects a terminal to the agent until the user presses the detach key, or returns ErrGone when the agent ends.
// However it returns, the terminal is left as it was found.
func (c Client) Attach(ctx context.Context, in, out *os.File, view View) error {
	resizes := make(chan os.Signal, 1)
	signal.Notify(resizes, syscall.SIGWINCH)
	defer signal.Stop(resizes)
	link, err := c.Link(ctx, TerminalSize(out), view)
	if err != nil {
		return err
	}
	defer link.Close()
	greeted := time.Now()
	cooked, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(int(in.Fd()), cooked) }()
	// A read that outlived the call would take a key from whatever has the terminal next.
	keyboard, err := cancelreader.NewReader(in)
	if err != nil {
		return err
	}
	defer keyboard.Close()

	shown, typed := make(chan error, 1), make(chan struct{})
	go func() { shown <- link.show(out) }()
	go func() {
		defer close(typed)
		link.forward(keyboard, view)
	}()
	for {
		select {
		case <-resizes:
			link.Resize(TerminalSize(out))
		case <-typed:
			_ = link.leave() // if the holder has gone, the output has ended too
			// The last output is worth a wait only while it may remove the greeting: a flood could take long to draw.
			patience := min(partingTime, greetingTime+partingTime-time.Since(greeted))
			impatience := time.AfterFunc(patience, link.Close)
			<-shown //nolint:errcheck // it is the end that was asked for
			impatience.Stop()
			return ctx.Err()
		case err := <-shown:
			if link.Close(); keyboard.Cancel() {
				<-typed
			}
			return explain(ctx, err)
		}
	}
}

// forward sends input until the detach key, or its end.
func (l *Link) forward(keyboard cancelreader.CancelReader, view View) {
	buf := make([]byte, 16<<10)
	detach := view.DetachKey.pattern()
	for {
		n, err := keyboard.Read(buf)
		if err != nil {
			return
		}
		key := detach.FindIndex(buf[:n])
		if view.Staying {
			key = nil
		} else if key != nil {
			n = key[0]
		}
		input := buf[:n]
		if view.Catch != nil {
			input = view.Catch(input)
		}
		if l.Type(input); key != nil {
			return
		}
	}
}

// show draws the agent's output until the connection ends, and then undoes the modes that it set.
func (l *Link) show(out *os.File) error {
	const pushTitle, popTitle = "\x1b[22;0t", "\x1b[23;0t"
	_, _ = out.WriteString(pushTitle)
	defer func() {
		_, _ = out.WriteString(string(l.modes.Undo()) + ansi.ResetModeFocusEvent + popTitle + "\x1b[J\r\n")
	}()
	for {
		output, err := l.Next()
		if err == nil {
			_, err = out.Write(output)
		}
		if err != nil {
			return err
		}
	}
}
