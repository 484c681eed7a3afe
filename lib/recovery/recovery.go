// Package recovery finishes or takes back what was cut short, and rebuilds a state file that is lost.
package recovery

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"fl/lib/env"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/land"
	"fl/lib/proc"
	"fl/lib/queue"
	"fl/lib/spawn"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/trash"
	"fl/lib/undo"
)

// Run sees to the operations that were cut short, and returns the tasks whose undo it finished. With none it reads one empty folder.
//
// A repair that fails is tried again by each later command. In a hurry, as for a command that only reads,
// it waits for no lock, and one that keeps failing is tried only now and then.
func Run(ctx context.Context, f *fleet.Fleet, hurry bool) (undone []string) {
	const eagerTries, pause = 5, time.Minute
	ctx = context.WithoutCancel(ctx)
	for _, intent := range f.Store.Interrupted() {
		_, err := f.Store.Load()
		inOwnHook := os.Getenv(env.Landing) != "" // it must not wait for its own merge
		resting := hurry && intent.Failure.Tries >= eagerTries && time.Since(intent.Failure.Last) < pause
		if err != nil || inOwnHook || resting { // the command says what is wrong with the records
			intent.End(false)
			continue
		}
		finished, err := repair(ctx, f, intent, hurry)
		undone = append(undone, finished...)
		if err == nil {
			intent.End(true)
			continue
		}
		if err.Error() != intent.Failure.Error {
			f.Note("cannot yet put right the %s that was cut short, and will try again; see fl doctor: %v", intent.Op, err)
		}
		intent.Fail(err)
	}
	return undone
}

// awaitGit waits for a git that has outlived the fl which started it. In a hurry it does so briefly, and only the first time.
func awaitGit(ctx context.Context, intent *state.Intent, hurry bool) error {
	patience := 10 * time.Second
	switch {
	case hurry && intent.Failure.Tries > 0:
		patience = 0
	case hurry:
		patience = time.Second / 2
	}
	if !proc.Await(ctx, patience, func() bool { return !git.RunningFor(intent.PID) }) {
		return errors.New("its git is still at work")
	}
	return nil
}

func repair(ctx context.Context, f *fleet.Fleet, intent *state.Intent, hurry bool) (undone []string, err error) {
	if err := awaitGit(ctx, intent, hurry); err != nil {
		return nil, err
	}
	if hurry {
		ctx = proc.Hurried(ctx)
	}
	for _, id := range slices.Sorted(maps.Keys(intent.Tasks)) {
		err = errors.Join(err, spawn.Recover(ctx, f, id, intent.Tasks[id]))
	}
	if intent.Op == task.OpSpawn { // those that it had queued have not been looked at
		err = errors.Join(err, queue.AdvanceNow(ctx, f))
	}
	for _, step := range intent.Steps {
		switch t := &step.Task; {
		case !t.Here && !fsutil.Exists(t.GitDir):
		case intent.Op == task.OpUndo:
			err, undone = errors.Join(err, undo.Recover(ctx, f, step, intent.Time)), append(undone, step.Task.Name)
		case intent.Op == task.OpMerge:
			err = errors.Join(err, land.Recover(ctx, f, step, intent.Time))
		case intent.Op == task.OpRemove:
			err = errors.Join(err, trash.Recover(ctx, f, step))
		}
	}
	return undone, err
}
