// Package proc identifies, starts and ends processes. A pid alone is never trusted: pids are reused.
package proc

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"fl/lib/fsutil"
)

// ID names one process for all time.
type ID struct {
	PID   int    `json:"pid"`
	Start string `json:"start"`
}

// info is one row of the process table. Zombies have none.
type info struct {
	ID
	parent      int
	session     int
	hasTerminal bool
}

// Identify returns the ID of a running process, or the zero ID.
func Identify(pid int) ID {
	p, _ := inspect(pid)
	return p.ID
}

// Alive reports whether the process still runs.
func (id ID) Alive() bool { return id.PID > 0 && Identify(id.PID) == id }

// Job is a program that a shell has started.
type Job struct {
	PID  int
	Name string
}

// Jobs returns the programs that a shell has started and that have not ended, by pid.
func (id ID) Jobs() ([]Job, error) {
	if !id.Alive() {
		return nil, nil
	}
	all, err := table()
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	var jobs []Job
	for _, p := range all {
		if p.parent == id.PID {
			path := cmp.Or(program(p.PID), "a job") // that of sudo cannot be read
			jobs = append(jobs, Job{PID: p.PID, Name: filepath.Base(path)})
		}
	}
	slices.SortFunc(jobs, func(a, b Job) int { return cmp.Compare(a.PID, b.PID) })
	return jobs, nil
}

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

// Inside returns the pids of other programs whose working directory is dir or below it.
func Inside(dir string) (pids []int) {
	all, _ := table() // it is only for a warning
	self := program(os.Getpid())
	for _, p := range all {
		if !fsutil.Within(workingDir(p.PID), dir) || p.PID == os.Getpid() {
			continue
		}
		if program(p.PID) != self && !slices.Contains(environ(p.PID), DetachedMark) {
			pids = append(pids, p.PID)
		}
	}
	return pids
}
