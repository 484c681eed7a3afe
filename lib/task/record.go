package task

import (
	"context"
	"time"

	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/state"
)

// RepoOf returns the repository that a task's record names, without looking for it on disk.
func RepoOf(t *state.Task) *git.Repo { return &git.Repo{Root: t.Repo, Common: t.GitDir} }

// InPlace begins the record of a task that works in dir, and has no worktree of its own.
// The record names the branch that is checked out there, unless that is the default branch.
func InPlace(ctx context.Context, dir string, place fleet.Place) state.Task {
	t := state.Task{ID: state.NewID(), Created: time.Now(), Here: true, Repo: dir, Path: dir}
	repo := place.Repo
	if repo == nil {
		return t
	}
	t.Repo = repo.Root
	t.GitDir = repo.Common

	// The branch is only shown, so a failure to read it does no harm.
	refs, _ := repo.Refs(ctx)
	w, _ := place.Worktree(ctx)
	if w.Branch != repo.DefaultBranch(ctx, refs) {
		t.Branch = w.Branch
	}
	return t
}
