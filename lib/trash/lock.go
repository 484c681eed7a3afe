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

// LockWorktrees guards the making and removing of a repository's worktrees and branches. It is held only briefly,
// so a removal that is unfinished when it is won was cut short, and is rolled back here.
func LockWorktrees(ctx context.Context, f *fleet.Fleet, repo *git.Repo) (unlock func(), err error) {
	if unlock, err = task.LockIn(ctx, repo, "worktrees.lock", 2*time.Minute); err != nil {
		return nil, err
	}
	records, err := f.Store.Load()
	if err != nil {
		unlock()
		return nil, err
	}
	for _, step := range records.Steps {
		if step.Task.GitDir == repo.Common && step.Removal != nil && step.Removal.Pending {
			if err := putBack(ctx, f, repo, step); err != nil {
				f.Note("cannot finish putting back %s: %v", step.Task.Name, err)
			} else {
				f.Note("put back %s, whose removal or undo was cut short", step.Task.Name)
			}
		}
	}
	return unlock, nil
}

// lockTrash keeps shedding, expiry and undo of one removal apart.
func lockTrash(ctx context.Context, repo *git.Repo, step *state.Step) (unlock func(), err error) {
	trash := Dir(repo, step)
	release, err := state.Lock(ctx, trash+".lock", 10*time.Minute)
	return func() {
		if !fsutil.Exists(trash) { // it guards nothing any more
			_ = os.Remove(trash + ".lock")
		}
		release()
	}, err
}

// withTrash runs work on a finished step as it is once its trash is locked, unless it has been undone meanwhile.
func withTrash(ctx context.Context, f *fleet.Fleet, seen *state.Step, work func(*git.Repo, *state.Step) error) error {
	repo := task.RepoOf(&seen.Task)
	if seen.Removal != nil && fsutil.Exists(Dir(repo, seen)) {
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
	if step := records.Step(seen.ID); step != nil && (step.Removal == nil || !step.Removal.Pending) {
		return work(repo, step)
	}
	return nil
}

// changeRemoval saves a change to a step's removal, unless an undo has begun on it, and reports whether it did.
func changeRemoval(ctx context.Context, f *fleet.Fleet, id string, change func(*state.Step)) (changed bool, err error) {
	err = f.Store.Update(ctx, func(records *state.Records) error {
		step := records.Step(id)
		if changed = step != nil && (step.Removal == nil || !step.Removal.Pending); changed {
			change(step)
			records.PutStep(step)
		}
		return nil
	})
	return changed && err == nil, err
}
