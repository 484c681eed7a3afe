package main

import (
	"context"
	"time"

	"fl/lib/hold"
	"fl/lib/state"
)

// answer times the real agents from a yes until they report that they are at work.
func answer(w *world) { w.withRealAgents("answer") }

func timeAgents(w *world) {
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
		keys = append(keys, w.untilAtWork(name, func() { attached.press("\r") }))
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
