package main

import (
	"context"
	"fmt"
	"slices"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/run"
	"fl/lib/state"
	"fl/lib/ui"
)

func (a *app) status() *command {
	c := newCommand("status", "[NAME | COMMIT]", "show the repository and its counts, or one task", `
		With no name: the checkout that you are in, where work started there lands, how far that is from its
		upstream as last fetched, and the tasks. With a name: that task, even a removed one, with its next step, its timeline and all of its agent's last reply. With a commit that
		is no task's name: the task that landed it.`,
		`fl status HEAD`,
		`fl status --json | jq .counts.waiting`)
	asJSON := c.jsonFlag()
	c.needs = needs{takes: oneTask}
	return c.runs(func(ctx context.Context, args []string) error {
		if len(args) == 0 {
			return a.repoStatus(ctx, *asJSON)
		}
		show := func(t *fleet.Task) error { return a.taskStatus(ctx, t, *asJSON) }
		if len(args) > 1 || args[0] == "-" {
			return a.withTaskEver(ctx, c, args, show)
		}
		t, err := a.FindByNameOrCommit(ctx, args[0])
		if err != nil {
			return err
		}
		return show(t)
	})
}

func (a *app) taskStatus(ctx context.Context, t *fleet.Task, asJSON bool) error {
	run.AwaitQuestion(ctx, t)
	a.Count(ctx, []*fleet.Task{t})
	events, err := a.Events(ctx, t)
	if err != nil {
		return err
	}
	row, reply := t.Row(), t.Reply()
	if !asJSON {
		return a.print(append(a.out.Detail(row, events, ""), a.out.WholeReply(reply)...)...)
	}
	row.Reply = fleet.NullString(reply)
	return a.printJSON(struct {
		*fleet.Row
		Events []state.Event `json:"events"`
	}{row, events})
}

func (a *app) repoStatus(ctx context.Context, asJSON bool) error {
	place, err := a.Place()
	if err != nil {
		return err
	}
	if place.Repo == nil {
		return fault.New(fault.Failed, "%s is not in a git repository", a.Dir).Hint("name a task, or see them all with: fl ls")
	}
	tasks, err := a.List(ctx, false)
	if err != nil {
		return err
	}
	checkout, err := a.Checkout(ctx, place, tasks)
	if err != nil {
		return err
	}
	tasks = slices.DeleteFunc(tasks, func(t *fleet.Task) bool { return t.Archived })
	a.Count(ctx, tasks)
	listed := fleet.Rows(tasks)
	counts := fleet.Tally(listed)
	switch {
	case asJSON:
		return a.printJSON(struct {
			fleet.Checkout
			Counts map[state.State]int `json:"counts"`
			Tasks  []*fleet.Row        `json:"tasks"`
		}{checkout, counts, listed})
	case !a.out.Terminal:
		rows := [][]string{
			{"repo", ui.Text(checkout.Repo)}, {"branch", checkout.Branch}, {"head", checkout.Head},
			{"dirty", fmt.Sprint(checkout.Dirty)}, {"target", checkout.Target},
		}
		for _, s := range fleet.ListedStates {
			rows = append(rows, []string{string(s), fmt.Sprint(counts[s])})
		}
		if u := checkout.Upstream; u != nil {
			rows = append(rows, []string{"upstream", u.Name}, []string{"ahead", fmt.Sprint(u.Ahead)}, []string{"behind", fmt.Sprint(u.Behind)})
		}
		return a.print(a.out.Table(nil, rows)...)
	}
	lines := []string{a.out.Checkout(checkout)}
	if remark := a.out.Upstream(checkout.Upstream); remark != "" {
		lines = append(lines, remark)
	}
	if len(tasks) == 0 {
		return a.print(append(lines, ui.HowToStart)...)
	}
	return a.print(slices.Concat(lines, []string{a.out.Counts(listed), ""}, a.out.Tasks(listed))...)
}
