package main

import (
	"context"

	"fl/lib/fleet"
	"fl/lib/run"
)

func (a *app) stop() *command {
	c := newCommand("stop", "[NAME...]", "end a task's agent, and keep its work", `
		Ends the agent and every process that it started, detached ones too. They get three seconds before they are
		killed. The worktree and the conversation stay, for fl resume.

		macOS hides the environment of its own programs, such as /bin/sh. There an orphan of that kind counts as the
		agent's if it is in the agent's session, or has no terminal and runs in a worktree that fl made for the task.`,
		`fl ls -q --state idle,done | fl stop -`)
	c.needs = needs{takes: manyTasks, freesQueue: true}
	return c.runs(func(ctx context.Context, args []string) error {
		tasks, err := a.tasks(ctx, c, args)
		if err != nil {
			return err
		}
		defer a.busy("stopping")()
		return run.StopAll(ctx, a.Fleet, tasks, func(t *fleet.Task, stopped bool) {
			if stopped {
				a.note("stopped %s", t.Ref)
			} else {
				a.note("%s was not running", t.Ref)
			}
		})
	})
}
