package main

import (
	"context"
	"fmt"
	"strconv"

	"fl/lib/checkpoint"
	"fl/lib/fleet"
	"fl/lib/message"
	"fl/lib/ui"
)

func (a *app) rewind() *command {
	c := newCommand("rewind", "[NAME [N]]", "list a task's checkpoints, or go back to one", `
		The end of each turn that changed something pins a checkpoint; a task keeps its last 200. With N, the task's
		files and branch go back to that one. Ignored files, held-back files and the conversation stay as they are.
		The state before the rewind becomes a checkpoint too, and fl undo returns to it. It refuses a busy agent, and a worktree
		that has another branch checked out.`,
		`fl rewind fix-login 2`)
	asJSON := c.jsonFlag()
	c.needs = needs{takes: taskAndWords, effect: changesWork}
	return c.runs(func(ctx context.Context, args []string) error {
		if len(args) > 2 {
			return c.misuse("rewind takes one task and one number")
		}
		return a.withTask(ctx, c, args[:min(1, len(args))], func(t *fleet.Task) error {
			if len(args) < 2 {
				return a.listCheckpoints(ctx, t, *asJSON)
			}
			number, err := strconv.Atoi(args[1])
			if err != nil {
				return c.misuse("%q is not the number of a checkpoint", args[1])
			}
			if err = checkpoint.Rewind(ctx, a.Fleet, t, number); err == nil {
				note := fmt.Sprintf("%s is back at checkpoint %d; to return", t.Ref, number)
				a.tell(message.Message{Note: note, Undo: a.undoHint(t.Ref)})
			}
			return err
		})
	})
}

func (a *app) listCheckpoints(ctx context.Context, t *fleet.Task, asJSON bool) error {
	work, err := t.Work(ctx)
	if err == nil {
		err = checkpoint.PinTurn(ctx, a.Fleet, t)
	}
	if err != nil {
		return err
	}
	checkpoints, err := work.Checkpoints(ctx)
	if err == nil && len(checkpoints) > 0 {
		err = work.MakeCommits(ctx, checkpoints)
	}
	if err != nil {
		return err
	} else if asJSON {
		return a.printJSON(checkpoints)
	}
	rows := make([][]string, len(checkpoints))
	for i, c := range checkpoints {
		if rows[i] = []string{fmt.Sprint(c.Number), a.out.When(c.Time), c.Commit, ui.Text(c.Message)}; a.out.Terminal {
			rows[i][2] = c.Commit[:7]
		}
	}
	return a.print(a.out.Table([]string{"N", "TIME", "COMMIT", "AFTER"}, rows)...)
}
