package proc

import (
	"os/exec"
	"testing"
	"time"

	"github.com/creack/pty"
)

func TestReadsTerminal(t *testing.T) {
	for script, want := range map[string]bool{"read -r line": true, "exec sleep 60": false} {
		cmd := exec.Command("sh", "-c", "echo; "+script)
		master, err := pty.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = master.Read(make([]byte, 2)) // it has started
		limit := map[bool]time.Duration{true: 30 * time.Second, false: 200 * time.Millisecond}[want]
		if got := Await(t.Context(), limit, func() bool { return ReadsTerminal(master) }); got != want {
			t.Errorf("%s: got %v", script, got)
		}
		_, _, _ = cmd.Process.Kill(), cmd.Wait(), master.Close()
	}
}
