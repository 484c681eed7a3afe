package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/message"
	"fl/lib/pr"
	"fl/lib/syncing"
	"fl/lib/ui"
)

func (a *app) sync() *command {
	c := newCommand("sync", "[NAME...]", "fetch, and bring the target and tasks up to date", `
		Fetches the target's upstream, fast-forwards the target if it has no commits of its own, and moves the named
		tasks onto it. With no name it takes the task that you are in, or else just the target. A remote that cannot be
		reached is taken as last fetched.

		A task's own commits are rebased, and those that the target already has are dropped. Commits that have been
		pushed get a merge instead, as do commits of which one conflicts although their
		final result does not. Staged, unstaged and untracked work stays
		as it was. No stash is used, and no hook runs in the task. fl undo puts the tasks back; the target stays.

		A conflict changes nothing, names the files and exits 3. It refuses, with exit code 5, an agent that is
		starting, working or waiting, and a sync that would overwrite an untracked, ignored or held-back file.
		One task that fails does not stop the rest.`,
		`fl sync fix-login`,
		`fl ls -q | fl sync -`)
	var options syncing.Options
	c.FlagSet.BoolVar(&options.Resolve, "resolve", false, "hand a conflict to the agent, up to 3 times of 30 minutes each")
	asJSON := c.jsonFlag()
	c.needs = needs{takes: manyTasks, effect: changesWork, freesQueue: true, runsPrograms: true, makesGarbage: true}
	return c.runs(func(ctx context.Context, args []string) error {
		tasks, targets, err := a.toSync(ctx, c, args)
		if err != nil {
			return err
		}
		defer a.busy("syncing")()
		tasks = pr.RefreshNow(ctx, a.Fleet, tasks)
		var failure error
		for _, target := range targets {
			if err := a.syncTarget(ctx, target, len(tasks) == 0); err != nil {
				failure = err
			}
		}
		results := syncing.Tasks(ctx, a.Fleet, tasks, options)
		for _, r := range results {
			a.tellSync(r, *asJSON, len(results) == 1)
		}
		if i := slices.IndexFunc(results, func(r syncing.Result) bool { return r.Err != nil }); i >= 0 {
			failure = errors.Join(failure, reported{results[i].Err})
		}
		if *asJSON {
			return errors.Join(failure, a.printJSON(results))
		}
		return failure
	})
}

// toSync resolves names. With none it is the task that fl runs in, or else no task and the usual target.
func (a *app) toSync(ctx context.Context, c *command, args []string) ([]*fleet.Task, []syncing.Target, error) {
	if len(args) > 0 {
		tasks, err := a.tasks(ctx, c, args)
		return tasks, syncing.TargetsOf(tasks), err
	}
	current, err := a.Current(ctx)
	if err != nil {
		return nil, nil, err
	}
	if current != nil && !current.Here && current.Branch != current.Target {
		tasks := []*fleet.Task{current}
		return tasks, syncing.TargetsOf(tasks), nil
	}
	place, err := a.Place()
	if err != nil {
		return nil, nil, err
	}
	if place.Repo == nil {
		return nil, nil, c.misuse("outside a repository, sync needs the name of a task")
	}
	refs, err := place.Repo.Refs(ctx)
	if err != nil {
		return nil, nil, err
	}
	branch, err := a.UsualTarget(ctx, place, refs, nil)
	return nil, []syncing.Target{{Repo: place.Repo, Branch: branch}}, err
}

// syncTarget updates a target. That it cannot move is an error only if it is all that there is to sync.
func (a *app) syncTarget(ctx context.Context, target syncing.Target, alone bool) error {
	r, err := target.Update(ctx, a.Fleet)
	if err != nil {
		return err
	}
	if r.Stale != nil {
		a.note("%v", r.Stale)
	}
	switch {
	case r.Stuck != nil && alone:
		return r.Stuck
	case r.Stuck != nil:
		a.note("%v; %s", r.Stuck, fault.HintOf(r.Stuck))
	case r.Gained > 0:
		a.note("%s has gained %s from %s", target.Branch, ui.Plural(r.Gained, "commit"), r.Upstream.Name())
	case alone && r.Upstream == nil:
		a.note("%s follows no remote; to bring a task up to date with it: fl sync NAME", target.Branch)
	case alone:
		a.note("%s has all of %s", target.Branch, r.Upstream.Name())
	}
	return nil
}

func (a *app) tellSync(r syncing.Result, asJSON, alone bool) {
	if r.Err != nil {
		a.complain(r.Err)
		return
	}
	if !r.Changed() {
		a.note("%s is up to date with %s", r.Name, r.Onto)
		return
	}
	synced := message.Message{Note: describeSync(r)}
	if alone {
		synced.Note += "; to take it back"
		synced.Undo = a.undoHint(r.Name)
	}
	a.tell(synced)
	if !asJSON && !a.out.Terminal {
		_ = a.print(r.Name + "\t" + string(r.Commit)) // a closed pipe changes nothing
	}
}

func describeSync(r syncing.Result) string {
	switch {
	case r.Published:
		return fmt.Sprintf("merged %s into %s, whose commits have been pushed", r.Onto, r.Name)
	case r.Outcome == syncing.Merged:
		return fmt.Sprintf("merged %s into %s, whose commits do not rebase one by one", r.Onto, r.Name)
	case r.Dropped > 0:
		return fmt.Sprintf("rebased %s onto %s, less %s that it already has", r.Name, r.Onto, ui.Plural(r.Dropped, "commit"))
	}
	return fmt.Sprintf("rebased %s onto %s", r.Name, r.Onto)
}
