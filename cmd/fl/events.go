package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"fl/lib/layout"
	"fl/lib/state"
	"fl/lib/ui"
)

func (a *app) events() *command {
	c := newCommand("events", "[NAME]", "print the history", `
		Prints what has happened, oldest first: in this repository, outside one in all, or to one task, which may have
		been removed. A pipe gets time, type, name, state and message, separated by tabs. For the end of a turn, the message is one
		line of the agent's reply. fl keeps the last 2 to 4 MiB.

		The types are `+strings.Join(state.EventTypes, ", ")+`. A state, such as done, stands for the changes to it.
		A time with no zone is read in that of the machine that has the history.`,
		`fl events --since 8h --type done,failed,merge`,
		`fl events --follow --json | jq -r 'select(.state == "done").name'`)
	follow := c.FlagSet.Bool("follow", false, "go on printing events as they happen")
	all := c.FlagSet.Bool("all", false, "print every repository's events")
	asJSON := c.FlagSet.Bool("json", false, "print JSON, one event a line")
	since := c.sinceFlag("print only events")
	types := list(c, "type", "print only events of these `TYPES`", slices.Concat(state.EventTypes, words(state.States)))
	c.needs = needs{takes: oneTask}
	return c.runs(func(ctx context.Context, args []string) error {
		if len(args) > 1 {
			return c.misuse("events takes one task")
		}
		place, err := a.Place()
		if err != nil {
			return err
		}
		everywhere := *all || place.Repo == nil
		var id string
		if len(args) == 1 {
			t, err := a.FindEver(ctx, args[0])
			if err != nil {
				return err
			}
			id = t.ID
		}
		return a.Store.Events(a.whileRead(ctx), id, *follow, func(event state.Event) error {
			switch {
			case id == "" && !everywhere && event.Repo != place.Repo.Root && event.Repo != "":
				return nil
			case event.Time.Before(since.Truncate(time.Second)), !isOfType(event, *types):
				return nil
			case *asJSON:
				return a.printJSON(event)
			case !a.out.Terminal:
				return a.print(strings.Join([]string{event.Time.Format(time.RFC3339), event.Type, event.Name, string(event.State), ui.EventText(event)}, "\t"))
			}
			name, happened := ui.Text(event.Name), a.out.Happened(event)
			if everywhere && name != "" {
				name = ui.Text(layout.RepoName(event.Repo)) + ":" + name
			}
			happened += strings.Repeat(" ", max(0, 12-ansi.StringWidth(happened)))
			return a.print(a.out.Fit(fmt.Sprintf("%s  %s  %s  %s", a.out.Dim(a.out.When(event.Time)), happened, a.out.Bold(name), ui.EventText(event))))
		})
	})
}

// isOfType reports whether an event is of one of the types, or a change to one that is a state. With none, any event is.
func isOfType(event state.Event, types []string) bool {
	if len(types) == 0 || slices.Contains(types, event.Type) {
		return true
	}
	return event.Type == "state" && slices.Contains(types, string(event.State))
}
