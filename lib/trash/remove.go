// Package trash removes tasks, and restores, compacts and expires what it has removed.
//
// A removal deletes nothing. It pins the work under refs, records what it is about to do, renames the worktree and its
// git directory into the trash, and drops the branch only if fl made it and it has not moved. Cut short at any point,
// it is rolled back by putBack.
package trash

import (
	"context"

	"fl/lib/diag"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/run"
	"fl/lib/shells"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
)

// Removal says how to remove a task.
type Removal struct {
	// Force removes the task even if work is at risk.
	Force bool
	// Confirm, if set, is asked whether to go on when work is at risk.
	Confirm func(risk string) bool
	// Step is what undo will reverse. A merge passes the step that holds its landing.
	Step *state.Step
	// Landed is the snapshot that a merge has just landed.
	Landed *snapshot.Snapshot

	landedElsewhere bool // the work reached its target by another route than fl merge
}

// remover is one removal under way.
type remover struct {
	Removal
	f     *fleet.Fleet
	t     *fleet.Task
	found inventory // taken again whenever the files may have changed
}

// Remove takes a task out of the fleet, recoverably.
func Remove(ctx context.Context, f *fleet.Fleet, t *fleet.Task, how Removal) error {
	if t.Removed {
		return task.Dismiss(ctx, f, t)
	}
	if how.Landed == nil { // otherwise the claim is the caller's own
		if err := task.CheckUnclaimed(ctx, t); err != nil {
			return err
		}
	}
	if err := checkRemovable(ctx, f, t); err != nil {
		diag.Tracef("rm %s: refused, even with force: %v", t.Ref, err)
		return err
	}
	makeRoom(f.Store, &t.Task)

	r := &remover{Removal: how, f: f, t: t}
	r.inspect(ctx) // before the agent is stopped, so that a refusal changes nothing
	asked, err := r.confirmRisk()
	if err != nil {
		return err
	}
	stopped, err := r.stopProcesses(ctx)
	if err != nil {
		return err
	}
	if stopped || asked {
		r.inspect(ctx)
		if r.isBlocked() {
			return r.refusal()
		}
	}
	if err := r.tearDown(ctx); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return r.finish(context.WithoutCancel(ctx))
}

// inspect takes the inventory of the task as it is now.
func (r *remover) inspect(ctx context.Context) {
	r.found = takeInventory(ctx, r.t, r.Landed)
}

// isBlocked reports whether work is at risk that the user has not agreed to remove.
func (r *remover) isBlocked() bool { return r.found.risk != "" && !r.Force }

func (r *remover) refusal() error {
	diag.Tracef("rm %s: refused, since it %s", r.t.Ref, r.found.risk)
	merge := "fl merge"
	if r.found.onlyHeld {
		merge += " --include PATH"
	}
	return fault.New(fault.Refused, "%s %s", r.t.Ref, r.found.risk).
		Hint("land it with: "+merge+" %[1]s; or remove it all the same, undoably, with: fl rm --force %[1]s", r.t.Ref)
}

// confirmRisk returns an error if work is at risk, unless the user agrees to remove it. It reports whether it asked.
func (r *remover) confirmRisk() (asked bool, err error) {
	if !r.isBlocked() {
		return false, nil
	}
	if r.Confirm == nil {
		return false, r.refusal()
	}
	if !r.Confirm(r.found.risk) {
		return true, context.Canceled
	}
	r.Force = true
	return true, nil
}

// stopProcesses ends the task's agent and shells, and reports whether any was running.
func (r *remover) stopProcesses(ctx context.Context) (bool, error) {
	stoppedAgent, err := run.Stop(ctx, r.f, r.t)
	if err != nil {
		return false, err
	}
	endedShells := shells.Of(r.f.Store).End(r.t.ID)
	return stoppedAgent || endedShells, nil
}

// tearDown runs the teardown setting. With Force, its failure is only noted.
func (r *remover) tearDown(ctx context.Context) error {
	ran, err := runTeardown(ctx, r.f, r.t)
	if err != nil {
		if !r.Force {
			return err
		}
		r.f.Note("%v", err)
	}
	if ran {
		r.inspect(ctx) // what it wrote is pinned as unmerged work, but a task that has been torn down cannot stay
	}
	return nil
}

// finish is the part of a removal that changes the repository and the records.
func (r *remover) finish(ctx context.Context) error {
	r.Step.Task = r.t.Task
	r.Step.Removal = r.found.record()
	r.Step.Removal.LandedElsewhere = r.landedElsewhere
	var unique []string
	if s := r.found.snapshot; s != nil {
		unique = s.UniqueIgnored(r.t.Repo)
	}
	diag.Tracef("rm %s: step %s, risk %q, irreplaceable %t", r.t.Ref, r.Step.ID, r.found.risk, r.Step.Removal.Irreplaceable)

	intent := state.Intent{Op: task.OpRemove, Steps: []*state.Step{r.Step}}
	if err := task.WithIntent(r.f.Store, intent, func() error { return r.discard(ctx) }); err != nil {
		return err
	}
	if len(unique) > 0 {
		r.f.Note("ignored files of %s that exist nowhere else stay in the trash for 7 days: %s", r.t.Ref, fault.List(unique))
	}
	return nil
}
