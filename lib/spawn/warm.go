package spawn

import (
	"context"
	"slices"

	"fl/lib/background"
	"fl/lib/config"
	"fl/lib/diag"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/proc"
	"fl/lib/spare"
	"fl/lib/task"
)

// WarmCommand is the subcommand of fl that calls WarmCaches.
const WarmCommand = "_warm"

// warmCachesSoon has WarmCaches run in the background, for the tasks of a batch whose worktrees are large.
func warmCachesSoon(batch []*spawning) {
	var ids []string
	for _, s := range batch {
		if s.err == nil && s.record.OwnsDir && spare.Pays(s.worktree) {
			ids = append(ids, s.record.ID)
		}
	}
	if len(ids) == 0 {
		return
	}
	args := append([]string{WarmCommand}, ids...)
	background.Start(task.Environment(), "", args...) // without it fl is only slower
}

// WarmCaches does what follows a spawn, when nothing else wants the machine: it makes the new worktrees quick to read,
// and makes a spare checkout for the next spawn. A failure only costs time, so it is only traced.
func WarmCaches(ctx context.Context, f *fleet.Fleet, ids []string) {
	proc.Yield()
	tasks, err := f.Recorded(ctx)
	if err != nil {
		diag.Errorf("warm caches: read the tasks: %v", err)
	}
	tasks = slices.DeleteFunc(tasks, func(t *fleet.Task) bool { return t.Worktree == nil || !slices.Contains(ids, t.ID) })
	for _, t := range tasks {
		if err := git.RefreshIndex(ctx, t.Worktree.Git(), t.Worktree.IndexFile()); err != nil { // as when the agent holds the index
			diag.Tracef("warm caches: refresh the index of %s: %v", t.Name, err)
		}
	}
	for _, t := range tasks {
		if err := makeSpareIfWanted(ctx, f, t); err != nil && t.Worktree.Verify() == nil { // it may have been removed meanwhile
			diag.Errorf("warm caches: make a spare checkout like %s: %v", t.Name, err)
		}
	}
}

func makeSpareIfWanted(ctx context.Context, f *fleet.Fleet, t *fleet.Task) error {
	c, err := f.Config(ctx, t.Git)
	if err != nil {
		return err
	}
	wanted, err := c.On(config.Spare)
	if !wanted {
		return err
	}
	return spare.Make(ctx, t.Git, t.Target, t.Worktree)
}
