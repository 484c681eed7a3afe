package main

import (
	"context"
	"fmt"

	"fl/lib/fleet"
	"fl/lib/message"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/trash"
)

func (a *app) rm() *command {
	c := newCommand("rm", "[NAME...]", "remove a task, undoably", `
		Stops the agent, moves the worktree to the trash, and deletes the branch if fl made it. If the task has work
		that is not in its target, it asks first, and without a terminal refuses with exit code 5.

		fl undo brings all of it back, ignored files too, for 7 days; those that exist nowhere else are named. Work
		that was never merged, and files that were held back, stay until you run fl gc --purge --force.`,
		`fl rm --force dead-end`)
	force := c.FlagSet.Bool("force", false, "remove unmerged work without asking")
	c.FlagSet.BoolVar(force, "f", false, "the same as --force")
	c.needs = needs{takes: manyTasks, effect: changesWork, freesQueue: true, runsPrograms: true}
	return c.runs(func(ctx context.Context, args []string) error {
		tasks, err := a.deliberate(ctx, c, args)
		if err != nil {
			return err
		}
		command := state.NewID()
		return each(ctx, tasks, func(t *fleet.Task) error {
			how := trash.Removal{Force: *force, Step: task.NewStep(command, t)}
			if a.interactive() {
				how.Confirm = func(risk string) bool { return a.confirm(ctx, fmt.Sprintf("%s %s. Remove it?", t.Ref, risk)) }
			}
			defer a.busy("removing %s", t.Ref)()
			err := trash.Remove(ctx, a.Fleet, t, how)
			if err == nil && t.Removed {
				a.note("%s was removed when it was merged; it is no longer listed", t.Ref)
			} else if err == nil {
				a.tell(message.Message{Note: "removed " + t.Ref + "; to bring it back", Undo: a.undoHint(t.Ref)})
			}
			return err
		})
	})
}
