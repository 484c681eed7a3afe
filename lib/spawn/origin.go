package spawn

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/snapshot"
	"fl/lib/state"
)

// origin is where a task starts, and where its work goes back to.
type origin struct {
	base      string // the name by which the user knows the commit
	commit    string
	target    string
	untrusted bool
	sandboxed bool             // the commit holds code that was written in a sandbox
	below     snapshot.Start   // what the commit holds that is not the work of a task which starts there
	stack     []state.Ancestor // the tasks that one which starts here is stacked on
	parentID  string           // the task whose uncommitted work the commit holds, if any
}

// chooseOrigin returns the origin that --base names or, without that, the tip of the target.
func (s *spawning) chooseOrigin(ctx context.Context) (origin, error) {
	inv := s.inventory
	if len(inv.refs.Tips) == 0 {
		return origin{}, fault.New(fault.Failed, "%s has no commits to start from", s.Repo.Root).
			Hint("make one with: git commit --allow-empty -m 'Start'; or work in place with --here")
	}
	if err := s.trackNamedTarget(ctx); err != nil {
		return origin{}, err
	}
	usualTarget, err := s.UsualTarget(ctx, s.Place, inv.refs, inv.tasks)
	if err != nil {
		return origin{}, err
	}
	o := origin{base: usualTarget, commit: inv.tip(usualTarget), target: usualTarget}
	if s.Base != "" {
		o, err = s.resolveBase(ctx, s.Base)
		if err != nil {
			return origin{}, err
		}
		o = o.landingOn(cmp.Or(s.Repo.LocalBranch(ctx, s.config.Overrides[config.Target.Name]), o.target, usualTarget))
	}
	if inv.tip(o.target) == "" {
		return origin{}, fault.New(fault.Failed, "there is no local branch %q to land on", o.target).
			Hint("name one with --target BRANCH").
			Suggest(o.target, inv.branchNames())
	}
	return o, nil
}

// trackNamedTarget sees to it that a target such as origin/main has a local branch.
func (s *spawning) trackNamedTarget(ctx context.Context) error {
	named := s.config.Get(config.Target)
	local, err := s.Repo.EnsureLocalBranch(ctx, named)
	if err != nil {
		return err
	}
	if local == named || s.inventory.tip(local) != "" {
		return nil
	}
	s.inventory.refs.Tips[local], err = s.Repo.Git().Resolve(ctx, git.Heads+local)
	return err
}

// resolveBase returns the commit that --base names, and the target that it implies, if any.
// It tries the batch's earlier tasks, the other tasks, the local branches and then any revision.
func (s *spawning) resolveBase(ctx context.Context, base string) (origin, error) {
	if earlier, planned := s.inventory.planned[base]; planned {
		return earlier, nil
	}
	for _, t := range s.inventory.tasks {
		named := t.Name == base || t.Branch == base
		if named && t.Recorded && t.Worktree != nil {
			return s.originInTask(ctx, base, t)
		}
	}
	branch := strings.TrimPrefix(base, git.Heads)
	if tip := s.inventory.tip(branch); tip != "" { // even if a tag has the same name
		return origin{base: base, commit: tip, target: branch}, nil
	}
	return s.originAtRevision(ctx, base)
}

// originInTask returns the origin that holds all of a task's work, committed or not.
func (s *spawning) originInTask(ctx context.Context, base string, t *fleet.Task) (origin, error) {
	work, err := t.Snapshot(ctx)
	if err != nil {
		return origin{}, err
	}
	o := origin{
		base:      base,
		commit:    work.Commit,
		target:    t.Target,
		untrusted: t.Untrusted,
		sandboxed: t.Sandbox,
		below:     work.Below(),
		stack:     t.UnlandedStack(),
	}
	if work.Commit != work.Head {
		o.parentID = t.ID
	}
	if s.ForkOf != nil { // a fork is another attempt at the same work, and lands without the first
		return o, nil
	}
	return o.stackedOn(t.ID), nil
}

// stackedOn returns the origin for a child of the task whose work the commit is.
func (o origin) stackedOn(parentID string) origin {
	o.below.Loans = append(slices.Clone(o.below.Loans), snapshot.Loan{From: parentID, Commit: o.commit})
	o.stack = append([]state.Ancestor{{ID: parentID}}, o.stack...)
	return o
}

// landingOn returns the origin with its final target. Work that lands elsewhere than its base cannot wait for that to land.
func (o origin) landingOn(target string) origin {
	if target != o.target {
		o.below.Loans = nil
		o.stack = nil
	}
	o.target = target
	return o
}

// stackFrom returns the tasks that the task is stacked on, once the commit that its branch is at is known.
func (s *spawning) stackFrom(o origin) []state.Ancestor {
	if s.startCommit != o.commit { // its branch is older than it
		return nil
	}
	return o.stack
}

// originAtRevision asks git what base means. A remote's branch implies the local branch of the same name as the target.
func (s *spawning) originAtRevision(ctx context.Context, base string) (origin, error) {
	commit, err := git.In(cmp.Or(s.Top, s.Repo.Root)).Resolve(ctx, base)
	if err != nil {
		return origin{}, fmt.Errorf("resolve --base %s: %w", base, err)
	}
	if commit == "" {
		return origin{}, fault.New(fault.Failed, "--base %s is no branch, commit or task", base).
			Hint("see: git branch --all").
			Suggest(base, s.inventory.branchNames())
	}
	o := origin{base: base, commit: commit}
	remote, branch, _ := strings.Cut(base, "/")
	if s.hasRemote(remote) && s.inventory.tip(branch) != "" {
		o.target = branch
	}
	return o, nil
}

func (s *spawning) hasRemote(name string) bool { return s.config.Git["remote."+name+".url"] != "" }

// findWorkStart works out where the task's own work begins, once the commit that its branch is at is known.
func (s *spawning) findWorkStart(ctx context.Context, o origin) snapshot.Start {
	targetTip := s.inventory.tip(o.target)
	mergeBase := targetTip
	if s.startCommit != targetTip {
		mergeBase, _ = s.Repo.Git().Output(ctx, "merge-base", s.startCommit, targetTip) // they may share nothing
	}
	start := o.below
	start.Own = nil
	start.Inherited = append(slices.Clone(start.Inherited), mergeBase)
	if s.startCommit != mergeBase && !slices.Contains(o.below.Inherited, s.startCommit) {
		start.Own = []string{s.startCommit}
	}
	return start
}
