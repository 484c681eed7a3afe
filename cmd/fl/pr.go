package main

import (
	"context"

	"fl/lib/fleet"
	"fl/lib/land"
	"fl/lib/pr"
)

func (a *app) pr() *command {
	c := newCommand("pr", "[NAME...]", "push a task, and open a pull request", `
		Pushes the task's commits, with one more for what is uncommitted, opens a pull request on its target through
		gh, and prints the URL. Run again, it brings that pull request up to date. The worktree is not touched, and
		nothing on the remote is overwritten but fl's own commit of uncommitted work. That commit and the push go
		through the target's hooks, and what a merge would hold back is not pushed.

		fl ls shows the pull request and its CI as last heard, and asks again in the background once a minute.`)
	var options pr.Options
	var ids []string
	c.FlagSet.BoolVar(&options.Draft, "draft", false, "open it as a draft")
	c.FlagSet.BoolVar(&options.NoVerify, "no-verify", false, "skip the pre-commit, commit-msg and pre-push hooks")
	c.expectFlag(&ids)
	c.includeFlag(&options.Include)
	c.needs = needs{takes: manyTasks, runsPrograms: true}
	return c.runs(func(ctx context.Context, args []string) error {
		tasks, err := a.tasks(ctx, c, args)
		if err != nil {
			return err
		}
		options.Expected, options.Alone = land.Expect(ctx, a.Fleet, nil, ids), len(tasks) == 1
		return each(ctx, tasks, func(t *fleet.Task) error {
			defer a.busy("pushing %s", t.Ref)()
			url, err := pr.Open(ctx, a.Fleet, t, options)
			if err != nil {
				return err
			}
			return a.print(url)
		})
	})
}
