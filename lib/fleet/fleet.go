// Package fleet is the read side: it joins the records, git's worktrees and each agent's status into tasks.
package fleet

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"fl/lib/background"
	"fl/lib/config"
	"fl/lib/git"
	"fl/lib/state"
)

// Fleet is all tasks, as seen from one directory. It caches nothing that changes while it is in use.
type Fleet struct {
	Store     state.Store
	Dir       string
	Overrides map[string]string // the settings that were given for this one command or request

	Alias string // what this machine is called by the one that the user is at, if that is another
	// Eager has git read the branches and settings while the tasks are read, for a command that will need them.
	Eager bool

	// Note gets what the user should know that is neither a result nor an error.
	Note func(format string, args ...any)
	// Also, if set, returns repositories whose worktrees belong to the fleet even if none has a record.
	Also func() []*git.Repo

	place   func() (Place, error)
	settled bool
}

// Place is where in a repository fl runs.
type Place struct {
	Repo *git.Repo // nil outside any
	Top  string    // of the worktree; "" in a bare repository
}

// Open returns the fleet as seen from the working directory.
func Open(ctx context.Context) (*Fleet, error) {
	store, err := state.Open()
	if err != nil {
		return nil, err
	}
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		dir = "/" // it has been removed, perhaps by fl itself
	}
	return At(ctx, store, dir), nil
}

// At returns the fleet as seen from dir.
func At(ctx context.Context, store state.Store, dir string) *Fleet {
	f := &Fleet{Store: store, Dir: dir, Overrides: map[string]string{}, Note: func(string, ...any) {}}
	f.place = sync.OnceValues(func() (p Place, err error) {
		p.Repo, p.Top, err = git.Discover(ctx, dir)
		return p, err
	})
	return f
}

// In returns the fleet as seen from a repository.
func (f *Fleet) In(repo *git.Repo) *Fleet {
	view := *f
	view.Also = nil
	view.Dir, view.place = repo.Root, func() (Place, error) { return Place{Repo: repo, Top: repo.Root}, nil }
	return &view
}

// WithPlace returns the fleet for one reading, which shares a repository's settings with the caller.
func (f *Fleet) WithPlace(place Place) *Fleet {
	view := *f
	view.place, view.settled = func() (Place, error) { return place, nil }, true
	return &view
}

// With returns the fleet with a setting given, as if by its flag.
func (f *Fleet) With(s config.Setting, value string) *Fleet {
	view := *f
	view.Overrides = maps.Clone(f.Overrides)
	view.Overrides[s.Name] = value
	return &view
}

// Subcommand prepares a command of fl's that goes on if this one ends, and has the settings that were given as flags.
func (f *Fleet) Subcommand(env []string, args ...string) *exec.Cmd {
	for name, value := range f.Overrides {
		env = append(env, config.Setting{Name: name}.EnvName()+"="+value)
	}
	return background.Command(env, args...)
}

// Place returns where fl runs.
func (f *Fleet) Place() (Place, error) {
	p, err := f.place()
	if p.Repo != nil && !f.settled {
		p.Repo = &git.Repo{Root: p.Repo.Root, Common: p.Repo.Common} // with its settings unread
	}
	return p, err
}

// IsLocal reports whether a task is of the repository that fl runs in or, outside any, of its directory.
func (f *Fleet) IsLocal(place Place, t *state.Task) bool {
	if place.Repo == nil {
		return t.GitDir == "" && t.Repo == f.Dir
	}
	return t.GitDir == place.Repo.Common
}

// Config returns the settings for a repository, which may be nil.
func (f *Fleet) Config(ctx context.Context, repo *git.Repo) (config.Config, error) {
	c, err := config.Load()
	if c.Overrides = f.Overrides; err != nil {
		return c, err
	}
	if repo != nil {
		c.Git, err = repo.Config(ctx)
	}
	return c, err
}
