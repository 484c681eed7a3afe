package main

import (
	"context"
	"strings"

	"fl/lib/fleet"
	"fl/lib/run"
)

func (a *app) send() *command {
	c := newCommand("send", "NAME TEXT...", "type a message to an agent, and submit it", `
		A lone dash as TEXT reads the message from stdin. It returns once the agent has started on the message, so
		an fl wait that follows waits for that turn.

		It refuses, with exit code 5, while a permission dialog or a menu is up, since Enter would answer it, and
		while the input box holds text that the message would join. A sleeping agent is woken.
		An agent that is still starting is waited for, for up
		to 30 seconds. It always refuses for Cursor, whose dialogs fl cannot see.

		With --keys each word is a key, pressed whatever is on the screen: enter, esc, tab, shift-tab, space,
		backspace, up, down, left, right, home, end, ctrl-X, or text that stands for itself. No Enter is added.`,
		`fl send fix-login "Add a test for that"`,
		`fl send fix-login --keys esc`)
	keys := c.FlagSet.Bool("keys", false, "press keys, as to interrupt; for a dialog, use fl answer")
	c.editFlag("message", "keys")
	c.needs = needs{takes: operands{kind: taskName, count: 1, words: true, separable: true}}
	return c.runs(func(ctx context.Context, args []string) error {
		switch {
		case len(args) < 2:
			return c.misuse("send needs a task and what to send")
		case args[0] == "-" && args[1] == "-":
			return c.misuse("stdin can give the names or the text, not both")
		}
		text, err := a.text(args[1:])
		if err != nil {
			return err
		}
		return a.withEach(ctx, c, args[:1], func(t *fleet.Task) error {
			if *keys {
				return run.Explain(t, t.Holder.Press(ctx, strings.Fields(text)))
			}
			defer a.busy("sending to %s", t.Ref)()
			return run.Send(ctx, a.Fleet, t, text)
		})
	})
}
