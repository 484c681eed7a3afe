package main

import (
	"context"
	"slices"
	"time"

	"fl/lib/ui"
	"fl/lib/undo"
)

func (a *app) undo() *command {
	c := newCommand("undo", "[NAME...]", "reverse the last merge, rm, sync or rewind", `
		With no name, reverses this repository's last such command, however many tasks it took. It brings back the
		branch, commits, staged and unstaged edits, untracked and ignored files (but for caches such as node_modules)
		and the conversation. If the name has been taken since, the task gets a number after it.

		The target moves back only if nothing came after the merge and it was not pushed, and keeps your unrelated edits.

		A script or a view names the very step that it means with --step, which takes an id from --list --json.`,
		`fl undo --list`)
	list := c.FlagSet.Bool("list", false, "list what can be undone, last first")
	asJSON := c.jsonFlag()
	var steps []string
	const stepUsage = "reverse the step with this `ID`; exit 5 if it is gone, or its task has a later one; may be repeated"
	c.FlagSet.Func("step", stepUsage, func(id string) error {
		steps = append(steps, id)
		return nil
	})
	c.needs = needs{takes: operands{kind: stepName, count: anyNumber, separable: true}, effect: changesWork, freesQueue: true}
	return c.runs(func(ctx context.Context, args []string) error {
		switch {
		case *list && *asJSON:
			return a.printUndoable(ctx)
		case *list:
			return a.listUndoable()
		case *asJSON:
			return c.misuse("--json needs --list")
		case len(steps) > 0 && len(args) > 0:
			return c.misuse("give names or --step, not both")
		case len(steps) > 0:
			defer a.busy("undoing")()
			return a.reportUndone(undo.ByID(ctx, a.Fleet, steps))
		}
		return a.undoLast(ctx, c, args)
	})
}

func (a *app) undoLast(ctx context.Context, c *command, args []string) error {
	namesAnother := slices.ContainsFunc(args, func(name string) bool { return !slices.Contains(a.finishedUndos, name) })
	if len(a.finishedUndos) > 0 && !namesAnother {
		return nil // the user is only trying again
	}
	names, err := a.names(args)
	switch {
	case err != nil:
		return err
	case len(args) > 0 && len(names) == 0:
		return nil
	case slices.Contains(names, ""):
		return c.misuse("the name is empty")
	}
	defer a.busy("undoing")()
	return a.reportUndone(undo.Last(ctx, a.Fleet, names))
}

// reportUndone tells what an undo did, and passes on the error that ended it.
func (a *app) reportUndone(done []undo.Result, err error) error {
	if len(done) == 0 && err == nil {
		a.note("nothing to undo")
	}
	for _, u := range done {
		a.note("%s", ui.Undone(u))
		if u.Stays != nil {
			a.note("to take it out of %s: git revert %.12s", u.Target, u.Commit)
		}
		_ = a.print(a.Addressed(u.Name)) // a closed pipe changes nothing
	}
	return err
}

func (a *app) printUndoable(ctx context.Context) error {
	entries, err := undo.List(ctx, a.Fleet)
	if err != nil {
		return err
	}
	return a.printJSON(entries)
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
