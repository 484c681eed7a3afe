package main

import (
	"context"
	"slices"
	"time"

	"fl/lib/ui"
	"fl/lib/undo"
)

func (a *app) undo() *command {
	c := newCommand("undo", "[NAME...]", "reverse the last merge, rm or rewind", `
		With no name, reverses this repository's last merge, rm or rewind, however many tasks it took. It brings back the
		branch, commits, staged and unstaged edits, untracked and ignored files (but for caches such as node_modules)
		and the conversation. If the name has been taken since, the task gets a number after it.

		The target moves back only if nothing came after the merge and it was not pushed, and keeps your unrelated edits.`,
		`fl undo --list`)
	list := c.FlagSet.Bool("list", false, "list what can be undone, last first")
	c.needs = needs{takes: operands{kind: stepName, count: anyNumber, separable: true}, effect: changesWork, freesQueue: true}
	return c.runs(func(ctx context.Context, args []string) error {
		if *list {
			return a.listUndoable()
		}
		namesAnother := slices.ContainsFunc(args, func(name string) bool { return !slices.Contains(a.finishedUndos, name) })
		if len(a.finishedUndos) > 0 && !namesAnother {
			return nil // the user is only trying again
		}
		names, err := a.names(args)
		switch {
		case err != nil || len(args) > 0 && len(names) == 0:
			return err
		case slices.Contains(names, ""):
			return c.misuse("the name is empty")
		}
		defer a.busy("undoing")()
		done, err := undo.Last(ctx, a.Fleet, names)
		if len(done) == 0 && err == nil {
			a.note("nothing to undo")
		}
		for _, u := range done {
			a.note("%s", ui.Undone(u))
			_ = a.print(a.Addressed(u.Name)) // a closed pipe changes nothing
		}
		return err
	})
}

func (a *app) listUndoable() error {
	records, err := a.Store.Load()
	if err != nil {
		return err
	}
	var rows [][]string
	for _, step := range slices.Backward(records.Steps) {
		when, note := step.Time.UTC().Format(time.RFC3339), ""
		if a.out.Terminal {
			when = ui.Age(step.Time)
		}
		if step.Removal != nil && step.Removal.Unmerged {
			note = "unmerged"
		}
		rows = append(rows, []string{ui.Text(step.Task.Name), step.Kind(), when, ui.Text(step.Task.Repo), note})
	}
	return a.print(a.out.Table([]string{"NAME", "WHAT", "AGE", "REPO", "WORK"}, rows)...)
}
