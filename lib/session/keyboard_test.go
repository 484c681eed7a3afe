package session

import (
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestKeysThatComeBeforeATabIsReadyCount(t *testing.T) {
	user, pane, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer user.Close()
	defer pane.Close()
	buffer := make([]byte, 64)
	if _, err := user.WriteString("\x1b2\x1b\r"); err != nil {
		t.Fatal(err)
	}
	for echoed := ""; !strings.Contains(echoed, "\n"); { // the terminal has then taken the keys in
		n, err := user.Read(buffer)
		if err != nil {
			t.Fatal(err)
		}
		echoed += string(buffer[:n])
	}

	keys := takeKeyboard(pane)
	defer keys.release()
	n, err := pane.Read(buffer)
	if err != nil {
		t.Fatal(err)
	}
	var pressed []string
	rest := CatchKeys(keys.asTyped(buffer[:n]), func(key string) bool {
		pressed = append(pressed, key)
		return true
	})
	if !slices.Equal(pressed, []string{"2", "Enter"}) || len(rest) > 0 {
		t.Errorf("pressed %q, and left %q", pressed, rest)
	}
	if later := keys.asTyped([]byte("\n")); string(later) != "\n" {
		t.Errorf("a later Ctrl-J became %q", later)
	}
}
