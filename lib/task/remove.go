package task

import (
	"cmp"
	"context"
	"slices"
	"time"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/review"
	"fl/lib/small"
	"fl/lib/state"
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
	Landed *review.Snapshot
}

// NewStep begins the record of what a command does to a task.
func NewStep(command string, t *fleet.Task) *state.Step {
	return &state.Step{ID: state.NewID(), Command: command, Time: time.Now(), Task: t.Task}
}

// inventory is what a removal would take away.
type inventory struct {
	snapshot *review.Snapshot // nil if git cannot take one
	visited  []string         // commits that its reflog holds
	tip      string           // of the task's branch
	risk     string           // why it is not safe to remove unasked, or ""
	onlyHeld bool             // the risk is to files that are held back
	precious bool             // refs cannot hold all of it
	caches   []string         // folders that a tool can fill again
	movable  bool             // the directory is there, and is the task's
}

// Remove takes a task out of the fleet, recoverably.
func Remove(ctx context.Context, f *fleet.Fleet, t *fleet.Task, how Removal) error {
	if t.Removed {
		return dismiss(ctx, f, t)
	}
	if how.Landed == nil {
		if err := checkUnclaimed(ctx, t); err != nil {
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
	stopped, err := Stop(ctx, f, t)
	if err != nil {
		return err
	}
	if shells := ShellsOf(f.Store); shells.End(t.ID) || stopped || asked {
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
	step.Task, step.Removal = t.Task, &state.Removal{Unmerged: found.risk != "", Precious: found.precious, Swept: how.Swept, Tip: found.tip}
	var unique []string
	if s := found.snapshot; s != nil {
		step.Removal.Looked, step.Removal.Held, step.Removal.Caches = s.Taken, s.Held(), found.caches
		step.Removal.Precious = found.precious || len(s.HeldWork()) > 0
		unique = s.UniqueIgnored(t.Repo)
	}
	err = intending(f.Store, state.Intent{Op: opRemove, Steps: []*state.Step{step}}, func() error {
		return discard(context.WithoutCancel(ctx), f, t, step, found)
	})
	if err == nil && len(unique) > 0 {
		f.Note("ignored files of %s that exist nowhere else stay in the trash for 7 days: %s", t.Ref, fault.List(unique))
	}
	return err
}

func (found inventory) refusal(t *fleet.Task) error {
	merge := "fl merge"
	if found.onlyHeld {
		merge += " --include PATH"
	}
	return fault.New(fault.Refused, "%s %s", t.Ref, found.risk).
		Hint("land it with: %[2]s %[1]s; or remove it all the same, undoably, with: fl rm --force %[1]s", t.Ref, merge)
}

// dismiss stops showing a task that was merged and removed.
func dismiss(ctx context.Context, f *fleet.Fleet, t *fleet.Task) error {
	return f.Store.Update(ctx, func(records *state.Records) error {
		for _, step := range records.Steps {
			if step.Task.ID == t.ID {
				step.Task.Merged = time.Time{}
			}
		}
		return nil
	})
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
		if other.GitDir != w.GitDir && small.Within(other.Path, w.Path) && !other.Missing() {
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

func takeInventory(ctx context.Context, t *fleet.Task, how Removal) (found inventory) {
	if t.Here || !small.Exists(t.GitDir) {
		return found
	}
	refs, err := t.Git.Refs(ctx)
	if err != nil {
		return inventory{risk: "cannot be read: " + err.Error(), precious: true}
	}
	work := review.Work{Repo: t.Git, Refs: refs, Worktree: t.Worktree, ID: t.ID, Target: t.Target}
	if found.tip = refs.Tips[t.Branch]; t.Worktree == nil || t.Worktree.Branch == "" {
		// The branch has commits of its own, which HEAD does not speak for.
		if found.tip != "" && work.BranchUnmerged(ctx, t.Branch) {
			found.risk = "has commits that are not in " + t.Target
		}
		if t.Worktree == nil {
			return found
		}
	}
	w := t.Worktree
	found.movable = w.Verify() == nil // any other folder there may be one that the user has made since
	if found.snapshot, err = work.SnapshotAfter(ctx, how.Landed); err != nil {
		found.snapshot, found.risk, found.precious = nil, "cannot be read: "+err.Error(), true
		return found
	}
	s := found.snapshot
	nested, caches, err := review.SearchIgnored(w.Path, append(s.Held(), s.Ignored...))
	found.caches = s.WithoutWork(ctx, caches)
	nested = slices.Concat(s.Nested, nested, s.SaveSubmodules(ctx))
	var stranded bool
	found.visited, stranded = s.Visited(ctx)
	switch landed := how.Landed; {
	case err != nil:
		found.risk, found.precious = "cannot be read: "+err.Error(), true
	case len(nested) > 0:
		found.risk, found.precious = "holds other repositories, with work that may be nowhere else: "+fault.List(nested), true
	case w.Operation() != "":
		found.risk = "is in the middle of a " + w.Operation()
	case stranded:
		found.risk = "has commits that were left behind on a detached HEAD"
	case s.StagedOnly(ctx):
		found.risk = "has staged changes that its files do not show"
	case landed != nil && (landed.Tree != s.Tree || landed.Head != s.Head):
		found.risk = "has changed since it was merged"
	case landed == nil && s.Unmerged(ctx):
		found.risk = "has work that is not in " + t.Target
	case landed == nil && len(s.HeldWork()) > 0:
		found.onlyHeld = true
		found.risk = "has files that are held back, and so are not in " + t.Target + ": " + fault.List(s.HeldWork())
	}
	return found
}
