package main

import (
	"context"

	"fl/lib/fleet"
	"fl/lib/pr"
)

func (a *app) pr() *command {
	c := newCommand("pr", "[NAME...]", "push a task, and open a pull request", `
		Pushes the task's commits, with one more for what is uncommitted, opens a pull request on its target through
		gh, and prints the URL. Run again, it brings that pull request up to date. The worktree is not touched, and
		nothing on the remote is overwritten but fl's own commit of uncommitted work.

		fl ls shows the pull request and its CI as last heard, and asks again in the background once a minute.`)
	draft := c.FlagSet.Bool("draft", false, "open it as a draft")
	return c.runs(func(ctx context.Context, args []string) error {
		return a.withEach(ctx, c, args, func(t *fleet.Task) error {
			defer a.busy("pushing %s", t.Ref)()
			url, err := pr.Open(ctx, a.Fleet, t, *draft)
			if err != nil {
				return err
			}
			return a.print(url)
		})
	})
}
