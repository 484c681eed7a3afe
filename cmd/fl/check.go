package main

import (
	"context"
	"errors"

	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/land"
	"fl/lib/state"
)

func (a *app) check() *command {
	c := newCommand("check", "[NAME...]", "run the check on what a merge would give", `
		Merges the task into its target as that is now, and runs the check setting on the result. It runs in a side
		checkout, never in yours or the agent's, which is set up as a task is. From one check to the next that keeps
		only dependency folders, folders with a CACHEDIR.TAG, and what the check-keep setting names. The exit code is 4
		if it fails, and 3 for a conflict.

		A pass holds for that exact tree, check, setup and included files, and is not run twice. A failure is always
		run again, and the task is not ready until its content changes or a check passes.`,
		`git config fl.check 'make test' && fl check fix-login`)
	c.setting(a, config.Check)
	asJSON := c.jsonFlag()
	c.needs = needs{takes: manyTasks, runsPrograms: true}
	return c.runs(func(ctx context.Context, args []string) error {
		outcomes := []land.Checked{}
		err := a.withEach(ctx, c, args, func(t *fleet.Task) error {
			defer a.busy("checking %s", t.Ref)()
			outcome, err := land.Check(ctx, a.Fleet, t)
			if outcome.Result != "" {
				outcomes = append(outcomes, outcome)
			}
			if outcome.Cached {
				a.note("%s passes; this very tree has before", t.Ref)
			} else if outcome.Result == state.Passed {
				a.note("%s passes", t.Ref)
			}
			return err
		})
		if *asJSON {
			return errors.Join(err, a.printJSON(outcomes))
		}
		return err
	})
}
