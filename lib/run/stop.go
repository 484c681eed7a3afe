package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"fl/lib/agent"
	"fl/lib/diag"
	"fl/lib/env"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/hold"
	"fl/lib/proc"
	"fl/lib/state"
	"fl/lib/task"
)

const (
	stopGrace   = 3 * time.Second // how long a process is given to end before it is killed
	stopsAtOnce = 200
)

// Stop ends a task's agent and all that it started, keeps its work, and reports whether anything was running.
func Stop(ctx context.Context, f *fleet.Fleet, t *fleet.Task) (stopped bool, err error) {
	if t.Agent == "" {
		return false, nil
	}
	t.Refresh()
	if runsByHand(t) && agent.Of(&t.Task).SharesProcess() { // to end its process might end other conversations too
		return false, Explain(t, hold.ErrGone)
	}
	if os.Getenv(env.TaskID) == t.ID { // this very terminal is about to close
		signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
	}
	stoppedVerifier, err := stopVerifier(ctx, f, t)
	if err != nil {
		return false, err
	}
	holder, err := warnHolder(ctx, f.Store, t)
	if err != nil {
		return false, err
	}
	t.Refresh()
	lastTurn := t.Status.CutShort(true)
	stoppedInServer, err := stopInServer(ctx, t)
	if err != nil {
		return false, err
	}

	processes := proc.Tree{Mark: env.TaskID + "=" + t.ID, Parent: holder.process, Root: t.Status.Process}
	processes.Spared = agent.Of(&t.Task).SharedServers() // they run the user's other conversations
	if t.OwnsDir {
		processes.Dir = t.Path
	}
	stopped, err = processes.End(ctx, stopGrace)
	if err != nil {
		return stopped, err
	}
	if holder.running || stoppedInServer || stoppedVerifier { // a queued task has a holder and no agent
		stopped = true
	}
	if err := endHolder(ctx, f.Store, t, holder); err != nil {
		return stopped, err
	}

	err = saveStopped(f.Store, t, stopped, lastTurn)
	if stopped {
		task.LogEvent(f, &t.Task, "stop", t.Status.State, "")
	}
	return stopped, err
}

// stoppingHolder is the holder, if any, of a task that is being stopped.
type stoppingHolder struct {
	process  proc.ID
	running  bool
	answered bool // it knows of the stop, and will end by itself
}

// warnHolder tells a task's holder that the agent is about to be stopped on purpose.
func warnHolder(ctx context.Context, store state.Store, t *fleet.Task) (stoppingHolder, error) {
	pid := store.Holder(t.ID)
	if pid < 0 {
		return stoppingHolder{}, fault.New(fault.Failed, "cannot tell whether %s is running", t.Ref).
			Hint("check that you can read %s", store.TaskFile(t.ID, ""))
	}
	holder := stoppingHolder{process: proc.Identify(pid), running: pid != 0}
	if holder.running {
		holder.answered = t.Holder.ExpectStop(ctx) == nil
	}
	diag.Tracef("stop %s: holder %d (answered: %t)", t.Name, pid, holder.answered)
	return holder, nil
}

// endHolder waits until the task has no holder. It kills a holder that did not answer, or does not end in time.
func endHolder(ctx context.Context, store state.Store, t *fleet.Task, holder stoppingHolder) error {
	gone := func() bool { return store.Holder(t.ID) == 0 }
	if !holder.answered || !proc.Await(ctx, stopGrace, gone) {
		holder.process.Kill()
	}
	if proc.Await(ctx, stopGrace, gone) {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return fmt.Errorf("the holder of %s does not end", t.Ref)
}

// saveStopped records that the user has stopped a task, where its status would otherwise speak of a crash or a shutdown.
func saveStopped(store state.Store, t *fleet.Task, stopped bool, lastTurn state.Turn) error {
	t.Refresh()
	if !store.Abandoned(t.ID) && !t.Status.WasRunning {
		return nil
	}
	t.Status.WasRunning, t.Status.Was = false, ""
	if stopped {
		t.Status.LastTurn = lastTurn
	}
	return saveStatus(store, t, t.Status)
}

// StopAll stops tasks side by side, and then calls report for each task that had no error.
func StopAll(ctx context.Context, f *fleet.Fleet, tasks []*fleet.Task, report func(t *fleet.Task, stopped bool)) error {
	stopped := make([]bool, len(tasks))
	failures := make([]error, len(tasks))
	var group errgroup.Group
	group.SetLimit(stopsAtOnce)
	for i, t := range tasks {
		group.Go(func() error {
			stopped[i], failures[i] = Stop(ctx, f, t)
			return nil
		})
	}
	_ = group.Wait() // the errors are in failures
	for i, t := range tasks {
		if failures[i] == nil {
			report(t, stopped[i])
		}
	}
	return errors.Join(failures...)
}
