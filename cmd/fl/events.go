package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"fl/lib/fault"
	"fl/lib/state"
	"fl/lib/ui"
)

func (a *app) events() *command {
	c := newCommand("events", "[NAME]", "print the history", `
		Prints what has happened, oldest first: in this repository, outside one in all, or to one task, which may have
		been removed. A pipe gets time, type, name, state and message, parted by tabs. fl keeps the last 2 to 4 MiB.`,
		`fl events --follow --json | jq -r 'select(.state == "done").name'`)
	follow := c.FlagSet.Bool("follow", false, "go on printing events as they happen")
	all := c.FlagSet.Bool("all", false, "print every repository's events")
	asJSON := c.FlagSet.Bool("json", false, "print JSON, one event a line")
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
			if id, err = a.idOf(ctx, args[0]); err != nil {
				return err
			}
		}
		return a.Store.Events(a.whileRead(ctx), id, *follow, func(event state.Event) error {
			switch {
			case id == "" && !everywhere && event.Repo != place.Repo.Root && event.Repo != "":
				return nil
			case *asJSON:
				return a.printJSON(event)
			case !a.out.Terminal:
				return a.print(strings.Join([]string{event.Time.Format(time.RFC3339), event.Type, event.Name, string(event.State), ui.Text(event.Message)}, "\t"))
			}
			name, happened := ui.Text(event.Name), a.out.Happened(event)
			if everywhere && name != "" {
				name = ui.Text(filepath.Base(event.Repo)) + ":" + name
			}
			happened += strings.Repeat(" ", max(0, 12-ansi.StringWidth(happened)))
			return a.print(a.out.Fit(fmt.Sprintf("%s  %s  %s  %s", a.out.Dim(a.out.When(event.Time)), happened, a.out.Bold(name), ui.Text(event.Message))))
		})
	})
}

// idOf finds a task's id by its name, even if it has been removed.
func (a *app) idOf(ctx context.Context, name string) (string, error) {
	t, err := a.Find(ctx, name)
	if err == nil {
		return t.ID, nil
	}
	if records, loadErr := a.Store.Load(); loadErr == nil && fault.CodeOf(err) == fault.Failed {
		for _, step := range slices.Backward(records.Steps) {
			if step.Task.Name == name {
				return step.Task.ID, nil
			}
		}
	}
	return "", err
}
