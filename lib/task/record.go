package task

import (
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"

	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/state"
)

func RepoOf(t *state.Task) *git.Repo { return &git.Repo{Root: t.Repo, Common: t.GitDir} }

// InPlace begins the record of a task that has no worktree of its own. It has a branch only if that is not the default one.
func InPlace(ctx context.Context, dir string, place fleet.Place) state.Task {
	t := state.Task{ID: state.NewID(), Created: time.Now(), Here: true, Repo: dir, Path: dir}
	if repo := place.Repo; repo != nil {
		t.Repo, t.GitDir = repo.Root, repo.Common
		refs, _ := repo.Refs(ctx) // it is only for a mark
		if w, _ := place.Worktree(ctx); w.Branch != repo.DefaultBranch(ctx, refs) {
			t.Branch = w.Branch
		}
	}
	return t
}

// AssignPort gives a task that is not among the records a port that no task has, keeping its own if it can.
func AssignPort(records *state.Records, t *state.Task) {
	const first, last = 4310, 32767
	taken := map[int]bool{}
	for _, other := range records.Tasks {
		taken[other.Port] = true
	}
	if t.Port != 0 && !taken[t.Port] {
		return
	}
	for t.Port = first; t.Port < last; t.Port++ {
		if taken[t.Port] {
			continue
		}
		listener, err := net.Listen("tcp4", fmt.Sprintf("127.0.0.1:%d", t.Port))
		if err == nil {
			_ = listener.Close()
		}
		if !errors.Is(err, syscall.EADDRINUSE) {
			return
		}
	}
}
