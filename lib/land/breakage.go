package land

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"fl/lib/bisect"
	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
)

// Breakage is a ready task that merges cleanly, and with which the check fails.
type Breakage struct {
	Task  *fleet.Task
	Cause bisect.Cause
	With  []*fleet.Task // the tasks that it takes to make it fail, if it passes alone
	Log   string        // of the check that shows it
}

// FindBreakages checks the ready ones among counted tasks together, target by target, and lands nothing.
// Conflicts is their forecast: what cannot be merged is not checked. Progress is told of each set before its check.
func FindBreakages(
	ctx context.Context, f *fleet.Fleet, tasks []*fleet.Task, conflicts []fleet.Conflict, progress func([]*fleet.Task),
) ([]Breakage, error) {
	var found []Breakage
	for _, lineup := range lineups(checkable(tasks, conflicts), conflicts) {
		breakages, err := searchLineup(ctx, f, lineup, progress)
		if err != nil {
			return nil, err
		}
		for _, b := range breakages {
			if !slices.ContainsFunc(found, b.repeats) {
				found = append(found, b)
			}
		}
	}
	return found, nil
}

func (b Breakage) repeats(other Breakage) bool {
	return b.Task == other.Task && b.Cause == other.Cause && slices.Equal(b.With, other.With)
}

func searchLineup(ctx context.Context, f *fleet.Fleet, lineup []*fleet.Task, progress func([]*fleet.Task)) ([]Breakage, error) {
	first := lineup[0]
	settings, err := checkSettings(ctx, f, first)
	if err != nil {
		return nil, err
	}
	refs, err := first.Branches()
	if err != nil {
		return nil, err
	}
	tip := refs.Tips[first.Target]
	logs := map[string]string{}
	key := func(subset []*fleet.Task) string { return fmt.Sprint(slices.Sorted(slices.Values(fleet.Refs(subset)))) }
	search := bisect.Search[*fleet.Task]{Items: lineup, Needs: (*fleet.Task).IsStackedOn}
	search.Check = func(subset []*fleet.Task) (bool, error) {
		progress(subset)
		tree, err := mergeInMemory(ctx, first, tip, subset)
		if err != nil {
			return false, err
		}
		checked, err := checkTree(ctx, f, first, settings, tip, tree)
		checked.endRun()
		if err != nil {
			return false, err
		}
		f.Note("that %s", checked.record.Result)
		logs[key(subset)] = checked.record.Log
		return checked.failure == nil, nil
	}
	result, err := search.Run()
	if err != nil {
		return nil, err
	}
	var breakages []Breakage
	for _, v := range result.LeftOut {
		if v.Cause != bisect.Skipped {
			breakages = append(breakages, Breakage{Task: v.Item, Cause: v.Cause, With: v.With, Log: logs[key(v.Failed)]})
		}
	}
	return breakages, nil
}

func checkSettings(ctx context.Context, f *fleet.Fleet, t *fleet.Task) (config.Config, error) {
	settings, err := f.Config(ctx, t.Git)
	if err == nil && settings.Get(config.Check) == "" {
		err = fault.New(fault.Usage, "%w for %s", errNoCheck(), t.Repo).Hint("set one: git config fl.check 'make test'")
	}
	return settings, err
}

// mergeInMemory returns the tree that a tip of a task's target would have with some tasks. Like a dry run, it runs no hook.
func mergeInMemory(ctx context.Context, of *fleet.Task, tip string, tasks []*fleet.Task) (tree string, err error) {
	for _, t := range tasks {
		work, err := (&merging{t: t, tip: tip}).work(ctx)
		if err != nil {
			return "", err
		}
		s, err := work.Snapshot(ctx)
		if err != nil {
			return "", fmt.Errorf("read the work of %s: %w", t.Ref, err)
		}
		merged, err := s.Merge(ctx)
		if err != nil {
			return "", err
		}
		if len(merged.Conflicts) > 0 {
			return "", fault.New(fault.Conflict, "%s conflicts with the tasks before it in %s", t.Ref, fault.List(merged.Conflicts)).
				Hint("see where: fl merge --dry-run"+strings.Repeat(" %s", len(tasks)), fleet.Refs(tasks)...)
		}
		tip, err = s.AsLanded(ctx, merged.Tree, t.Lent)
		if err != nil {
			return "", fmt.Errorf("merge %s in memory: %w", t.Ref, err)
		}
	}
	found, err := of.Git.Git().Lines(ctx, "rev-parse", tip+"^{tree}")
	if err != nil {
		return "", fmt.Errorf("read the tree of %s: %w", of.Target, err)
	}
	return found[0], nil
}
