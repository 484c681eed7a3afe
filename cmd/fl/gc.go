package main

import (
	"context"

	"fl/lib/task"
)

func (a *app) gc() *command {
	c := newCommand("gc", "", "empty the trash of what has expired", `
		Drops what was removed more than 7 days ago, in every repository. fl also does this by itself after each
		removal. Work that was never merged loses only its ignored files: its refs stay, and fl undo NAME still
		brings it back. Trash that holds other repositories, or files written after the removal, stays whole.`)
	var how task.Collection
	c.FlagSet.BoolVar(&how.Purge, "purge", false, "drop all of the trash, whatever its age")
	c.FlagSet.BoolVar(&how.Force, "force", false, "drop work that was never merged too; this cannot be undone")
	return c.runs(func(ctx context.Context, _ []string) error {
		defer a.busy("emptying the trash")()
		collected, err := task.Collect(ctx, a.Fleet, how)
		for _, c := range collected {
			if c.Kept == "" {
				a.note("dropped the trash of %s", c.Name)
			} else {
				a.note("kept the unmerged work of %s, in %s; to drop that too: fl gc --purge --force", c.Name, c.Kept)
			}
		}
		return err
	})
}
