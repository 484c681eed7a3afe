package main

import (
	"fmt"
	"log"
	"runtime"
	"slices"
	"time"

	"fl/lib/env"
	"fl/lib/proc"
	"fl/lib/state"
)

const idleAgents = 20

// idleStop compares the memory of idle Claude Code agents that may sleep with that of the same when they may not.
func idleStop(w *world) {
	if runtime.GOOS != "linux" {
		log.Print("only Linux tells a process's share of memory, so idle-stop is not measured")
		return
	}
	w.withRealAgents("idle-stop")
}

func measureIdleAgents(w *world) {
	baseline, awake := w.idleFleet("off")
	ours, asleep := w.idleFleet("5s")
	const target = 0.1
	name := fmt.Sprintf("memory, %d idle claude / without idle-stop", idleAgents)
	fmt.Printf("%-50s %7.1f MB %7.1f MB %6.2fx %6.2fx%s\n", name, ours, baseline, ours/baseline, target, verdict(ours/baseline, target))
	report("send to a sleeping claude / to one that is awake", asleep, awake, 0)
}

// idleFleet leaves agents idle after a turn, and returns their memory in MB, and how long a message to one then takes.
func (w *world) idleFleet(setting string) (memory float64, send time.Duration) {
	const rest = 20 * time.Second // an agent that stays awake also gives back memory after its turn
	var names []string
	defer func() { w.do(slices.Concat([]string{"fl", "stop"}, names)...) }()
	for i := range idleAgents {
		name := fmt.Sprint(setting, "-", i)
		w.with("FL_IDLE_STOP="+setting).do("fl", "spawn", "--branch", name, "--agent", "claude", "SAY hello")
		names = append(names, name)
		w.do("fl", "wait", "--timeout", "1m", name)
	}
	time.Sleep(rest)
	for _, name := range names {
		memory += w.memoryOf(name)
	}
	var sends []time.Duration
	for _, name := range names[:min(len(names), 5)] {
		sends = append(sends, timed(func() { w.do("fl", "send", name, "SAY again") }))
		w.do("fl", "wait", "--timeout", "1m", name)
	}
	return memory, median(sends)
}

// memoryOf returns, in MB, the proportional set size of a task's holder and of all that its agent has started.
func (w *world) memoryOf(name string) (total float64) {
	id := w.row(name).ID
	processes, err := proc.Marked(env.TaskID + "=" + id)
	check(err)
	holder := proc.Identify(state.Store{Dir: w.state()}.Holder(id))
	for _, p := range append(processes, holder) {
		total += float64(number(fmt.Sprintf("/proc/%d/smaps_rollup", p.PID), "Pss:")) * 1024 / 1e6
	}
	return total
}
