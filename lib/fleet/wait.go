package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"fl/lib/fault"
	"fl/lib/hold"
	"fl/lib/state"
)

// Wait returns once the task is in one of the wanted states or, given none, once its agent stops working.
// A usage limit is only a pause in that work, and a verification is part of it.
// The task's status is then the one that ended the wait. The error says if that is not a good end.
func (f *Fleet) Wait(ctx context.Context, t *Task, wanted []state.State) error {
	for {
		if err := f.waitForAgent(ctx, t, wanted); err != nil {
			return err
		}
		awaitsVerdict := len(wanted) == 0 || slices.Contains(wanted, state.Done)
		if !t.Verify || !awaitsVerdict {
			return nil
		}
		if t.Status.HasFinishedTurn() {
			settled, err := f.awaitVerifier(ctx, t)
			if err != nil {
				return err
			}
			if !settled {
				continue
			}
		}
		if stuck := t.Stuck(); stuck != nil && len(wanted) == 0 {
			return stuck
		}
		return nil
	}
}

// waitForAgent is Wait, without regard to verification.
func (f *Fleet) waitForAgent(ctx context.Context, t *Task, wanted []state.State) error {
	var last state.State
	arrived := func(status state.Status) bool {
		// A turn that the user saw end never shows as done, but has finished all the same.
		finished := last != "" && status.Finishes > t.Status.Finishes
		t.Status, last = status, status.State
		if len(wanted) > 0 {
			return slices.Contains(wanted, last) || finished && slices.Contains(wanted, state.Done)
		}
		return last != state.Starting && last != state.Working && last != state.Paused
	}
	for {
		err := t.Holder.Watch(ctx, func(status state.Status) bool { return !arrived(status) })
		if errors.Is(err, hold.ErrGone) {
			if t.Refresh(); !arrived(t.Status) {
				if err := f.awaitHolder(ctx, t); err != nil {
					return err
				}
				continue
			}
		} else if err != nil {
			return err
		}
		switch {
		case len(wanted) > 0:
		case last == state.Dormant && t.Status.LastTurn.Unfinished != "":
			return fault.New(fault.Failed, "%s ended before it finished", t.Ref).Hint("fl resume %s", t.Ref).
				Offer(fault.Resume, t.ID)
		case last == state.Waiting && t.IsQueued():
			return fault.New(fault.Refused, "%s cannot start: %s", t.Ref, t.Status.Message)
		case last == state.Waiting:
			return fault.New(fault.Refused, "%s needs an answer: %s", t.Ref, t.Status.Message).
				Hint("see it with: fl status %[1]s; then: fl answer %[1]s CHOICE, or fl attach %[1]s", t.Ref).Offer(fault.ShowTerminal, t.ID)
		case last == state.Failed:
			return fault.New(fault.Failed, "%s failed: %s", t.Ref, cmp.Or(t.Status.Message, "its last turn ended in an error")).Hint("fl peek %s", t.Ref).
				Offer(fault.ShowTerminal, t.ID)
		}
		return nil
	}
}

// awaitHolder pauses while a task has no holder. It will not wait without limit for a resume that may never come.
func (f *Fleet) awaitHolder(ctx context.Context, t *Task) error {
	if _, limited := ctx.Deadline(); !limited && !t.Status.State.Busy() && !t.Status.Held {
		return fault.New(fault.Failed, "%s is %s, and no agent is running", t.Ref, t.Status.State).Hint("fl resume %s", t.Ref).
			Offer(fault.Resume, t.ID)
	}
	return pause(ctx)
}

// pause waits a moment for a process that is starting.
func pause(ctx context.Context) error {
	select {
	case <-time.After(50 * time.Millisecond):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// WaitAll waits for tasks side by side, or with first for any one, and tells ended of each as its wait ends.
func (f *Fleet) WaitAll(ctx context.Context, tasks []*Task, wanted []state.State, first bool, ended func(*Task)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	failures, finished := make([]error, len(tasks)), make(chan int, len(tasks))
	for i, t := range tasks {
		go func() {
			failures[i] = f.Wait(ctx, t, wanted)
			finished <- i
		}()
	}
	for range tasks {
		i := <-finished
		if failures[i] != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if ended(tasks[i]); first {
			return failures[i]
		}
	}
	return errors.Join(failures...)
}
