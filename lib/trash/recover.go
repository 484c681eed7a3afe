package trash

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/state"
	"fl/lib/task"
)

func Recover(ctx context.Context, f *fleet.Fleet, step *state.Step) error {
	repo := task.RepoOf(&step.Task)
	unlock, err := LockWorktrees(ctx, f, repo) // which puts back one that is pending
	if err != nil {
		return err
	}
	defer unlock()
	records, err := f.Store.Load()
	if err != nil {
		return err
	}
	if saved := records.Step(step.ID); saved != nil && saved.Removal != nil && saved.Removal.Pending {
		return errors.New("it is still in the trash")
	} else if saved != nil && saved.Removal != nil || records.Task(step.Task.ID) == nil {
		return nil
	}
	_ = os.Remove(Dir(repo, step)) // if it is empty
	return deleteRefs(ctx, repo, func(string) bool { return true }, Pins(step))
}

// FollowMove corrects the steps of a repository that has been moved to where fl runs, with its trash inside it.
func FollowMove(ctx context.Context, f *fleet.Fleet) error {
	place, err := f.Place()
	if err != nil || place.Repo == nil {
		return err
	}
	moved := func(step *state.Step) bool {
		return step.Removal != nil && !fsutil.Exists(step.Task.GitDir) && fsutil.Exists(Dir(place.Repo, step))
	}
	if records, err := f.Store.Load(); err != nil || !slices.ContainsFunc(records.Steps, moved) {
		return err
	}
	return f.Store.Update(ctx, func(records *state.Records) error {
		for _, step := range records.Steps {
			if t, removal := &step.Task, step.Removal; moved(step) {
				removal.GitDir = strings.Replace(removal.GitDir, t.GitDir, place.Repo.Common, 1)
				removal.Trash = strings.Replace(removal.Trash, t.GitDir, place.Repo.Common, 1)
				t.Repo, t.GitDir = place.Repo.Root, place.Repo.Common
			}
		}
		return nil
	})
}
