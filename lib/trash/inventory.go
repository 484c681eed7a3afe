package trash

import (
	"context"
	"slices"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/snapshot"
	"fl/lib/state"
)

// inventory is what a removal would take away.
type inventory struct {
	snapshot      *snapshot.Snapshot // nil if git cannot take one
	reflog        []string           // the commits that the worktree's HEAD has lately been at
	tip           string             // of the task's branch
	risk          string             // why it is not safe to remove unasked, or ""
	onlyHeld      bool               // the risk is to files that are held back
	irreplaceable bool               // refs cannot hold all of the work
	caches        []string           // folders that a tool can fill again
	movable       bool               // the directory is there, and is the task's
}

// takeInventory finds out what removing a task would take away. Landed is the snapshot that has just been merged, or nil.
// A failure to find out is itself a risk.
func takeInventory(ctx context.Context, t *fleet.Task, landed *snapshot.Snapshot) inventory {
	var found inventory
	if t.Here || !fsutil.Exists(t.GitDir) {
		return found
	}
	refs, err := t.Git.Refs(ctx)
	if err != nil {
		found.markUnreadable(err)
		return found
	}
	work := snapshot.Work{Repo: t.Git, Refs: refs, Worktree: t.Worktree, ID: t.ID, Target: t.Target, Stack: t.Ancestors()}
	found.tip = refs.Tips[t.Branch]

	// With no branch checked out, the task's branch may have commits that HEAD does not speak for.
	offBranch := t.Worktree == nil || t.Worktree.Branch == ""
	if offBranch && found.tip != "" && work.BranchUnmerged(ctx, t.Branch) {
		found.risk = "has commits that are not in " + t.Target
	}
	if t.Worktree != nil {
		found.addWorktree(ctx, work, landed)
	}
	return found
}

func (found *inventory) markUnreadable(err error) {
	found.risk = "cannot be read: " + err.Error()
	found.irreplaceable = true
}

// addWorktree adds what is in the task's worktree, and the gravest risk to it.
func (found *inventory) addWorktree(ctx context.Context, work snapshot.Work, landed *snapshot.Snapshot) {
	w := work.Worktree
	found.movable = w.Verify() == nil // any other folder there may be one that the user has made since
	s, err := work.SnapshotAfter(ctx, landed)
	if err != nil {
		found.markUnreadable(err)
		return
	}
	found.snapshot = s
	ignoredRepos, caches, searchErr := snapshot.SearchIgnored(w.Path, append(s.Held(), s.Ignored...))
	found.caches = s.WithoutWork(ctx, caches)
	unsavedSubmodules := s.SaveSubmodules(ctx)
	nestedRepos := slices.Concat(s.Nested, ignoredRepos, unsavedSubmodules)
	reflog, leftDetached := s.Visited(ctx)
	found.reflog = reflog

	switch {
	case searchErr != nil:
		found.markUnreadable(searchErr)
	case len(nestedRepos) > 0:
		found.risk = "holds other repositories, with work that may be nowhere else: " + fault.List(nestedRepos)
		found.irreplaceable = true
	case w.Operation() != "":
		found.risk = "is in the middle of a " + w.Operation()
	case leftDetached:
		found.risk = "has commits that were left behind on a detached HEAD"
	case s.StagedOnly(ctx):
		found.risk = "has staged changes that its files do not show"
	case landed != nil:
		if landed.Tree != s.Tree || landed.Head != s.Head {
			found.risk = "has changed since it was merged"
		}
	case s.Unmerged(ctx):
		found.risk = "has work that is not in " + work.Target
	case len(s.HeldWork()) > 0:
		found.risk = "has files that are held back, and so are not in " + work.Target + ": " + fault.List(s.HeldWork())
		found.onlyHeld = true
	}
}

// record returns what the records keep of the inventory.
func (found *inventory) record() *state.Removal {
	removal := &state.Removal{Unmerged: found.risk != "", Irreplaceable: found.irreplaceable, Tip: found.tip}
	s := found.snapshot
	if s == nil {
		return removal
	}
	removal.Inspected = s.Taken
	removal.Held = s.Held()
	removal.Caches = found.caches
	if len(s.HeldWork()) > 0 {
		removal.Irreplaceable = true
	}
	return removal
}
