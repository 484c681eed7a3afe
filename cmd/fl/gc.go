package main

import (
	"context"
	"errors"

	"fl/lib/spare"
	"fl/lib/state"
	"fl/lib/trash"
)

func (a *app) gc() *command {
	c := newCommand("gc", "", "clear away landed tasks, and expired trash", `
		Removes, undoably, this repository's tasks whose work has reached their target by any route, a squash included.
		It keeps one that is running, has never had work, was not made by fl, or is in doubt. It deletes the spare, which is the files prepared for the next worktree.

		It also drops what was removed more than 7 days ago, in every repository. fl also does this by itself after each
		removal. Work that was never merged loses only its ignored files: fl undo NAME still brings the rest back.
		Trash that holds other repositories, held-back files, or files written after the removal stays whole.`)
	var how trash.ExpiryOptions
	c.FlagSet.BoolVar(&how.Purge, "purge", false, "drop all of this repository's trash, whatever its age")
	c.FlagSet.BoolVar(&how.Force, "force", false, "drop work that was never merged too; this cannot be undone")
	all := c.FlagSet.Bool("all", false, "apply --purge and --force to every repository")
	c.needs = needs{effect: changesWork, freesQueue: true, runsPrograms: true}
	return c.runs(func(ctx context.Context, _ []string) error {
		place, err := a.Place()
		if err != nil {
			return err
		}
		if place.Repo == nil && (how.Purge || how.Force) && !*all {
			return c.misuse("outside a repository, --purge and --force need --all")
		}
		how.Within = func(t *state.Task) bool { return *all || a.IsLocal(place, t) }
		defer a.busy("emptying the trash")()
		collected, err := trash.Expire(ctx, a.Fleet, how)
		for _, c := range collected {
			if c.Kept == "" {
				a.note("dropped the trash of %s", c.Name)
			} else {
				a.note("kept the unmerged work of %s, in %s; to drop that too, in its repository: fl gc --purge --force", c.Name, c.Kept)
			}
		}
		swept, sweepErr := trash.RemoveLanded(ctx, a.Fleet) // last, so that --purge cannot take what this removes
		for _, t := range swept {
			a.note("removed %s, whose work is in %s; to bring it back: fl undo %[1]s", t.Ref, t.Target)
		}
		if place.Repo != nil {
			dropped, dropErr := spare.Drop(ctx, place.Repo, 0)
			if err = errors.Join(err, dropErr); dropped {
				a.note("dropped the spare checkout")
			}
		}
		return errors.Join(err, sweepErr)
	})
}
