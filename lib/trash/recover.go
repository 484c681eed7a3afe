package trash

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/state"
	"fl/lib/task"
)

// Recover takes back a removal that was cut short. One that had finished stands.
func Recover(ctx context.Context, f *fleet.Fleet, step *state.Step) error {
	repo := task.RepoOf(&step.Task)
	unlock, err := LockWorktrees(ctx, f, repo) // which puts back a removal that is pending
	if err != nil {
		return err
	}
	defer unlock()
	records, err := f.Store.Load()
	if err != nil {
		return err
	}
	saved := records.Step(step.ID)
	if saved != nil && isPending(saved) {
		return errors.New("it is still in the trash")
	}
	finished := saved != nil && saved.Removal != nil
	if finished || records.Task(step.Task.ID) == nil {
		return nil
	}
	// The task is in its place, but the removal may have got as far as its pins.
	_ = os.Remove(trashDir(repo, step)) // if it is empty
	return deleteRefs(ctx, repo, pinPrefix(step))
}

// FollowMove corrects the steps of a repository that has been moved to where fl runs, with its trash inside it.
func FollowMove(ctx context.Context, f *fleet.Fleet) error {
	place, err := f.Place()
	if err != nil {
		return err
	}
	repo := place.Repo
	if repo == nil {
		return nil
	}
	records, err := f.Store.Load()
	if err != nil {
		return err
	}
	hasMoved := func(step *state.Step) bool {
		return step.Removal != nil && !fsutil.Exists(step.Task.GitDir) && fsutil.Exists(trashDir(repo, step))
	}
	if !slices.ContainsFunc(records.Steps, hasMoved) {
		return nil
	}
	return f.Store.Update(ctx, func(records *state.Records) error {
		for _, step := range records.Steps {
			if hasMoved(step) {
				relocate(step, repo)
			}
		}
		return nil
	})
}

// relocate points a removal's paths at the repository's new place.
func relocate(step *state.Step, repo *git.Repo) {
	t, removal := &step.Task, step.Removal
	removal.GitDir = strings.Replace(removal.GitDir, t.GitDir, repo.Common, 1)
	removal.Trash = strings.Replace(removal.Trash, t.GitDir, repo.Common, 1)
	t.Repo = repo.Root
	t.GitDir = repo.Common
}

// Salvaged is a removal that has been read back from the trash, for records that are lost.
type Salvaged struct {
	Step     *state.Step   // all but its Task
	Worktree *git.Worktree // as it was when it was removed
}

// Salvage returns the removals that a repository's trash holds.
func Salvage(ctx context.Context, repo *git.Repo) ([]Salvaged, error) {
	ids, err := fsutil.List(repo.Private(trashFolder))
	if err != nil {
		return nil, err
	}
	var all []Salvaged
	for _, id := range ids {
		step := &state.Step{ID: id, Command: id}
		w := git.ReadWorktree(ctx, trashedGitDir(repo, step))
		info, err := os.Stat(trashDir(repo, step))
		if w == nil || err != nil {
			continue
		}
		step.Time = info.ModTime()
		step.Removal = salvageRemoval(ctx, repo, step, w)
		all = append(all, Salvaged{Step: step, Worktree: w})
	}
	return all, nil
}

func salvageRemoval(ctx context.Context, repo *git.Repo, step *state.Step, w *git.Worktree) *state.Removal {
	// Nothing says any longer that its work has landed, so it is kept until the user drops it.
	removal := &state.Removal{Unmerged: true, Irreplaceable: true, GitDir: repo.LinkedGitDir(filepath.Base(w.Path))}
	for _, files := range []string{trashedFiles(repo, step), trashedFilesBeside(w.Path, step)} {
		if fsutil.Exists(files) {
			removal.Trash = files
		}
	}
	// A removal need not have either pin.
	removal.Tip, _ = repo.Git().Resolve(ctx, pinPrefix(step)+branchPin)
	removal.Snapshot, _ = repo.Git().Resolve(ctx, pinPrefix(step)+snapshotPin)
	return removal
}
