package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/ui"
)

func (a *app) conflicts() *command {
	c := newCommand("conflicts", "[NAME...]", "say which tasks will conflict, and where", `
		Merges each task's work, committed or not, with its target and with the other tasks of that target, in
		memory. Edits to different parts of one file are no conflict. With names, it shows only their conflicts. The
		exit code is 3 if there are any. A pipe gets a task, the other task or the target, and the files, parted by tabs.`)
	all := c.FlagSet.Bool("all", false, "look in every repository")
	asJSON := c.jsonFlag()
	c.needs = needs{takes: manyTasks, makesGarbage: true}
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
		defer a.busy("merging in memory")()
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
		return a.tellConflicts(slices.DeleteFunc(conflicts, func(c fleet.Conflict) bool {
			return len(args) > 0 && !slices.ContainsFunc(only, func(t *fleet.Task) bool { return t.ID == c.A.ID || c.B != nil && t.ID == c.B.ID })
		}), *asJSON)
	})
}

func (a *app) tellConflicts(conflicts []fleet.Conflict, asJSON bool) (found error) {
	type published struct {
		A     string   `json:"a"`
		B     *string  `json:"b"`
		Files []string `json:"files"`
	}
	list, rows := []published{}, [][]string(nil)
	for _, c := range conflicts {
		p, other := published{A: c.A.Ref, Files: c.Files}, c.A.Target
		if c.B != nil {
			p.B, other = &c.B.Ref, c.B.Ref
		}
		list, rows = append(list, p), append(rows, []string{ui.Text(p.A), ui.Text(other), ui.Text(strings.Join(c.Files, " "))})
		found = reported{fault.New(fault.Conflict, "there are conflicts")}
	}
	if asJSON {
		return errors.Join(found, a.printJSON(list))
	}
	if found == nil && a.out.Terminal {
		a.note("no conflicts")
	}
	return errors.Join(found, a.print(a.out.Table([]string{"TASK", "WITH", "FILES"}, rows)...))
}
