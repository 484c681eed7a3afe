package main

import (
	"context"

	"fl/lib/fleet"
	"fl/lib/snapshot"
)

// withTaskEver is withTask for a command that only reads, and so can take a task that has been removed.
func (a *app) withTaskEver(ctx context.Context, c *command, args []string, do func(*fleet.Task) error) error {
	names, err := a.names(args)
	if err != nil {
		return err
	}
	if len(names) != 1 {
		return a.withTask(ctx, c, args, do)
	}
	t, err := a.FindEver(ctx, names[0])
	if err != nil {
		return err
	}
	return do(t)
}

// onlyLanded is Fleet.OnlyLanded, and tells the user what they are about to see.
func (a *app) onlyLanded(ctx context.Context, t *fleet.Task) (*snapshot.Landed, error) {
	landed, err := a.OnlyLanded(ctx, t)
	if landed != nil {
		a.note("%s has been merged; this is what landed in %s", t.Ref, t.Target)
		if t.Review != nil {
			a.noteHeld(t.Review.Held)
		}
	}
	return landed, err
}
