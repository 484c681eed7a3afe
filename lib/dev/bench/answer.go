package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"fl/lib/dev/testkit"
	"fl/lib/fsutil"
	"fl/lib/hold"
	"fl/lib/state"
)

// failing makes a testkit.T of the way in which a benchmark fails.
type failing struct{}

func (failing) Fatal(args ...any) { panic(fmt.Sprint(args...)) }
func (failing) Skip(args ...any)  { panic(fmt.Sprint(args...)) }

// answerFlag makes this program time the agents in a world that exists, from a network of their own.
const answerFlag = "--answer-in"

// answer times the real agents from a yes until they report that they are at work.
func answer(w *world) {
	if !fsutil.Exists(filepath.Join(testkit.Root(), ".tools/agents")) {
		log.Print("the agents are not installed, so answer is not timed")
		return
	}
	cmd := exec.Command(os.Args[0], answerFlag, w.dir)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	check(cmd.Run())
}

// answerOffline is answer's own process. It returns an exit code.
func answerOffline(outer string) int {
	return testkit.Offline(func() int {
		timeAgents(smallWorld(outer))
		return 0
	})
}

// smallWorld makes a world inside another, with an empty home and an empty repository.
func smallWorld(outer string) *world {
	dir := filepath.Join(outer, "answering")
	check(os.MkdirAll(filepath.Join(dir, "bin"), 0o700))
	check(os.Symlink(filepath.Join(outer, "system"), filepath.Join(dir, "system")))
	check(os.Symlink(filepath.Join(outer, "bin/fl"), filepath.Join(dir, "bin/fl")))
	variables, err := testkit.Env(dir, filepath.Join(dir, "system"))
	check(err)
	w := &world{dir: dir, repo: dir, env: variables}
	w.sh(`git init -q -b main repo; cd repo; git -c user.name=Bench -c user.email=bench@example.invalid commit -qm start --allow-empty`)
	w.repo = filepath.Join(dir, "repo")
	return w
}

func timeAgents(w *world) {
	variables, stop := testkit.Agents(failing{}, w.dir, w.repo)
	defer stop()
	w = w.with(variables...)
	defer w.sh("fl stop claude codex")
	w.do("fl", "spawn", "--branch", "claude", "--agent", "claude", "--agent-arg", "--permission-mode=manual")
	w.do("fl", "spawn", "--branch", "codex", "--agent", "codex")
	for _, name := range []string{"claude", "codex"} {
		ours, byKey := w.timeAnswers(name)
		report("answer, "+name+" / Enter in its terminal", ours, byKey, 0)
		gauge("answer, "+name+": added", milliseconds(ours-byKey), "ms", 150)
	}
}

func (w *world) timeAnswers(name string) (ours, byKey time.Duration) {
	const rounds = 7
	attached := w.open("fl", "attach", name)
	defer attached.close()
	go attached.drain()
	var commands, keys []time.Duration
	for range rounds {
		commands = append(commands, w.untilAtWork(name, func() { w.do("fl", "answer", name, "yes") }))
		keys = append(keys, w.untilAtWork(name, func() {
			_, err := attached.WriteString("\r")
			check(err)
		}))
	}
	return median(commands), median(keys)
}

// drain takes in all that a terminal is sent, and answers its queries, until it is closed.
func (t terminal) drain() {
	for buf := make([]byte, 64<<10); ; {
		n, err := t.Read(buf)
		if err != nil {
			return
		}
		t.screen.Write(buf[:n])
	}
}

// untilAtWork brings up a permission prompt, and returns how long the agent goes on waiting once consent begins.
func (w *world) untilAtWork(name string, consent func()) time.Duration {
	w.do("fl", "send", name, "ESCALATE touch asked && sleep 0.3")
	await("a question", func() bool { return w.row(name).Question != nil })
	holder := hold.Client{Store: state.Store{Dir: w.state()}, ID: w.row(name).ID}
	atWork := make(chan time.Time, 1)
	go func() {
		_ = holder.Watch(context.Background(), func(s state.Status) bool { return s.State == state.Waiting }) // the wait below fails too
		atWork <- time.Now()
	}()
	time.Sleep(1500 * time.Millisecond) // a person reads it first, and the agents ignore keys for a moment
	start := time.Now()
	consent()
	took := (<-atWork).Sub(start)
	w.do("fl", "wait", "--timeout", "30s", name)
	return took
}
