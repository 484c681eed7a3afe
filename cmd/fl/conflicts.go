package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"fl/lib/bisect"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/land"
	"fl/lib/ui"
)

func (a *app) conflicts() *command {
	c := newCommand("conflicts", "[NAME...]", "say which tasks will conflict, and where", `
		Merges each task's work, committed or not, with its target and with the other tasks of that target, in
		memory. Edits to different parts of one file are no conflict. With names, it shows only their conflicts. The
		exit code is 3 if there are any. A pipe gets a task, the other task or the target, and the files, separated by tabs.

		--check also runs the check setting on the ready tasks together, and bisects to find those that merge cleanly and
		break each other. It lands nothing. In place of files, such a row says what fails. See fl-batches(7).`)
	all := c.FlagSet.Bool("all", false, "look in every repository")
	check := c.FlagSet.Bool("check", false, "also find ready tasks that fail the check together")
	asJSON := c.jsonFlag()
	c.needs = needs{takes: manyTasks, makesGarbage: true, runsPrograms: true}
	return c.runs(func(ctx context.Context, args []string) (err error) {
		var only []*fleet.Task
		if len(args) > 0 {
			if only, err = a.tasks(ctx, c, args); err != nil {
				return err
			}
		}
		tasks, err := a.List(ctx, *all || len(args) > 0)
		if err != nil {
			return err
		}
		done := a.busy("merging in memory")
		defer done()
		tasks = slices.DeleteFunc(tasks, func(t *fleet.Task) bool {
			return t.Archived && len(args) == 0 || len(args) > 0 && !slices.ContainsFunc(only, func(named *fleet.Task) bool { return named.GitDir == t.GitDir })
		})
		a.Count(ctx, tasks)
		for _, t := range tasks {
			if t.Review == nil && !t.Here && !t.Removed {
				a.note("left out %s, which git cannot read; see: fl diff %[1]s", t.Ref)
			}
		}
		conflicts, err := a.Conflicts(ctx, tasks)
		if err != nil {
			return err
		}
		found := listConflicts(conflicts)
		if *check {
			done()
			breakages, err := a.findBreakages(ctx, tasks, conflicts)
			if err != nil {
				return err
			}
			found = append(found, listBreakages(breakages)...)
		}
		if len(args) > 0 {
			found = slices.DeleteFunc(found, func(c finding) bool { return !c.concerns(only) })
		}
		return a.tellConflicts(found, *asJSON)
	})
}

// finding is a conflict or a failed check, as fl-json(5) describes it.
type finding struct {
	A     string           `json:"a"`
	B     fleet.NullString `json:"b"`
	Files []string         `json:"files"`
	Check bool             `json:"check,omitempty"`
	Fails string           `json:"fails,omitempty"`
	With  []string         `json:"with,omitempty"`
	Log   string           `json:"log,omitempty"`

	tasks []*fleet.Task // A first
	what  string
}

func (c finding) concerns(named []*fleet.Task) bool {
	return slices.ContainsFunc(named, func(t *fleet.Task) bool {
		return slices.ContainsFunc(c.tasks, func(party *fleet.Task) bool { return party.ID == t.ID })
	})
}

func listConflicts(conflicts []fleet.Conflict) []finding {
	found := []finding{}
	for _, c := range conflicts {
		one := finding{A: c.A.Ref, Files: c.Files, tasks: []*fleet.Task{c.A}, what: strings.Join(c.Files, " ")}
		if c.B != nil {
			one.B = fleet.NullString(c.B.Ref)
			one.tasks = append(one.tasks, c.B)
		}
		found = append(found, one)
	}
	return found
}

func listBreakages(breakages []land.Breakage) (found []finding) {
	for _, b := range breakages {
		one := finding{A: b.Task.Ref, Files: []string{}, Check: true, With: fleet.Refs(b.With), Log: b.Log}
		one.tasks = append([]*fleet.Task{b.Task}, b.With...)
		switch b.Cause {
		case bisect.Together:
			one.B = fleet.NullString(one.With[0])
			one.Fails, one.what = "together", "(each passes the check, but not together)"
		case bisect.BaseFails:
			one.Fails, one.what = "target", "(the target already fails the check)"
		default:
			one.Fails, one.what = "alone", "(it fails the check alone)"
		}
		found = append(found, one)
	}
	return found
}

func (a *app) findBreakages(ctx context.Context, tasks []*fleet.Task, conflicts []fleet.Conflict) ([]land.Breakage, error) {
	var unchecked []string
	for _, t := range tasks {
		switch {
		case t.Review == nil || t.Review.Files == 0:
		case t.Untrusted:
			a.note("%s is a pull request from a fork, so it is not checked; to run it: fl check %[1]s", t.Ref)
		case t.Stage() != fleet.Ready:
			unchecked = append(unchecked, t.Ref)
		}
	}
	if len(unchecked) > 0 {
		a.note("not ready, so not checked: %s", fault.List(unchecked))
	}
	return land.FindBreakages(ctx, a.Fleet, tasks, conflicts, func(set []*fleet.Task) {
		a.note("checking %s", cmp.Or(fault.List(fleet.Refs(set)), "the target alone"))
	})
}

func (a *app) tellConflicts(found []finding, asJSON bool) error {
	var failure error
	if len(found) > 0 {
		failure = reported{fault.New(fault.Conflict, "there are conflicts")}
	}
	if asJSON {
		return errors.Join(failure, a.printJSON(found))
	}
	if failure == nil && a.out.Terminal {
		a.note("no conflicts")
	}
	var rows [][]string
	for _, c := range found {
		others := cmp.Or(strings.Join(fleet.Refs(c.tasks[1:]), " "), c.tasks[0].Target)
		rows = append(rows, []string{ui.Text(c.A), ui.Text(others), ui.Text(c.what)})
	}
	failure = errors.Join(failure, a.print(a.out.Table([]string{"TASK", "WITH", "FILES"}, rows)...))
	for _, c := range found {
		if c.Log != "" {
			a.note("the log for %s: %s", c.A, ui.Home(c.Log))
		}
	}
	return failure
}
