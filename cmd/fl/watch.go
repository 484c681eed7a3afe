package main

import (
	"context"
	"reflect"
	"slices"

	"fl/lib/config"
	"fl/lib/diag"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/remote"
	"fl/lib/session"
	"fl/lib/ui"
	"fl/lib/ui/dashboard"
	"fl/lib/ui/sidebar"
)

func (a *app) watch() *command {
	c := newCommand("watch", "", "the dashboard; also bare fl", `
		Shows the tasks by urgency, with a preview of the selected one, and acts on them with single keys; ? lists
		those. It is told of each change, and recounts the changed files when an agent acts. It counts at once on r, and on its
		return from e or Ctrl-Z. Other edits made by hand show at the next periodic count, which keeps to a 500th of one
		processor: that is often 15 to 40 seconds later, and up to 5 minutes in a large fleet.

		A row has one word for where its task stands: the agent's state or, if that says more, the work's stage. Stuck
		means that its merge or its verification has failed. Then comes its question, failure, reply or title, and as
		many badges as still fit.
		Merged tasks share the last row. The preview opens with the whole question, a running check or the whole reply,
		and for a merged task its diff and log are what landed. The header shows the usage limit that is nearest.

		y, N and the digits answer the selected task, as fl answer does, and move to the next that waits. They answer only
		the question that is on the screen. A key that answers or confirms must be pressed alone, once the footer offers it,
		which is after 0.4 s. It acts 0.3 s later, unless another key follows. So typing that was meant for another window
		merges, removes and answers nothing, and a doubled key counts once. After a key that leaves the dashboard, such as
		Enter or e, what you type before the agent or editor can take it is dropped, and never acts on the dashboard.

		In the input line, a long paste shows as a label such as [text 1: 40 lines], and is sent whole. Ctrl-G opens the text
		in VISUAL or EDITOR. Ctrl-R brings back the last text, whether or not it was sent.

		With --json it prints the list, as fl ls --json does, and again on a new line at each change.`,
		`fl watch --json | jq --unbuffered -c 'map(select(.state == "waiting").name)'`)
	all := c.FlagSet.Bool("all", false, "show every repository's tasks, and those of the remotes")
	c.setting(a, config.Target)
	c.setting(a, config.Remotes)
	narrow := c.FlagSet.Bool("sidebar", false, "show every repository's agents in 30 columns; see fl up")
	tab := c.FlagSet.String("tab", "", "with --sidebar, the `KEY` of the tab that it closes with; fl up gives this")
	asJSON := c.jsonFlag()
	c.needs = needs{runsPrograms: true}
	return c.runs(func(ctx context.Context, _ []string) error {
		if *asJSON {
			return a.stream(ctx, *all)
		}
		if !ui.IsTerminal(a.stdin) || !a.out.Terminal {
			return fault.New(fault.Usage, "the dashboard needs a terminal").Hint("for a stream, use: fl watch --json")
		}
		if *narrow {
			return sidebar.Run(ctx, session.Inside(a.Fleet), *tab)
		}
		a.prepareView()
		if ui.IsTerminal(a.stderr) {
			diag.TraceTo(nil) // it would be written over the dashboard
		}
		return dashboard.Run(ctx, a.Fleet, *all)
	})
}

func (a *app) stream(ctx context.Context, all bool) error {
	var wereDown map[string]string
	printRows := a.changedRows()
	return remote.Watch(a.whileRead(ctx), a.Fleet, fleet.Watching{All: all, Exact: true}, func(update remote.Update) error {
		a.tellDown(update.Down, wereDown)
		wereDown = update.Down
		return printRows(slices.DeleteFunc(update.Rows, func(row *fleet.Row) bool { return row.Archived }))
	})
}

// changedRows returns a function that prints a list of tasks, unless it is the same as the last.
func (a *app) changedRows() func([]*fleet.Row) error {
	var last []*fleet.Row
	return func(rows []*fleet.Row) error {
		if reflect.DeepEqual(rows, last) {
			return nil
		}
		last = rows
		return a.printJSON(rows)
	}
}
