package dashboard

import (
	"os"
	"testing"
	"time"

	"github.com/creack/pty"
)

func TestKeysStillArriveOnceFzfHasClosedStdin(t *testing.T) {
	keys, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer keys.Close()
	stdin := os.Stdin
	defer func() { os.Stdin = stdin }()
	os.Stdin = terminal

	pressed := make(chan struct{}, 1)
	r, err := openRelay(t.Context(), &keyboard{pressed: func() { nudge(pressed) }})
	if err != nil {
		t.Fatal(err)
	}
	defer r.close()
	_ = terminal.Close()
	if _, err := keys.WriteString("j"); err != nil {
		t.Fatal(err)
	}
	select {
	case <-pressed:
	case <-time.After(time.Minute):
		t.Error("the key was lost")
	}
}

func TestOnlyLeavingTheScreenTurnsTheMouseAndPasteOff(t *testing.T) {
	const output = "\x1b[1ma" + modesOff + "\x1b[?25lb" + modesOff + flushMark
	for cut := range len(output) {
		first, held := forUser([]byte(output[:cut]))
		second, held := forUser(append(held, output[cut:]...))
		if got := string(first) + string(second); got != "\x1b[1ma\x1b[?25lb"+modesOff || len(held) > 0 {
			t.Errorf("cut at %d: drew %q, and held %q", cut, got, held)
		}
	}
}
