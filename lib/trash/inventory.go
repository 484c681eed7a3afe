package trash

import (
	"context"
	"slices"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/snapshot"
)

// inventory is what a removal would take away.
type inventory struct {
	snapshot *snapshot.Snapshot // nil if git cannot take one
	visited  []string           // commits that its reflog holds
	tip      string             // of the task's branch
	risk     string             // why it is not safe to remove unasked, or ""
	onlyHeld bool               // the risk is to files that are held back
	precious bool               // refs cannot hold all of it
	caches   []string           // folders that a tool can fill again
	movable  bool               // the directory is there, and is the task's
}

func takeInventory(ctx context.Context, t *fleet.Task, how Removal) (found inventory) {
	if t.Here || !fsutil.Exists(t.GitDir) {
		return found
	}
	refs, err := t.Git.Refs(ctx)
	if err != nil {
		return inventory{risk: "cannot be read: " + err.Error(), precious: true}
	}
	work := snapshot.Work{Repo: t.Git, Refs: refs, Worktree: t.Worktree, ID: t.ID, Target: t.Target}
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
	nested, caches, err := snapshot.SearchIgnored(w.Path, append(s.Held(), s.Ignored...))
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

func (found inventory) refusal(t *fleet.Task) error {
	merge := "fl merge"
	if found.onlyHeld {
		merge += " --include PATH"
	}
	return fault.New(fault.Refused, "%s %s", t.Ref, found.risk).
		Hint("land it with: %[2]s %[1]s; or remove it all the same, undoably, with: fl rm --force %[1]s", t.Ref, merge)
}
