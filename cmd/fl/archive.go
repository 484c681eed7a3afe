package main

import (
	"context"

	"fl/lib/fleet"
	"fl/lib/task"
)

func (a *app) archive() *command {
	c := newCommand("archive", "[NAME...]", "hide a task from listings", `
		It only hides: the agent, the worktree and the branch are untouched. fl ls --archived shows it.`,
		`fl archive --restore fix-login`)
	restore := c.FlagSet.Bool("restore", false, "show it again")
	c.needs = needs{takes: manyTasks}
	return c.runs(func(ctx context.Context, args []string) error {
		return a.withEach(ctx, c, args, func(t *fleet.Task) error { return task.Archive(ctx, a.Fleet, t, !*restore) })
	})
}
