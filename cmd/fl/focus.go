package main

import (
	"context"

	"fl/lib/fleet"
)

func (a *app) focus() *command {
	c := newCommand("focus", "[NAME]", "go to an agent, resuming it if need be", "It attaches in this terminal, as fl attach does.")
	return c.runs(func(ctx context.Context, args []string) error {
		return a.withTask(ctx, c, args, func(t *fleet.Task) error {
			if _, err := a.wake(ctx, t); err != nil {
				return err
			}
			return a.view(ctx, t)
		})
	})
}
