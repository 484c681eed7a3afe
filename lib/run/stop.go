package run

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"fl/lib/agent"
	"fl/lib/env"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/hold"
	"fl/lib/proc"
	"fl/lib/task"
)

// Stop ends a task's agent and all that it started, keeps its work, and reports whether anything was running.
func Stop(ctx context.Context, f *fleet.Fleet, t *fleet.Task) (stopped bool, err error) {
	const grace = 3 * time.Second
	if t.Agent == "" {
		return false, nil
	}
	if t.Refresh(); t.Status.ByHand && t.Status.Process.PID != 0 && agent.Of(&t.Task).SharesProcess() {
		return false, Explain(t, hold.ErrGone)
	}
	if os.Getenv(env.TaskID) == t.ID { // this very terminal is about to close
		signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
	}
	pid := f.Store.Holder(t.ID)
	if pid < 0 {
		return false, fault.New(fault.Failed, "cannot tell whether %s is running", t.Ref).Hint("check that you can read %s", f.Store.TaskFile(t.ID, ""))
	}
	holder := proc.Identify(pid)
	answered := pid != 0 && t.Holder.ExpectStop(ctx) == nil
	t.Refresh()
	turn := t.Status.CutShort(true)
	stopped, err = proc.Tree{Mark: env.TaskID + "=" + t.ID, Parent: holder, Root: t.Status.Process}.End(ctx, grace)
	if err != nil {
		return stopped, err
	}
	stopped = stopped || pid != 0 // a queued one has no process
	released := func() bool { return f.Store.Holder(t.ID) == 0 }
	if !answered || !proc.Await(ctx, grace, released) {
		holder.Kill()
	}
	if !proc.Await(ctx, grace, released) {
		return stopped, cmp.Or(ctx.Err(), errors.New("the holder of "+t.Ref+" does not end"))
	}
	if t.Refresh(); f.Store.Abandoned(t.ID) || t.Status.WasRunning {
		t.Status.WasRunning = false
		if stopped {
			t.Status.LastTurn = turn
		}
		err = f.Store.SaveFinalStatus(t.ID, t.Status)
	}
	if stopped {
		task.LogEvent(f, &t.Task, "stop", t.Status.State, "")
	}
	return stopped, err
}

// StopAll stops tasks side by side, and then tells report of each that it could.
func StopAll(ctx context.Context, f *fleet.Fleet, tasks []*fleet.Task, report func(t *fleet.Task, stopped bool)) error {
	var group errgroup.Group
	group.SetLimit(200)
	stopped, failures := make([]bool, len(tasks)), make([]error, len(tasks))
	for i, t := range tasks {
		group.Go(func() error {
			stopped[i], failures[i] = Stop(ctx, f, t)
			return nil
		})
	}
	_ = group.Wait()
	for i, t := range tasks {
		if failures[i] == nil {
			report(t, stopped[i])
		}
	}
	return errors.Join(failures...)
}
