package task

import (
	"context"
	"slices"
	"strings"

	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/proc"
	"fl/lib/spare"
)

// SettleCommand is the subcommand of fl that calls Settle.
const SettleCommand = "_settle"

// checkOut gives a new worktree its files, from the repository's spare if it has one.
func (s *spawning) checkOut(ctx context.Context, alone bool) error {
	populate := func() error { return s.Repo.Populate(ctx, s.worktree, alone) }
	taken, err := spare.Take(ctx, s.Repo, s.worktree, s.start, populate)
	if err == nil && !taken {
		err = populate()
	}
	if err != nil {
		return err
	}
	r := &s.record
	hooks, err := s.Repo.Hooks(ctx, s.Repo.Root)
	if err != nil || !s.Repo.MayRunHook(ctx, hooks, "post-checkout") { // with which git worktree add ends
		return err
	}
	g := git.In(r.Path).Inheriting(EnvironmentIn(r, s.worktree.Path)).Within(Confined(s.Store, r, s.worktree.Path, hooks))
	err = g.Config("core.hooksPath="+hooks).RunHook(ctx, "post-checkout", strings.Repeat("0", len(s.start)), s.start, "1")
	if err != nil && r.Sandbox { // it may need to write the git directory, as that of LFS does
		s.Note("the post-checkout hook failed in the sandbox: %v", err)
		return nil
	}
	return err
}

// settleSoon has Settle run in the background, for those of a batch whose worktrees are large.
func settleSoon(batch []*spawning) {
	args := []string{SettleCommand}
	for _, s := range batch {
		if s.err == nil && s.record.OwnsDir && spare.Pays(s.worktree) {
			args = append(args, s.record.ID)
		}
	}
	if len(args) > 1 {
		_ = proc.Background(Environment(), "", args...) // without it fl is only slower
	}
}

// Settle does what follows a spawn, when nothing else wants the machine: it makes the new worktrees quick to read,
// and a spare for the next. A failure only costs time.
func Settle(ctx context.Context, f *fleet.Fleet, ids []string) {
	proc.Yield()
	tasks, _ := f.Recorded(ctx)
	tasks = slices.DeleteFunc(tasks, func(t *fleet.Task) bool { return t.Worktree == nil || !slices.Contains(ids, t.ID) })
	for _, t := range tasks {
		_ = git.SettleIndex(ctx, t.Worktree.Git(), t.Worktree.IndexFile())
	}
	for _, t := range tasks {
		c, err := f.Config(ctx, t.Git)
		if wanted, _ := c.On(config.Spare); wanted && err == nil {
			_ = spare.Make(ctx, t.Git, t.Target, t.Worktree)
		}
	}
}
