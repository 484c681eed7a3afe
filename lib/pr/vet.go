package pr

import (
	"cmp"
	"context"
	"fmt"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/land"
	"fl/lib/snapshot"
)

func (o *opening) vetTask(ctx context.Context) error {
	t := o.t
	operation := t.Worktree.Operation()
	pushesToTarget := o.pr.Branch == o.route.branch && !o.fromFork()
	switch {
	case operation != "" || len(o.s.Unresolved) > 0:
		return fault.New(fault.Refused, "%s is in the middle of a %s", t.Ref, cmp.Or(operation, "merge")).Hint("finish or abort it in %s", t.Path)
	case o.pr.Branch == "":
		return fault.New(fault.Failed, "pull request %d is from a fork", o.pr.Number).Hint("push to the fork with git")
	case pushesToTarget || t.Branch == t.Target:
		return fault.New(fault.Refused, "%s is on its own target, %s", t.Ref, t.Target).Hint("switch it to another branch first")
	case o.s.StagedOnly(ctx):
		return fault.New(fault.Refused, "%s has staged changes that its files lack, which a commit of its work would lose", t.Ref).
			Hint("commit or unstage them in %s", t.Path)
	}
	return o.vetExpected(ctx)
}

// vetExpected refuses work other than what the user has read. A push after which gh failed has changed the work's id
// by its commit, so the id from before that commit counts too.
func (o *opening) vetExpected(ctx context.Context) error {
	refusal := o.Expected.Check(ctx, o.t, o.s)
	onlyOpens := o.pr.Number == 0 && o.pr.Pushed == o.s.Head && !o.s.Dirty
	if refusal == nil || !onlyOpens {
		return refusal
	}
	parent, err := o.t.Git.Git().Resolve(ctx, o.s.Head+"^")
	if err != nil {
		return fmt.Errorf("find what %s was at before its push: %w", o.t.Ref, err)
	}
	uncommitted := *o.s
	uncommitted.Head = parent
	return o.Expected.Check(ctx, o.t, &uncommitted)
}

// vetMerged refuses to propose again what a merged pull request has brought.
func (o *opening) vetMerged(ctx context.Context) error {
	t := o.t
	if !o.pr.IsMerged() {
		return nil
	}
	if !o.s.Unmerged(ctx) {
		return fault.New(fault.Failed, "pull request %d has been merged, and %s has nothing new", o.pr.Number, t.Ref).
			Hint("fl rm %s", t.Ref).Offer(fault.Remove, t.ID)
	}
	if !o.contains(ctx, o.s.Head, o.pr.MergeCommit) {
		return fault.New(fault.Refused, "pull request %d has been merged, and another from %s would repeat it", o.pr.Number, t.Ref).
			Hint("bring it up to date first: fl sync %s", t.Ref)
	}
	return nil
}

// contains reports whether a commit is in the history of tip. Either may be "", and doubt means that it is not.
func (o *opening) contains(ctx context.Context, tip, commit string) bool {
	if tip == "" || commit == "" {
		return false
	}
	has, err := o.t.Git.Git().Contains(ctx, tip, commit)
	return err == nil && has
}

// vetContent refuses to publish nothing, conflict markers, or the loss of what was pushed before.
func (o *opening) vetContent(ctx context.Context) error {
	t, s := o.t, o.s
	merged, err := s.Merge(ctx)
	if err != nil {
		return err
	}
	if merged.Empty {
		return fault.New(fault.Failed, "%s has nothing that %s lacks", t.Ref, t.Target).Hint("fl diff %s", t.Ref).
			Offer(fault.ShowDiff, t.ID)
	}
	base, err := s.Base(ctx)
	if err != nil {
		return err
	}
	own := snapshot.Diff{Work: s.Work, From: base, To: s.Tree}
	marked, err := own.Markers(ctx)
	if err != nil {
		return err
	}
	if len(marked) > 0 {
		return fault.New(fault.Conflict, "%s has conflict markers in %s", t.Ref, fault.List(marked)).Hint("remove them first")
	}
	dropped, err := s.Dropped(ctx, snapshot.ToPullRequest, s.Pushed)
	if err != nil {
		return fmt.Errorf("compare %s with what it has pushed: %w", t.Ref, err)
	}
	changes, err := own.Changes(ctx)
	if err != nil {
		return err
	}
	if o.Alone {
		if err := land.CheckIncluded(t, s, append(snapshot.Paths(changes), dropped...)); err != nil {
			return err
		}
	}
	return land.RefuseDropped(t, s, dropped, "pr", "its pull request")
}

// vetBorrowed refuses to pass off a parent's work as the task's, which happens unless the parent's pushed branch has it.
func (o *opening) vetBorrowed(ctx context.Context, parent *fleet.Task, pushed string) error {
	base, err := o.s.Base(ctx)
	if err != nil {
		return err
	}
	if !o.s.IsStacked() || o.contains(ctx, pushed, base) {
		return nil
	}
	unpublished, err := o.t.Git.Git().Output(ctx, "rev-list", "--max-count=1", "--no-merges", base, "--not", "--remotes")
	if err != nil || unpublished == "" {
		return err
	}
	return fault.New(fault.Refused, "%s is built on work of %s that is not pushed in that form", o.t.Ref, parent.Name).
		Hint("fl pr %s; fl sync %[2]s; fl pr %[2]s", parent.Name, o.t.Ref)
}

// vetHistory refuses to publish commits of the target's: those that are not yet pushed, and those that it has since given up.
func (o *opening) vetHistory(ctx context.Context) error {
	t, s, g := o.t, o.s, o.t.Git.Git()
	theirs, err := lastFetched(ctx, t.Git, o.route.base.name, o.route.branch)
	if err != nil {
		return err
	}
	ours, err := lastFetched(ctx, t.Git, o.pr.Remote, o.pr.Branch)
	if err != nil {
		return err
	}
	for _, old := range s.Inherited() {
		if !o.contains(ctx, theirs, old) && !o.contains(ctx, ours, old) {
			return fault.New(fault.Refused, "%s is built on commits that %s no longer has, and would publish them", t.Ref, t.Target).
				Hint("bring it up to date first: fl sync %s", t.Ref)
		}
	}
	if theirs == "" {
		return nil
	}
	shared, err := g.Output(ctx, "merge-base", s.Head, s.Tip)
	if err != nil {
		return fmt.Errorf("find where %s left %s: %w", t.Ref, t.Target, err)
	}
	unpushed, err := g.Output(ctx, "rev-list", "--max-count=1", shared, "--not", "--remotes")
	if err != nil {
		return fmt.Errorf("find the unpushed commits of %s: %w", t.Target, err)
	}
	if unpushed != "" {
		return fault.New(fault.Refused, "%s is built on commits of %s that are not pushed, and would publish them", t.Ref, t.Target).
			Hint("git push %s %s", o.route.head.name, t.Target)
	}
	return nil
}
