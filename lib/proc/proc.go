// Package proc identifies, starts and ends processes. A pid alone is never trusted: pids are reused.
package proc

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// ID names one process for all time.
type ID struct {
	PID   int    `json:"pid"`
	Start string `json:"start"`
}

// info is one row of the process table. Zombies have none.
type info struct {
	ID
	parent int
}

// Identify returns the ID of a running process, or the zero ID.
func Identify(pid int) ID {
	p, _ := inspect(pid)
	return p.ID
}

// Alive reports whether the process still runs.
func (id ID) Alive() bool { return id.PID > 0 && Identify(id.PID) == id }

func (id ID) signal(signals ...syscall.Signal) {
	for _, sig := range signals {
		if id.Alive() {
			_ = syscall.Kill(id.PID, sig) // it may end by itself first
		}
	}
}

// DetachedMark is in the environment of fl's own background processes, which belong to no agent's tree.
const DetachedMark = "FL_DETACHED=1"

// Group prepares a program that has no terminal. When ctx ends, it is asked to, with all that it has started.
func Group(ctx context.Context, dir string, env []string, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, slices.Concat(env, []string{"PWD=" + dir})
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return cmd
}

// Yield has a background process, and all that it starts, give way to any other.
func Yield() { _ = syscall.Setpriority(syscall.PRIO_PGRP, 0, 19) }

// Without returns env less the named variables and the mark that Detached adds.
func Without(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return entry == DetachedMark || slices.Contains(names, name)
	})
}

// Tree is everything that one agent started.
type Tree struct {
	Mark   string // an environment entry that they inherit, which finds those that were orphaned
	Parent ID     // a process whose descendants belong, though it does not
	Root   ID     // a process that belongs, with its descendants
}

// described is a process, with the variables of fl's that it has.
type described struct {
	info
	env []string
}

var latest struct {
	sync.Mutex
	begun time.Time
	byPID map[int]described
}

// census reads every process. Callers that wait for one at the same time share it, so ending many trees takes few.
func census() (map[int]described, error) {
	asked := time.Now()
	latest.Lock()
	defer latest.Unlock()
	if latest.begun.After(asked) {
		return latest.byPID, nil
	}
	begun := time.Now()
	all, err := table()
	if err != nil {
		return nil, err
	}
	latest.begun, latest.byPID = begun, make(map[int]described, len(all))
	for _, p := range all {
		latest.byPID[p.PID] = described{p, slices.DeleteFunc(environ(p.PID), func(entry string) bool { return !strings.HasPrefix(entry, "FL_") })}
	}
	return latest.byPID, nil
}

// members returns the tree's processes, and those below any of known.
func (t Tree) members(known []ID) ([]ID, error) {
	byPID, err := census()
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	verdicts := map[int]bool{os.Getpid(): false}
	var belongs func(pid int) bool
	belongs = func(pid int) bool {
		verdict, settled := verdicts[pid]
		p, running := byPID[pid]
		if settled || !running {
			return verdict
		}
		verdicts[pid] = false // a table read while pids are reused can hold a cycle
		if !slices.Contains(p.env, DetachedMark) {
			verdicts[pid] = p.ID == t.Root || slices.Contains(known, p.ID) || slices.Contains(p.env, t.Mark) ||
				t.Parent.PID > 0 && byPID[p.parent].ID == t.Parent || belongs(p.parent)
		}
		return verdicts[pid]
	}
	var found []ID
	for _, p := range byPID {
		if belongs(p.PID) {
			found = append(found, p.ID)
		}
	}
	return found, nil
}

// End asks the tree's processes to exit, kills those left after grace, and returns once none remains.
// It reports whether there were any. The caller is spared, so an agent can stop itself.
func (t Tree) End(ctx context.Context, grace time.Duration) (found bool, err error) {
	const killWait = 5 * time.Second
	var members []ID
	for start := time.Now(); ; found = true {
		if members, err = t.members(members); err != nil || len(members) == 0 {
			return found, err
		}
		late := time.Since(start) - grace
		if late > killWait {
			return true, fmt.Errorf("process %d does not end", members[0].PID)
		}
		// Interactive shells ignore TERM, and a stopped process acts on nothing until CONT.
		signals, patience := []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGCONT}, -late
		if late >= 0 {
			signals, patience = []syscall.Signal{syscall.SIGKILL}, time.Second
		}
		for _, id := range members {
			id.signal(signals...)
		}
		Await(ctx, patience, func() bool { return !slices.ContainsFunc(members, ID.Alive) })
		if ctx.Err() != nil {
			return true, ctx.Err()
		}
	}
}

// Terminate asks one process to end.
func (id ID) Terminate() { id.signal(syscall.SIGTERM) }

// Kill ends one process at once.
func (id ID) Kill() { id.signal(syscall.SIGKILL) }

type hurryKey struct{}

// Hurried returns a context in which Await gives up after a moment, for work that can be tried again later.
func Hurried(ctx context.Context) context.Context { return context.WithValue(ctx, hurryKey{}, true) }

// Await polls until done reports true, and reports whether it did within the limit.
func Await(ctx context.Context, limit time.Duration, done func() bool) bool {
	const moment = 50 * time.Millisecond
	if ctx.Value(hurryKey{}) != nil {
		limit = min(limit, moment)
	}
	deadline := time.Now().Add(limit)
	for pause := 200 * time.Microsecond; !done(); pause = min(2*pause, 20*time.Millisecond) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// Marked returns the processes whose environment holds entry, which is one of fl's variables.
func Marked(entry string) ([]ID, error) {
	all, err := census()
	var found []ID
	for _, p := range all {
		if slices.Contains(p.env, entry) {
			found = append(found, p.ID)
		}
	}
	return found, err
}
