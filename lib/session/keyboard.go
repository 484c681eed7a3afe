package session

import (
	"bytes"
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// keyboard is the terminal of a pane whose program has only just started.
//
// The multiplexer and the sidebar draw before that program can show anything, so the user may already be typing.
// Until the terminal is raw it edits those keys as a line, takes Ctrl-C for a signal, and turns Enter into a line feed.
type keyboard struct {
	terminal   int
	cooked     *term.State
	typedAhead bool // some input came before the terminal was raw, and has yet to be read
}

// takeKeyboard makes a terminal raw, and leaves what has been typed to be read.
func takeKeyboard(terminal *os.File) *keyboard {
	k := &keyboard{terminal: int(terminal.Fd())}
	k.cooked, _ = term.MakeRaw(k.terminal) // attaching fails alike, and says so
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(k.terminal), Events: unix.POLLIN}}, 0)
	k.typedAhead = ready > 0
	return k
}

// asTyped returns input as the user typed it.
func (k *keyboard) asTyped(input []byte) []byte {
	if !k.typedAhead {
		return input
	}
	k.typedAhead = false
	return bytes.ReplaceAll(input, []byte("\n"), []byte("\r"))
}

func (k *keyboard) release() {
	if k.cooked != nil {
		_ = term.Restore(k.terminal, k.cooked) // the pane may have closed
	}
}
