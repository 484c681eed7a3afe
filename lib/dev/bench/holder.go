package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/creack/pty"
)

func (w *world) holderOf(name string) int {
	return number(fmt.Sprintf("/proc/%d/status", *w.row(name).PID), "PPid:")
}

// idleShare returns the percentage of a core that processes and their children use, once they have settled.
func idleShare(period time.Duration, pids ...int) float64 {
	used := func() (cpu time.Duration) {
		for _, pid := range pids {
			threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
			for _, thread := range threads {
				cpu += time.Duration(number(thread, ""))
			}
			stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			check(err)
			for _, field := range strings.Fields(string(stat))[15:17] { // cutime and cstime, in hundredths of a second
				ticks, _ := strconv.Atoi(field)
				cpu += time.Duration(ticks) * 10 * time.Millisecond
			}
		}
		return cpu
	}
	time.Sleep(5 * time.Second)
	before := used()
	time.Sleep(period)
	return 100 * float64(used()-before) / float64(period)
}

// number returns the first number after a label in a file.
func number(path, label string) int {
	content, err := os.ReadFile(path)
	check(err)
	_, rest, _ := strings.Cut(string(content), label)
	n, err := strconv.Atoi(strings.Fields(rest)[0])
	check(err)
	return n
}

func holder(w *world) {
	if runtime.GOOS != "linux" {
		return
	}
	w.do("fl", "spawn", "--here", "--branch", "idle", "--cmd",
		`seq 2100 | sed 's/.*/\x1b[32mline &\x1b[m of history, about as long as a line of code or of a log tends to be/'; exec cat`)
	await("the history", func() bool { return strings.Contains(w.do("fl", "peek", "idle"), "line 2100") })
	pid := w.holderOf("idle")
	gauge("idle holder, CPU", idleShare(5*time.Second, pid), "%", 0.01)
	gauge("idle holder, private memory, 2,000 lines of history", float64(number(fmt.Sprintf("/proc/%d/status", pid), "RssAnon:"))*1024/1e6, "MB", 5)

	w.do("fl", "spawn", "--here", "--branch", "echo", "--cmd", echoer)
	gauge("echo, added to a bare PTY", milliseconds(w.echo("fl", "attach", "echo")-w.echo("sh", "-c", echoer)), "ms", 0.5)
	w.flood()
}

// flood sends 50 MB of numbered lines through a holder to an attached terminal.
func (w *world) flood() {
	const lines = 500_000
	printer := fmt.Sprintf(`echo ready; read -r go; seq -f '%%098.0f' %d; exec cat`, lines)
	read := func(args ...string) (lost int, took time.Duration) {
		t := w.open(args...)
		defer t.close()
		readUntil(t, "ready")
		time.Sleep(3 * time.Second) // for attach to take its greeting off the screen
		_, err := t.WriteString("\r")
		check(err)
		start, last := time.Now(), 0
		for seen := bufio.NewScanner(t); last < lines && seen.Scan(); {
			if n, err := strconv.Atoi(strings.TrimSpace(seen.Text())); err == nil && n > last {
				lost, last = lost+n-last-1, n
			}
		}
		return lost + lines - last, time.Since(start)
	}
	w.do("fl", "spawn", "--here", "--branch", "flood", "--cmd", printer)
	lost, took := read("fl", "attach", "flood")
	_, bare := read("sh", "-c", printer)
	report("50 MB through a holder / a bare PTY", took, bare, 0)
	gauge("lines lost of those", float64(lost), "", 0)
	gauge("the holder's peak memory meanwhile", float64(number(fmt.Sprintf("/proc/%d/status", w.holderOf("flood")), "VmHWM:"))*1024/1e6, "MB", 30)
}

const echoer = "stty raw -echo; echo ready; exec cat"

// echo returns how long a key takes to come back from a program on a terminal.
func (w *world) echo(args ...string) time.Duration {
	cmd := w.command(w.repo, args...)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 120, Rows: 40})
	check(err)
	defer func() { _, _, _ = cmd.Process.Kill(), cmd.Wait(), terminal.Close() }()
	readUntil(terminal, "ready")
	return echoTime(terminal, func(key string) {
		_, err := terminal.WriteString(key)
		check(err)
	})
}

func echoTime(output io.Reader, press func(key string)) time.Duration {
	var times []time.Duration
	for range 500 {
		times = append(times, timed(func() {
			press("~")
			readUntil(output, "~")
		}))
	}
	return median(times)
}

func readUntil(r io.Reader, text string) {
	var seen []byte
	for buf := make([]byte, 64<<10); !bytes.Contains(seen, []byte(text)); {
		n, err := r.Read(buf)
		check(err)
		seen = append(seen[max(0, len(seen)-len(text)):], buf[:n]...)
	}
}
