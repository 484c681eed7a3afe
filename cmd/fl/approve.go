package main

import (
	"context"

	"fl/lib/fleet"
	"fl/lib/land"
	"fl/lib/state"
	"fl/lib/task"
)

func (a *app) approve() *command {
	c := newCommand("approve", "[NAME...]", "mark a task's exact content as reviewed", `
		fl merge --approved lands just such tasks. Any later edit or commit voids the mark, and so do another target and
		an undo of its merge.`,
		`fl diff fix-login && fl approve fix-login`)
	revoke := c.FlagSet.Bool("revoke", false, "take the mark off")
	var ids []string
	c.expectFlag(&ids)
	c.needs = needs{takes: manyTasks}
	return c.runs(func(ctx context.Context, args []string) error {
		return a.withEach(ctx, c, args, func(t *fleet.Task) error {
			if *revoke {
				return task.Edit(ctx, a.Fleet, t, func(r *state.Task) { r.Approved = nil })
			}
			unseen, err := land.Approve(ctx, a.Fleet, t, land.Expect(ctx, a.Fleet, nil, ids))
			if unseen {
				a.note("approved %s, which has changed since you last saw its diff; to take that back: fl approve --revoke %[1]s", t.Ref)
			} else if err == nil {
				a.note("approved %s", t.Ref)
			}
			return err
		})
	})
}
