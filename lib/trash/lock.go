package trash

import (
	"context"
	"os"
	"time"

	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/state"
	"fl/lib/task"
)

// LockWorktrees guards the making and removing of a repository's worktrees and branches. A removal begins and ends
// under this lock, so one that is pending when the lock is won was cut short, and is rolled back here.
func LockWorktrees(ctx context.Context, f *fleet.Fleet, repo *git.Repo) (unlock func(), err error) {
	unlock, err = task.LockIn(ctx, repo, "worktrees.lock", 2*time.Minute)
	if err != nil {
		return nil, err
	}
	records, err := f.Store.Load()
	if err != nil {
		unlock()
		return nil, err
	}
	for _, step := range records.Steps {
		if step.Task.GitDir != repo.Common || !isPending(step) {
			continue
		}
		if err := putBack(ctx, f, repo, step); err != nil {
			f.Note("cannot finish putting back %s: %v", step.Task.Name, err)
			continue
		}
		f.Note("put back %s, whose removal or undo was cut short", step.Task.Name)
	}
	return unlock, nil
}

// isPending reports whether a step has a removal, or an undo of one, that has begun and has not finished.
func isPending(step *state.Step) bool { return step.Removal != nil && step.Removal.Pending }

// lockTrash keeps the compacting, expiry and undo of one removal apart.
func lockTrash(ctx context.Context, repo *git.Repo, step *state.Step) (unlock func(), err error) {
	dir, lockFile := trashDir(repo, step), trashLockFile(repo, step)
	release, err := state.Lock(ctx, lockFile, 10*time.Minute)
	if err != nil {
		return nil, err
	}
	return func() {
		if !fsutil.Exists(dir) {
			_ = os.Remove(lockFile) // it guards nothing any more
		}
		release()
	}, nil
}

// withTrash locks a step's trash, and runs work on the step as it is by then, unless it is pending or has been undone.
func withTrash(ctx context.Context, f *fleet.Fleet, seen *state.Step, work func(*git.Repo, *state.Step) error) error {
	repo := task.RepoOf(&seen.Task)
	if seen.Removal != nil && fsutil.Exists(trashDir(repo, seen)) {
		unlock, err := lockTrash(ctx, repo, seen)
		if err != nil {
			return err
		}
		defer unlock()
	}
	records, err := f.Store.Load()
	if err != nil {
		return err
	}
	step := records.Step(seen.ID)
	if step == nil || isPending(step) {
		return nil
	}
	return work(repo, step)
}

// changeStep saves a change to a step, unless an undo has begun on it, and reports whether it did.
func changeStep(ctx context.Context, f *fleet.Fleet, id string, change func(*state.Step)) (bool, error) {
	changed := false
	err := f.Store.Update(ctx, func(records *state.Records) error {
		step := records.Step(id)
		if step == nil || isPending(step) {
			return nil
		}
		change(step)
		records.PutStep(step)
		changed = true
		return nil
	})
	if err != nil {
		return false, err
	}
	return changed, nil
}
