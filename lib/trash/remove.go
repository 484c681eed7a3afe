// Package trash removes tasks, and restores, compacts and expires what it has removed.
package trash

import (
	"cmp"
	"context"
	"slices"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/run"
	"fl/lib/shells"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
)

// This is the one removal routine, and it deletes nothing. It pins the work under refs, records what it is
// about to do, renames the worktree and its git directory into the trash, and drops the branch only if fl
// made it and it has not moved. Cut short at any point, it is rolled back by putBack.

// Removal says how to remove a task.
type Removal struct {
	Force bool
	Swept bool // as in the record
	// Confirm, if set, is asked whether to go on when something is at risk.
	Confirm func(risk string) bool
	// Step is what undo will reverse. A merge passes the one that holds its landing.
	Step *state.Step
	// Landed is the snapshot that a merge has just landed.
	Landed *snapshot.Snapshot
}

// Remove takes a task out of the fleet, recoverably.
func Remove(ctx context.Context, f *fleet.Fleet, t *fleet.Task, how Removal) error {
	if t.Removed {
		return task.Dismiss(ctx, f, t)
	}
	if how.Landed == nil {
		if err := task.CheckUnclaimed(ctx, t); err != nil {
			return err
		}
	}
	if err := guard(ctx, f, t); err != nil {
		return err
	}
	makeRoom(f.Store, &t.Task)
	// The first look comes before the agent is stopped, so that a refusal changes nothing.
	found, asked := takeInventory(ctx, t, how), false
	if found.risk != "" && !how.Force {
		if asked = how.Confirm != nil; !asked {
			return found.refusal(t)
		}
		if how.Force = how.Confirm(found.risk); !how.Force {
			return context.Canceled
		}
	}
	stopped, err := run.Stop(ctx, f, t)
	if err != nil {
		return err
	}
	if shells := shells.Of(f.Store); shells.End(t.ID) || stopped || asked {
		if found = takeInventory(ctx, t, how); found.risk != "" && !how.Force {
			return found.refusal(t)
		}
	}
	tornDown, err := tearDown(ctx, f, t)
	if err != nil && !how.Force {
		return err
	} else if err != nil {
		f.Note("%v", err)
	}
	if tornDown { // what it wrote is pinned as unmerged work, but a task that has been torn down cannot stay
		found = takeInventory(ctx, t, how)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	step := how.Step
	step.Task, step.Removal = t.Task, &state.Removal{Unmerged: found.risk != "", Irreplaceable: found.precious, LandedElsewhere: how.Swept, Tip: found.tip}
	var unique []string
	if s := found.snapshot; s != nil {
		step.Removal.Inspected, step.Removal.Held, step.Removal.Caches = s.Taken, s.Held(), found.caches
		step.Removal.Irreplaceable = found.precious || len(s.HeldWork()) > 0
		unique = s.UniqueIgnored(t.Repo)
	}
	err = task.WithIntent(f.Store, state.Intent{Op: task.OpRemove, Steps: []*state.Step{step}}, func() error {
		return discard(context.WithoutCancel(ctx), f, t, step, found)
	})
	if err == nil && len(unique) > 0 {
		f.Note("ignored files of %s that exist nowhere else stay in the trash for 7 days: %s", t.Ref, fault.List(unique))
	}
	return err
}

// guard refuses what not even --force may remove.
func guard(ctx context.Context, f *fleet.Fleet, t *fleet.Task) error {
	w := t.Worktree
	if w == nil {
		return nil
	}
	if w.Locked() {
		return fault.New(fault.Refused, "the worktree of %s is locked", t.Ref).Hint("git worktree unlock %s", t.Path)
	}
	if protected, err := isTarget(ctx, f, t, w.Branch); err != nil || protected {
		return cmp.Or(err, error(fault.New(fault.Refused, "%s has %s checked out, which work lands on", t.Ref, w.Branch).
			Hint("switch it to another branch first, or merge the tasks that land there")))
	}
	others, err := t.Git.Linked(ctx)
	for _, other := range append(others, t.Git.Primary(ctx)) {
		if other.GitDir != w.GitDir && fsutil.Within(other.Path, w.Path) && !other.Missing() {
			return fault.New(fault.Refused, "%s has another worktree inside it: %s", t.Ref, other.Path).
				Hint("move that out with git worktree move, or remove it first")
		}
	}
	return err
}

// isTarget reports whether work lands on a branch.
func isTarget(ctx context.Context, f *fleet.Fleet, t *fleet.Task, branch string) (bool, error) {
	if branch == "" || branch == t.Target {
		return branch != "", nil
	}
	records, err := f.Store.Load()
	if err != nil {
		return true, err
	}
	refs, err := t.Branches()
	return branch == t.Git.DefaultBranch(ctx, refs) ||
		slices.ContainsFunc(records.Tasks, func(other *state.Task) bool { return other.GitDir == t.GitDir && other.Target == branch }), err
}
