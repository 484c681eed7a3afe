package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const lastLogLine = "the build has finished"

// buildLog returns about that many bytes of what a build prints: the same each time, and with no line repeated.
func buildLog(size int) []byte {
	words := strings.Fields(`compiling linking resolved module src/server/routes.ts lib/parser/token.go 12.4ms 200 OK cache hit
		warning: unused variable expected found at in the of request id=7f3a9c café naïve Größe São résumé 構築 完了しました 테스트
		✅ 🚀 ⚠️ ✔ → │ ├── └──`)
	pens := []string{"1", "2", "31", "32", "1;33", "4;36", "3;90", "7", "97;41", "38;5;208", "38;5;75", "48;5;236", "38;2;255;135;0", "1;38;2;80;200;120"}
	levels := []string{"\x1b[32mINFO\x1b[39m", "\x1b[34mDEBUG\x1b[39m", "\x1b[1m\x1b[33mWARN\x1b[39m\x1b[22m", "\x1b[1;31mERROR\x1b[0m"}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	var log bytes.Buffer
	for line := 1; log.Len() < size; line++ {
		fmt.Fprintf(&log, "\x1b[2m%07d\x1b[0m %s\t", line, pick(levels))
		length := 1 + random.IntN(14)
		if random.IntN(12) == 0 { // wider than the screen
			length += 25
		}
		for range length {
			if random.IntN(5) == 0 {
				fmt.Fprintf(&log, "\x1b[%sm%s\x1b[0m ", pick(pens), pick(words))
			} else {
				log.WriteString(pick(words) + " ")
			}
		}
		log.WriteString("\n")
	}
	log.WriteString(lastLogLine + "\n")
	return log.Bytes()
}

// logFlood times a log from the moment that it starts until its last line can be seen, in terminals of 120 by 40.
func logFlood(w *world) {
	log, gate := filepath.Join(w.dir, "build.log"), filepath.Join(w.dir, "gate")
	check(os.WriteFile(log, buildLog(14e6), 0o600))
	w.do("mkfifo", gate)
	printer := fmt.Sprintf("echo ready; read -r go <%s; cat %s; exec cat", gate, log)
	start := func() { check(os.WriteFile(gate, []byte("\n"), 0o600)) }

	polled := func(look ...string) time.Duration {
		shows := func(text string) {
			for deadline := time.Now().Add(time.Minute); !strings.Contains(w.do(look...), text); time.Sleep(10 * time.Millisecond) {
				if time.Now().After(deadline) {
					panic("waited in vain for " + text)
				}
			}
		}
		shows("ready")
		return timed(func() {
			start()
			shows(lastLogLine)
		})
	}
	watched := func(args ...string) time.Duration {
		t := w.open(args...)
		defer t.close()
		readUntil(t, "ready")
		return timed(func() {
			start()
			readUntil(t, lastLogLine)
		})
	}
	held := func(measure func(...string) time.Duration, command string) trial {
		return func() time.Duration {
			w.do("fl", "spawn", "--here", "--branch", "log", "--cmd", printer)
			defer w.do("fl", "rm", "--force", "log")
			return measure("fl", command, "log")
		}
	}

	compare("14 MB of log, attached / a bare PTY", 5, 0, held(watched, "attach"), func() time.Duration { return watched("sh", "-c", printer) })
	if w.lacks("tmux") {
		return
	}
	servers := 0
	compare("14 MB of log, until peek shows it / tmux", 7, 0.5, held(polled, "peek"), func() time.Duration {
		servers++ // the last may still be on its way out
		server := fmt.Sprintf("-Llog%d", servers)
		w.do("tmux", "-u", server, "-f", os.DevNull, "new-session", "-d", "-x", "120", "-y", "40", printer)
		defer w.do("tmux", server, "kill-server")
		return polled("tmux", server, "capture-pane", "-p")
	})
}
