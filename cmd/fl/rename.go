package main

import (
	"context"
	"strings"

	"fl/lib/fleet"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/text"
)

func (a *app) rename() *command {
	c := newCommand("rename", "NAME LABEL", "set a task's label", `
		The label is shown beside the name. The name, the branch and the directory stay, so scripts and agents are
		not disturbed. An empty label removes it.`,
		`fl rename fix-login "needs QA"`)
	c.needs = needs{takes: taskAndWords}
	return c.runs(func(ctx context.Context, args []string) error {
		const longest = 60
		if len(args) < 2 {
			return c.misuse("rename needs a task and a label")
		}
		label := text.Headline(strings.Join(args[1:], " "), longest)
		return a.withTask(ctx, c, args[:1], func(t *fleet.Task) error {
			return task.Edit(ctx, a.Fleet, t, func(r *state.Task) { r.Label = label })
		})
	})
}
