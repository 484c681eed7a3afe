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
		those. It is told of each change, and counts again when an agent acts. Edits made by hand show after a few
		seconds, or longer in a large fleet; r counts at once.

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
