package main

import (
	"context"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"fl/lib/agent"
	"fl/lib/fleet"
)

func (a *app) peek() *command {
	c := newCommand("peek", "[NAME]", "print an agent's screen, or the end of its conversation", `
		Prints the screen as it is now or, for an agent that has ended, as it was left. With -n, prints the last lines
		of the conversation from its transcript; for a program that keeps none, of its output, of which fl keeps 2,000.

		On a terminal it counts as looking, so a task that is done becomes idle.`,
		`fl peek -n 200 fix-login | less`)
	count := c.FlagSet.Uint("n", 0, "print the last `N` lines of the conversation")
	asJSON := c.jsonFlag()
	c.needs = needs{takes: oneTask}
	return c.runs(func(ctx context.Context, args []string) error {
		return a.withTask(ctx, c, args, func(t *fleet.Task) (err error) {
			n := int(min(*count, 1<<30))
			var lines []string
			var found bool
			if n > 0 {
				lines, found = agent.Of(&t.Task).Outcome(ctx, t.Status, n)
			}
			if !found {
				if lines, err = t.Holder.Screen(ctx, n); err != nil {
					return err
				}
			}
			if n > 0 {
				lines = lines[max(0, len(lines)-n):]
			}
			for i, line := range lines {
				if !a.out.Colour || *asJSON {
					lines[i] = strings.TrimRight(ansi.Strip(line), " ")
				}
			}
			if *asJSON {
				return a.printJSON(append([]string{}, lines...))
			}
			if len(lines) == 0 && !t.Status.Held {
				a.note("%s is not running, and has left no screen", t.Ref)
			}
			if err := a.print(lines...); err != nil || !a.out.Terminal {
				return err
			}
			return t.Holder.Look(ctx)
		})
	})
}
