package spawn

import (
	"context"
	"slices"

	"fl/lib/background"
	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/proc"
	"fl/lib/spare"
	"fl/lib/task"
)

// WarmCommand is the subcommand of fl that calls Settle.
const WarmCommand = "_warm"

// warmCachesSoon has Settle run in the background, for those of a batch whose worktrees are large.
func warmCachesSoon(batch []*spawning) {
	args := []string{WarmCommand}
	for _, s := range batch {
		if s.err == nil && s.record.OwnsDir && spare.Pays(s.worktree) {
			args = append(args, s.record.ID)
		}
	}
	if len(args) > 1 {
		background.Start(task.Environment(), "", args...) // without it fl is only slower
	}
}

// WarmCaches does what follows a spawn, when nothing else wants the machine: it makes the new worktrees quick to read,
// and a spare for the next. A failure only costs time.
func WarmCaches(ctx context.Context, f *fleet.Fleet, ids []string) {
	proc.Yield()
	tasks, _ := f.Recorded(ctx)
	tasks = slices.DeleteFunc(tasks, func(t *fleet.Task) bool { return t.Worktree == nil || !slices.Contains(ids, t.ID) })
	for _, t := range tasks {
		_ = git.RefreshIndex(ctx, t.Worktree.Git(), t.Worktree.IndexFile())
	}
	for _, t := range tasks {
		c, err := f.Config(ctx, t.Git)
		if wanted, _ := c.On(config.Spare); wanted && err == nil {
			_ = spare.Make(ctx, t.Git, t.Target, t.Worktree)
		}
	}
}
