// Package recovery finishes or takes back what was cut short, and rebuilds a state file that is lost.
package recovery

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"fl/lib/diag"
	"fl/lib/env"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/land"
	"fl/lib/proc"
	"fl/lib/queue"
	"fl/lib/spawn"
	"fl/lib/state"
	"fl/lib/syncing"
	"fl/lib/task"
	"fl/lib/trash"
	"fl/lib/undo"
)

// Run sees to the operations that were cut short, and returns the tasks whose undo it took up. With no such
// operation it reads one empty folder.
//
// In a hurry, as for a command that only reads, it waits for no lock, and tries a repair that keeps failing only now and then.
func Run(ctx context.Context, f *fleet.Fleet, hurry bool) (undone []string) {
	ctx = context.WithoutCancel(ctx)
	for _, intent := range f.Store.Interrupted() {
		if reason := reasonToPostpone(f, intent, hurry); reason != "" {
			diag.Tracef("recover: the %s of process %d must wait, since %s", intent.Op, intent.PID, reason)
			intent.End(false)
			continue
		}
		diag.Tracef("recover: try %d at the %s of process %d", intent.Failure.Tries+1, intent.Op, intent.PID)
		names, err := repair(ctx, f, intent, hurry)
		undone = append(undone, names...)
		if err != nil {
			recordFailure(f, intent, err)
			continue
		}
		intent.End(true)
	}
	return undone
}

// reasonToPostpone says why an operation is not to be repaired now, or returns "".
func reasonToPostpone(f *fleet.Fleet, intent *state.Intent, hurry bool) string {
	if _, err := f.Store.Load(); err != nil {
		return "the records cannot be read" // the command says what is wrong with them
	}
	if os.Getenv(env.Landing) != "" {
		return "this is a hook of a merge, and must not wait for that merge"
	}
	if !shouldTry(intent.Failure, hurry, time.Now()) {
		return "its repair keeps failing"
	}
	return ""
}

// recordFailure leaves an operation for a later command. The user is told of each new reason once.
func recordFailure(f *fleet.Fleet, intent *state.Intent, err error) {
	diag.Tracef("recover: the repair of the %s failed: %v", intent.Op, err)
	if err.Error() != intent.Failure.Error {
		f.Note("cannot yet repair the %s that was cut short, and will try again; see fl doctor: %v", intent.Op, err)
	}
	intent.Fail(err)
}

// repair sees to each task of an operation, whether or not it fails for another.
func repair(ctx context.Context, f *fleet.Fleet, intent *state.Intent, hurry bool) (undone []string, err error) {
	gitHasEnded := func() bool { return !git.RunningFor(intent.PID) }
	if !proc.Await(ctx, patienceForGit(intent.Failure, hurry), gitHasEnded) {
		return nil, errors.New("its git is still at work")
	}
	if hurry {
		ctx = proc.Hurried(ctx)
	}
	var failures []error
	for _, id := range slices.Sorted(maps.Keys(intent.Tasks)) {
		failures = append(failures, spawn.Recover(ctx, f, id, intent.Tasks[id]))
	}
	if intent.Op == task.OpSpawn { // the tasks that it had queued have not been looked at
		failures = append(failures, queue.AdvanceNow(ctx, f))
	}
	for _, step := range intent.Steps {
		if !step.Task.Here && !fsutil.Exists(step.Task.GitDir) {
			diag.Tracef("recover: skip %s, whose repository is gone", step.Task.Name)
			continue
		}
		failures = append(failures, repairStep(ctx, f, intent, step))
		if intent.Op == task.OpUndo {
			undone = append(undone, step.Task.Name)
		}
	}
	return undone, errors.Join(failures...)
}

func repairStep(ctx context.Context, f *fleet.Fleet, intent *state.Intent, step *state.Step) error {
	switch intent.Op {
	case task.OpUndo:
		return undo.Recover(ctx, f, step, intent.Time)
	case task.OpMerge, task.OpPush:
		return land.Recover(ctx, f, step, intent)
	case task.OpSync:
		return syncing.Recover(ctx, f, step, intent.Time)
	case task.OpRemove:
		return trash.Recover(ctx, f, step)
	}
	return nil
}
