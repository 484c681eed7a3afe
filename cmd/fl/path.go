package main

import (
	"context"

	"fl/lib/fleet"
	"fl/lib/fsutil"
)

func (a *app) path() *command {
	c := newCommand("path", "[NAME...]", "print a task's directory", "It fails if the directory is gone.", `cd "$(fl path fix-login)"`)
	c.needs = needs{takes: manyTasks}
	return c.runs(func(ctx context.Context, args []string) error {
		return a.withEach(ctx, c, args, func(t *fleet.Task) error {
			if !fsutil.Exists(t.Path) {
				return t.CheckPresent()
			}
			return a.print(t.Path)
		})
	})
}
