package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/land"
	"fl/lib/message"
)

// choice is what a merge does about groups of attempts.
type choice struct {
	pick  bool
	began time.Time
}

func (c *command) pickFlag() *choice {
	var chosen choice
	c.FlagSet.BoolVar(&chosen.pick, "pick", false, "once the task has landed, remove the other attempts of its group")
	return &chosen
}

// vetChoice returns the tasks that may be merged, and the results of those that may not.
// A list on stdin is nobody's choice among attempts, so it lands none that has a rival.
func (a *app) vetChoice(c *command, chosen *choice, args []string, tasks []*fleet.Task) ([]*fleet.Task, []land.Result, error) {
	chosen.began = time.Now()
	if chosen.pick && len(args) == 0 && !a.interactive() {
		return nil, nil, c.misuse("--pick needs the name of a task")
	}
	if chosen.pick && len(tasks) > 1 {
		return nil, nil, c.misuse("--pick takes one task")
	}
	if chosen.pick && len(tasks) == 1 {
		return tasks, nil, tasks[0].CheckInGroup()
	}
	contested, err := land.Contested(a.Fleet, tasks)
	if err != nil {
		return nil, nil, err
	}
	if !slices.Contains(args, "-") {
		for _, group := range fleet.Groups(contested) {
			a.note("this lands more than one attempt of %s; --pick would keep only one", group)
		}
		return tasks, nil, nil
	}
	var refused []land.Result
	for _, t := range contested {
		refused = append(refused, land.RefuseContested(t))
	}
	return slices.DeleteFunc(tasks, func(t *fleet.Task) bool { return slices.Contains(contested, t) }), refused, nil
}

// finishPick follows a merge that has not failed. It removes the other attempts if a pick has landed, now or earlier.
func (a *app) finishPick(ctx context.Context, chosen *choice, tasks []*fleet.Task, results []land.Result, dryRun bool) error {
	if !chosen.pick || len(results) == 0 {
		return nil
	}
	picked, result := tasks[0], results[0]
	landedNow := result.Outcome == land.Merged || result.Removed
	if !landedNow && picked.Merged.IsZero() {
		return fault.New(fault.Refused, "nothing of %s has landed, so the other attempts stay", picked.Ref).
			Hint("compare them: fl ls --group %s", picked.Ref)
	}
	if dryRun {
		others, err := land.Alternatives(ctx, a.Fleet, picked)
		if len(others) > 0 {
			a.note("it would remove %s", fault.List(fleet.Refs(others)))
		}
		return err
	}
	listed, err := a.List(ctx, true)
	if err != nil {
		return err
	}
	removed, err := land.RemoveAlternatives(ctx, a.Fleet, picked, chosen.began)
	if len(removed) == 0 {
		return err
	}
	a.tellOrphans(listed, removed)
	undone := fleet.Refs(removed)
	note := "picked " + picked.Ref + ", and removed " + fault.List(undone)
	if landedNow && result.Pushed == "" {
		undone = append(undone, picked.Ref)
	}
	a.tell(message.Message{Note: note + "; to take it back", Undo: a.undoHint(strings.Join(undone, " "))})
	return err
}

// tellOrphans names the tasks that were stacked on removed ones.
func (a *app) tellOrphans(tasks, removed []*fleet.Task) {
	for _, t := range tasks {
		if t.Parent != nil && slices.ContainsFunc(removed, func(gone *fleet.Task) bool { return gone.ID == t.Parent.ID }) {
			a.note("%s was stacked on %s, and keeps the work that it had from there as its own", t.Ref, t.Parent.Ref)
		}
	}
}
