package main

import (
	"context"
	"slices"

	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/pr"
	"fl/lib/remote"
	"fl/lib/state"
	"fl/lib/ui"
)

func (a *app) ls() *command {
	c := newCommand("ls", "", "list tasks, most urgent first", `
		Lists this repository's tasks or, outside a repository, all of them. Linked worktrees that fl did not make
		are listed as dormant. A pipe gets ref, state, stage, agent, path and title, separated by tabs.

		A terminal gets the rows of fl watch, in which merged tasks share a line unless only they are listed. Changes come
		last, if there is room. They are against the merge base, with uncommitted and untracked work: files, lines added and deleted,
		?N untracked files, ↑N commits ahead and ↓N behind.

		With --group a terminal gets the attempts at one prompt side by side: check, size of the diff, tokens and cost,
		time at work, and reply. See fl-batches(7).`,
		`fl ls -q --stage ready | fl merge -`,
		`fl ls --json | jq -r '.[] | select(.state == "waiting") | .name'`)
	asJSON := c.jsonFlag()
	quiet := c.FlagSet.Bool("q", false, "print only each task's ref")
	all := c.FlagSet.Bool("all", false, "list every repository's tasks, and those of the remotes")
	noGit := c.FlagSet.Bool("no-git", false, "skip the review counts; no task is then known to be ready")
	archived := c.FlagSet.Bool("archived", false, "list archived tasks too")
	group := c.FlagSet.String("group", "", "compare the attempts of `GROUP`, or of the task with that name")
	states := list(c, "state", "list only tasks in these `STATES`", fleet.ListedStates)
	stages := list(c, "stage", "list only tasks at these `STAGES`", fleet.Stages)
	c.setting(a, config.Remotes)
	c.needs = needs{makesGarbage: true}
	return c.runs(func(ctx context.Context, _ []string) error {
		tasks, err := a.toList(ctx, *group, *all)
		if err != nil {
			return err
		}
		var hosts []string
		place, _ := a.Place()
		everywhere := *all || place.Repo == nil
		if everywhere && *group == "" {
			hosts, _ = remote.Hosts(ctx, a.Fleet) // commands that act report a bad config file; a listing goes on
		}
		remotes := remote.List(ctx, a.Fleet, hosts, !*noGit)
		pr.RefreshSoon(a.Fleet, tasks)
		total := len(tasks)
		wanted := func(agentState state.State, isArchived bool) bool {
			if isArchived && !*archived {
				return false
			}
			return len(*states) == 0 || slices.Contains(*states, agentState)
		}
		tasks = slices.DeleteFunc(tasks, func(t *fleet.Task) bool { return !wanted(t.Status.State, t.Archived) }) // these need no counting
		if !*noGit {
			done := a.busy("counting changes")
			a.Count(ctx, tasks)
			done()
		}
		theirs, down := remotes()
		a.tellDown(down, nil)
		total += len(theirs)
		theirs = slices.DeleteFunc(theirs, func(row *fleet.Row) bool { return !wanted(row.State, row.Archived) })
		rows := append(fleet.Rows(tasks), theirs...)
		fleet.SortRows(rows)
		if len(*stages) > 0 {
			rows = slices.DeleteFunc(rows, func(row *fleet.Row) bool { return !slices.Contains(*stages, row.Stage) })
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case *asJSON:
			return a.printJSON(rows)
		case *quiet:
			return a.print(fleet.RowRefs(rows)...)
		case *group != "" && a.out.Terminal:
			return a.compare(ctx, tasks, rows)
		case total == 0 && a.out.Terminal:
			a.note(ui.HowToStart)
		}
		if err := a.print(a.out.Tasks(rows)...); err != nil {
			return err
		}
		for _, note := range ui.AfterReboot(rows) {
			a.note("%s", note)
		}
		return nil
	})
}

func (a *app) toList(ctx context.Context, group string, all bool) ([]*fleet.Task, error) {
	if group != "" {
		return a.FindGroup(ctx, group)
	}
	return a.List(ctx, all)
}

// compare prints those attempts of a group whose rows are listed.
func (a *app) compare(ctx context.Context, group []*fleet.Task, listed []*fleet.Row) error {
	refs := fleet.RowRefs(listed)
	group = slices.DeleteFunc(group, func(t *fleet.Task) bool { return !slices.Contains(refs, t.Ref) })
	attempts, err := a.Attempts(ctx, group)
	if err != nil {
		return err
	}
	if err := a.print(a.out.Attempts(attempts)...); err != nil {
		return err
	}
	if len(attempts) > 1 {
		a.note("to land one and remove the rest: fl merge --pick NAME")
	}
	return nil
}
