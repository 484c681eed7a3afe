package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"fl/lib/config"
	"fl/lib/git"
	"fl/lib/lookup"
	"fl/lib/state"
)

// Checkout is the worktree that fl runs in.
type Checkout struct {
	Repo   string `json:"repo"`
	Path   string `json:"-"`
	Branch string `json:"branch"`
	Head   string `json:"head"`
	Dirty  bool   `json:"dirty"`
	Target string `json:"target"`

	Upstream *Upstream `json:"upstream"` // the target's
}

// Checkout describes where fl runs. Tasks are the repository's.
func (f *Fleet) Checkout(ctx context.Context, place Place, tasks []*Task) (Checkout, error) {
	c := Checkout{Repo: place.Repo.Root, Path: cmp.Or(place.Top, place.Repo.Root)}
	refs, err := place.Repo.Refs(ctx)
	if err != nil {
		return c, err
	}
	if c.Target, err = f.UsualTarget(ctx, place, refs, tasks); err != nil {
		return c, err
	}
	c.Upstream = UpstreamOf(ctx, place.Repo, c.Target)
	w, err := place.Worktree(ctx)
	if err != nil {
		return c, err
	}
	c.Branch = w.Branch
	if c.Head, err = w.Head(ctx, refs); err != nil || place.Top == "" {
		return c, err
	}
	g := git.In(place.Top)
	if t := lookup.First(tasks, func(t *Task) bool { return t.Worktree != nil && t.Path == place.Top }); t != nil {
		w = t.Worktree // it may have a sandbox
		g = w.Git()
	}
	changes, err := place.Repo.MonitoredGit(ctx, w, g).Output(ctx, "status", "--porcelain", "--untracked-files=normal", "--no-renames")
	c.Dirty = strings.TrimSpace(changes) != ""
	return c, err
}

// Worktree returns the one that fl runs in.
func (p Place) Worktree(ctx context.Context) (*git.Worktree, error) {
	if p.Top == "" || p.Top == p.Repo.Root {
		return p.Repo.Primary(ctx), nil
	}
	linked, err := p.Repo.Linked(ctx)
	if i := slices.IndexFunc(linked, func(w *git.Worktree) bool { return w.Path == p.Top }); i >= 0 {
		return linked[i], nil
	}
	return p.Repo.Primary(ctx), err
}

// UsualTarget returns where work started from here lands: the setting, else the branch checked out here
// (in a task, its target), else the default branch.
func (f *Fleet) UsualTarget(ctx context.Context, place Place, refs git.Refs, tasks []*Task) (string, error) {
	c, err := f.Config(ctx, place.Repo)
	if target := c.Get(config.Target); target != "" || err != nil {
		return place.Repo.LocalBranch(ctx, target), err
	}
	here, err := place.Worktree(ctx)
	if i := slices.IndexFunc(tasks, func(t *Task) bool { return t.Recorded && t.ID == here.Owner }); i >= 0 {
		return tasks[i].Target, err
	}
	return cmp.Or(here.Branch, here.Borrowed(), place.Repo.DefaultBranch(ctx, refs)), err
}

// Events returns a task's history, oldest first.
func (f *Fleet) Events(ctx context.Context, t *Task) ([]state.Event, error) {
	events := []state.Event{}
	err := f.Store.Events(ctx, t.ID, false, func(event state.Event) error {
		events = append(events, event)
		return nil
	})
	return events, err
}
