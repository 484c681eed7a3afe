package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/creack/pty"

	"fl/lib/hold/screen"
)

func prompt(w *world) {
	w.sh(`for i in $(seq 480); do fl spawn --here --cmd true "old $i" 2>/dev/null; done`)
	w.adopt(20)
	compare("prompt, 20 live of 500 / empty Go program", 300, 3, w.running("fl", "prompt"), w.running("empty"))
}

// terminal is a program on a PTY, and what it shows.
type terminal struct {
	*os.File
	screen *screen.Screen
	pid    int
	close  func()
}

func (w *world) open(args ...string) terminal {
	cmd := w.command(w.repo, args...)
	file, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 120, Rows: 40})
	check(err)
	t := terminal{file, screen.New(120, 40), cmd.Process.Pid, func() { _, _, _ = cmd.Process.Signal(os.Interrupt), file.Close(), cmd.Wait() }}
	t.screen.Reply = func(answer string) { _, _ = file.WriteString(answer) }
	return t
}

func (t terminal) press(keys string) {
	_, err := t.WriteString(keys)
	check(err)
}

// until returns when the text came that made the screen show something.
func (t terminal) until(text string) (arrived time.Time) {
	watchdog := time.AfterFunc(time.Minute, func() {
		log.Printf("the screen never showed %q", text)
		t.close()
	})
	defer watchdog.Stop()
	for buf := make([]byte, 64<<10); !strings.Contains(strings.Join(t.screen.Lines(), "\n"), text); {
		n, err := t.Read(buf)
		check(err)
		arrived = time.Now()
		t.screen.Write(buf[:n])
	}
	return arrived
}

// speaker starts an agent in one of the fixture's worktrees, and returns the way to have it report a state.
func (w *world) speaker(name string) (say func(state string)) {
	fifo := filepath.Join(w.dir, "says")
	w.sh("rm -f " + fifo + "; mkfifo " + fifo)
	w.do("fl", "spawn", "--branch", name, "--cmd", "exec cat "+fifo)
	says, err := os.OpenFile(fifo, os.O_WRONLY, 0)
	check(err)
	return func(state string) { fmt.Fprintf(says, "\x1b]7501;state=%s\a", state) }
}

func dashboard(w *world) {
	w.adopt(20)
	var first, changes []time.Duration
	for range 9 {
		w.do("fl", "ls") // as the last dashboard would have, it leaves no git running
		start := time.Now()
		t := w.open("fl", "watch")
		first = append(first, t.until("task-01").Sub(start))
		t.until("files")
		t.close()
	}
	gauge("dashboard, first rows of 50", milliseconds(median(first)), "ms", 50)

	say := w.speaker("task-21")
	t := w.open("fl", "watch")
	defer t.close()
	t.until("ready")
	for range 10 {
		for _, step := range [][2]string{{"blocked", "? waiting  now"}, {"error", "✖ failed  now"}} {
			time.Sleep(300 * time.Millisecond) // people do not change state back to back
			start := time.Now()
			say(step[0])
			changes = append(changes, t.until(step[1]).Sub(start))
		}
	}
	gauge("dashboard, a change of state on screen", milliseconds(median(changes)), "ms", 50)

	if runtime.GOOS == "linux" {
		go func() { _, _ = io.Copy(io.Discard, t) }()
		pids := []int{t.pid}
		for _, dir := range w.worktrees()[:20] {
			pids = append(pids, w.holderOf(filepath.Base(dir)))
		}
		gauge("dashboard and 20 silent agents, CPU", idleShare(time.Minute, pids...), "%", 0.5)
	}
}
