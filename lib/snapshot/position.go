package snapshot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"fl/lib/fault"
	"fl/lib/git"
)

// position is where work stands in history. See landings.go and inherited.go for why Head and Tip do not say it all.
type position struct {
	Head string // the worktree's real HEAD
	Tip  string // the target's last commit, or "" if there is no such branch

	divergence divergence // set by findDivergence

	// These are set by findLandings.
	landed     []string // snapshots of any task that the target has gained since Head left it, and all that is inherited or borrowed
	lastLanded string   // the last of this task's snapshots among those
	inherited  []string // old commits of a rewritten target, on which Head is built
	borrowed   []string // commits of unlanded tasks that it is stacked on, on which Head is built
	replaced   []string // see replaced.go. These are not among landed
}

// divergence is what one walk of the commits between a head and a tip shows. It saves asking git each question apart.
type divergence struct {
	head, tip string
	ahead     []string          // the commits that only the head has
	behind    int               // the number of commits that only the tip has
	mergeBase string            // set if the walk met just one
	trees     map[string]string // of the head and the tip, if the walk met them
}

// readPosition returns a position with only Head and Tip set.
func (w Work) readPosition(ctx context.Context) (position, error) {
	head, err := w.Worktree.Head(ctx, w.Refs)
	if err != nil {
		return position{}, fmt.Errorf("read the HEAD of %s: %w", w.Worktree.Path, err)
	}
	if head == "" {
		return position{}, fault.New(fault.Failed, "%s has no commits", w.Worktree.Path).Hint("commit something there first")
	}
	return position{Head: head, Tip: w.Refs.Tips[w.Target]}, nil
}

// readPositionOnTarget is readPosition for what has no meaning without a target.
func (w Work) readPositionOnTarget(ctx context.Context) (position, error) {
	p, err := w.readPosition(ctx)
	if err != nil {
		return position{}, err
	}
	if p.Tip == "" {
		return position{}, w.errNoTarget()
	}
	return p, nil
}

// completePosition fills in the divergence, unless that is known, and the landings.
func (w Work) completePosition(ctx context.Context, p *position) error {
	if p.Tip != "" && !p.knowsDivergence() {
		if err := w.findDivergence(ctx, p); err != nil {
			return err
		}
	}
	return w.findLandings(ctx, p)
}

func (p position) knowsDivergence() bool {
	return p.divergence.head == p.Head && p.divergence.tip == p.Tip
}

// findDivergence fills in p.divergence.
func (w Work) findDivergence(ctx context.Context, p *position) error {
	d := divergence{head: p.Head, tip: p.Tip, trees: map[string]string{}}
	if p.Head == p.Tip {
		p.divergence = d
		return nil
	}
	lines, err := w.Repo.Git().Lines(ctx,
		"rev-list", "--left-right", "--boundary", "--no-commit-header", "--format=%m %H %T", p.Head+"..."+p.Tip, "--")
	if err != nil {
		return fmt.Errorf("compare the commits with those of %s: %w", w.Target, err)
	}
	var boundary []string
	for _, line := range lines {
		fields := strings.Fields(line)
		side, commit, tree := fields[0], fields[1], fields[2]
		switch side {
		case "<":
			d.ahead = append(d.ahead, commit)
		case ">":
			d.behind++
		default:
			boundary = append(boundary, commit)
		}
		if commit == p.Head || commit == p.Tip {
			d.trees[commit] = tree
		}
	}
	if len(boundary) == 1 {
		d.mergeBase = boundary[0]
	}
	p.divergence = d
	return nil
}

// treeAt is TreeOf, but runs no git if the position knows the commit's tree.
func (w Work) treeAt(ctx context.Context, p position, commit string) (string, error) {
	if tree := p.divergence.trees[commit]; tree != "" {
		return tree, nil
	}
	return w.TreeOf(ctx, commit)
}

// notOwn returns the commits below Head that are neither the target's nor the task's work.
func (p position) notOwn() []string { return slices.Concat(p.inherited, p.borrowed) }

// newCommits returns the arguments for git rev-list that select the commits which have not landed.
func (p position) newCommits() []string {
	return slices.Concat([]string{p.Head, "--not", p.Tip}, p.landed, p.replaced)
}

// base returns the commit from which the work differs by just what is new in it.
func (w Work) base(ctx context.Context, p position) (string, error) {
	switch {
	case p.Tip == "":
		return "", w.errNoTarget()
	case p.lastLanded != "":
		return p.lastLanded, nil
	case p.Head == p.Tip:
		return p.Tip, nil
	case len(p.landed) == 0 && p.knowsDivergence() && p.divergence.mergeBase != "":
		return p.divergence.mergeBase, nil
	}
	bases, err := w.Repo.Git().Lines(ctx, append([]string{"merge-base", "--all", p.Head, p.Tip}, p.landed...)...)
	if git.Exited(err, 1) {
		return "", fault.New(fault.Failed, "%s shares no history with %s", w.Worktree.Path, w.Target).
			Hint("if the clone is shallow: git fetch --unshallow")
	}
	if err != nil {
		return "", fmt.Errorf("find the merge base with %s: %w", w.Target, err)
	}
	if len(bases) == 1 || len(p.notOwn()) == 0 {
		return bases[0], nil
	}
	base, err := w.mergeBases(ctx, bases)
	if err != nil {
		return "", fmt.Errorf("merge the old and new forms of %s: %w", w.Target, err)
	}
	return base, nil
}

// mergeBases merges the bases of a task that has merged its rewritten target, and so has the target in both forms.
// The same bases always give the same commit, since that commit is a part of the work's Identity.
func (w Work) mergeBases(ctx context.Context, bases []string) (string, error) {
	g := w.Repo.Git()
	merged := bases[0]
	date, err := g.Output(ctx, "rev-list", "--max-count=1", "--no-commit-header", "--format=%cI", merged)
	if err != nil {
		return "", err
	}
	dated := g.Env("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date)
	for _, base := range bases[1:] {
		tree, _, err := g.Merge(ctx, merged, base)
		if err != nil {
			return "", err
		}
		merged, err = dated.InternalCommit(ctx, "Both forms of the target", tree, merged, base)
		if err != nil {
			return "", err
		}
	}
	return merged, nil
}
