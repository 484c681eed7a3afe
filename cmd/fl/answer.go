package main

import (
	"context"
	"errors"
	"strings"

	"fl/lib/fleet"
	"fl/lib/run"
)

func (a *app) answer() *command {
	c := newCommand("answer", "NAME CHOICE...", "answer an agent's permission prompt, question, plan or trust dialog", `
		CHOICE is yes, no, always, the number of an option, or text. fl status NAME shows the whole question and its options.
		A lone dash reads CHOICE from stdin.

		The option is found by its label, so yes is the narrowest consent that the dialog offers, wherever the cursor is.
		Always is the option that stops the agent asking about this one thing; it never changes the agent's mode.
		Text picks the option with that label. Otherwise it answers a question in your own words, or refuses a permission or a
		plan and tells the agent why.

		It returns once the agent has taken the answer. It exits 5, and presses nothing, if nothing or something else is being
		asked. The agent's own dialog stays usable, and the first answer wins.`,
		`fl answer fix-login yes`,
		`fl answer fix-login "No, run only the unit tests"`,
		`fl answer fix-login 2 --expect "$(fl status --json fix-login | jq -r .question.id)"`)
	var expected string
	c.FlagSet.Func("expect", "exit 5 unless question.id is still `ID`", func(id string) error {
		expected = strings.TrimSpace(id)
		if expected == "" || expected == "null" { // as jq gives for a task that asks nothing
			return errors.New("it needs the question.id of fl status --json")
		}
		return nil
	})
	c.needs = needs{takes: taskAndWords}
	return c.runs(func(ctx context.Context, args []string) error {
		if len(args) < 2 {
			return c.misuse("answer needs a task and a choice: yes, no, always, a number or text")
		}
		choice, err := a.text(args[1:])
		if err != nil {
			return err
		}
		return a.withTask(ctx, c, args[:1], func(t *fleet.Task) error {
			defer a.busy("answering %s", t.Ref)()
			return run.Answer(ctx, a.Fleet, t, choice, expected)
		})
	})
}
