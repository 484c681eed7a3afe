package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"fl/lib/fault"
	"fl/lib/git"
	"fl/lib/hold"
	"fl/lib/snapshot"
	"fl/lib/state"
)

// Stage is how far a task's work has come.
type Stage string

// The stages.
const (
	Queued      Stage = "queued"
	Active      Stage = "active"
	Verifying   Stage = "verifying"
	Ready       Stage = "ready"
	Merging     Stage = "merging"
	MergeFailed Stage = "failed"
	Merged      Stage = "merged"
	Missing     Stage = "missing"
)

// Stages lists the stages, those that need the user first.
var Stages = []Stage{MergeFailed, Ready, Merging, Verifying, Active, Queued, Missing, Merged}

// MergedFor is how long a task is shown as merged.
const MergedFor = 15 * time.Minute

// Task is a task as it is now. Its record's path and branch are brought up to date from git.
type Task struct {
	state.Task
	Ref      string // the shortest name that finds it from here
	Status   state.Status
	Claim    state.Purpose
	Review   *Review  // nil until counted, and when git cannot tell
	Rivals   []string // what it would conflict with; only Watch sets it
	Recorded bool     // false for a worktree that fl has had no dealings with
	Removed  bool     // it is only listed for a while after a merge, and after that only FindEver finds it

	Git      *git.Repo     // nil outside git
	Worktree *git.Worktree // nil if it has none, or git has forgotten it
	Assigned string        // the branch that it was given, which its worktree may have left
	Holder   hold.Client
	Parent   *Task // the nearest task that it is stacked on, until that lands or is removed. Its Status may not have been read

	ancestors []snapshot.Ancestor
	missing   bool
	alias     string // as in Fleet
	repo      *repository
}

// Stage returns how far the work has come.
func (t *Task) Stage() Stage {
	changed := t.Review != nil && t.Review.Files > 0
	switch s := t.Status.State; {
	case t.IsQueued():
		return Queued
	case t.Here:
		return Active
	case t.Claim == state.ToMerge:
		return Merging
	case t.Removed && t.Merged.IsZero():
		return Missing
	case t.Removed:
		return Merged
	case t.missing && t.Claim == "":
		return Missing
	case t.IsVerifying():
		return Verifying
	case t.MergeError() != "":
		return MergeFailed
	case changed && t.hasFinished() && t.Checked() != state.NotPassed:
		return Ready
	case !changed && !s.Busy() && t.showsAsMerged():
		return Merged
	}
	return Active
}

// showsAsMerged reports whether the task has merged lately. Nobody may have seen a pull request merge, so that does not lapse.
func (t *Task) showsAsMerged() bool {
	return time.Since(t.Merged) < MergedFor || t.PR.IsMerged()
}

// hasFinished reports whether the agent is at rest after a turn that is known to have run to its end.
func (t *Task) hasFinished() bool {
	s := t.Status
	return !s.State.Busy() && s.State != state.Failed && s.Subagents == 0 && s.LastTurn.Finished()
}

// MergeError returns why the task's verification is stuck, or else why the last merge failed,
// unless that was for a check which no longer stands against the task.
func (t *Task) MergeError() string {
	if stuck := t.Stuck(); stuck != nil {
		return stuck.Error()
	}
	if t.ErrorOfCheck && t.Review != nil && t.Checked() != state.NotPassed {
		return ""
	}
	return t.Error
}

// IsQueued reports whether the task's agent is yet to be let start.
func (t *Task) IsQueued() bool {
	return t.Queue != nil && !t.Removed && t.Status.Process.PID == 0 && !t.Status.Prompted
}

// Title returns the agent's own description of the task or, until it has one, the start of the prompt.
func (t *Task) Title() string { return cmp.Or(t.Status.Conversation.Title, t.Summary) }

// Work returns the task's work, against the branches as they are now.
func (t *Task) Work(ctx context.Context) (snapshot.Work, error) {
	return t.workAgainst(func() (git.Refs, error) { return t.Git.Refs(ctx) })
}

// Show returns what a merge would bring, against the branches as they were when the task was read.
func (t *Task) Show(ctx context.Context, seen bool) (snapshot.Shown, error) {
	work, err := t.workAgainst(func() (git.Refs, error) {
		t.repo.trunk() // reads the settings beside them
		return t.Branches()
	})
	if err != nil {
		return snapshot.Shown{}, err
	}
	return work.Show(ctx, t.Holder.Store.CacheFile(t.ID), seen)
}

func (t *Task) workAgainst(branches func() (git.Refs, error)) (snapshot.Work, error) {
	switch {
	case t.Here:
		return snapshot.Work{}, NoWorkOfItsOwn(t.Ref, t.Path)
	case t.Removed && t.Merged.IsZero():
		return snapshot.Work{}, fault.New(fault.Failed, "%s has been removed, and fl did not merge it", t.Ref).
			Hint("bring it back with: fl undo %s", t.Ref)
	case t.Removed:
		return snapshot.Work{}, fault.New(fault.Failed, "%s has been merged and removed", t.Ref).Hint("bring it back with: fl undo %s", t.Ref)
	case t.Worktree == nil:
		return snapshot.Work{}, t.Gone()
	}
	refs, err := branches()
	return t.work(refs), err
}

// NoWorkOfItsOwn returns the error for reviewing or landing a task that shares the user's checkout.
func NoWorkOfItsOwn(ref, path string) error {
	return fault.New(fault.Failed, "%s was started with --here, so it has no work of its own", ref).Hint("use git in %s", path)
}

func (t *Task) work(refs git.Refs) snapshot.Work {
	return snapshot.Work{Repo: t.Git, Refs: refs, Worktree: t.Worktree, ID: t.ID, Target: t.Target, Stack: t.ancestors}
}

// Snapshot returns the task's whole work.
func (t *Task) Snapshot(ctx context.Context) (*snapshot.Snapshot, error) {
	work, err := t.Work(ctx)
	if err != nil {
		return nil, err
	}
	return work.Snapshot(ctx)
}

// Log returns the task's commits, and the files that it has not committed.
func (t *Task) Log(ctx context.Context) (snapshot.Log, error) {
	work, err := t.Work(ctx)
	if err != nil {
		return snapshot.Log{}, err
	}
	return work.Log(ctx)
}

// Compare returns the diff from the task's snapshot to another task's.
func (t *Task) Compare(ctx context.Context, ours *snapshot.Snapshot, other *Task) (snapshot.Diff, error) {
	theirs, err := other.Snapshot(ctx)
	if err != nil {
		return snapshot.Diff{}, err
	} else if other.GitDir != t.GitDir {
		return snapshot.Diff{}, fault.New(fault.Usage, "%s and %s are in different repositories", t.Ref, other.Ref).Hint("name two of one")
	}
	return ours.Compare(ctx, theirs), nil
}

// Gone returns the error for a task whose directory is gone.
func (t *Task) Gone() error {
	return fault.New(fault.Failed, "the directory of %s is gone: %s", t.Ref, t.Path).
		Hint("if it was moved, run git worktree repair in it; otherwise: fl rm %s", t.Ref).Offer(fault.Remove, t.ID)
}

// CheckPresent returns an error unless an agent can be started in the task's directory.
func (t *Task) CheckPresent() error {
	if t.Removed {
		_, err := t.Work(context.Background())
		return err
	}
	if t.missing {
		return t.Gone()
	}
	if t.Worktree != nil {
		return t.Worktree.Verify()
	}
	return nil
}

// Sort puts the most urgent first.
func Sort(tasks []*Task) { slices.SortFunc(tasks, byUrgency) }

func byUrgency(a, b *Task) int {
	return cmp.Or(
		cmp.Compare(urgency(a.Status.State, a.Stage(), a.Archived), urgency(b.Status.State, b.Stage(), b.Archived)),
		a.Created.Compare(b.Created),
		cmp.Compare(a.Ref, b.Ref))
}

// Branches returns the repository's branches as they were when the task was read.
func (t *Task) Branches() (git.Refs, error) { return t.repo.refs() }

// OnOwnBranch reports whether Branch is the one that the task was given, under whatever name it now has.
func (t *Task) OnOwnBranch(ctx context.Context) bool {
	if t.Branch == t.Assigned {
		return true
	}
	return strings.Contains(strings.Join(t.Git.Git().Reflog(ctx, git.Heads+t.Branch, "%gs"), "\n"), "renamed "+git.Heads+t.Assigned+" to ")
}

// CheckOwnBranch returns an error unless the task's worktree has the task's own branch checked out. No other may be moved for it.
func (t *Task) CheckOwnBranch(ctx context.Context) error {
	on := t.Worktree.Branch
	if on == "" && t.Assigned == "" || on != "" && on != t.Target && t.OnOwnBranch(ctx) {
		return nil
	}
	return fault.New(fault.Refused, "%s is not on its own branch, %s, but on %s", t.Ref, t.Assigned, cmp.Or(on, "a detached HEAD")).
		Hint("git -C %s switch %s", t.Path, t.Assigned)
}
