// Package snapshot says what a task's work is: as a snapshot, as counts, as a diff, and merged with its target.
// It never changes a worktree, an index or a branch.
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"fl/lib/fault"
	"fl/lib/git"
	"fl/lib/lookup"
)

// Work is one task's worktree and the branch that it is to land on.
type Work struct {
	Repo     *git.Repo
	Refs     git.Refs
	Worktree *git.Worktree
	ID       string
	Target   string
	Include  []string // the paths that snapshots take in although they are held back
	Pushed   string   // for a pull request, what it has so far: held files that are in it stay there

	light bool // its snapshots serve only for a forecast
}

// position is where work stands in history.
//
// A squash leaves git no trace of what it took, so a second merge would start from the fork point, and
// bring back files that the task has since deleted. Each landing therefore leaves a ref, named for the snapshot
// and pointing at the commit that it became. While the target holds that commit, merges treat the snapshot as
// one more parent of the target. A crash needs no cleaning up, since until the target moves the ref does not count.
//
// A squash that has been undone is treated as such a parent too, for the tasks that started from it meanwhile.
// To them the target has reverted it, so they do not bring it back. The same goes for all that a task has inherited.
type position struct {
	Head      string   // the worktree's real HEAD
	Tip       string   // the target's
	landed    []string // snapshots that the target has gained since Head left it, of any task; and all that is inherited
	own       string   // the last of this task's snapshots among them
	inherited []string // old commits of a rewritten target, on which Head is built
	gap       gap
}

// gap is what one walk of the commits between a head and a tip has shown. It spares git the questions that it answers.
type gap struct {
	head, tip string
	ours      []string // the commits that only the head has
	behind    int
	fork      string            // their merge base, if that was plain to see
	trees     map[string]string // by commit
}

// measure fills in the gap, and returns the head's tree if that came up.
func (w Work) measure(ctx context.Context, p *position) (headTree string, err error) {
	g := gap{head: p.Head, tip: p.Tip, trees: map[string]string{}}
	var lines, boundary []string
	if p.Head != p.Tip {
		lines, err = w.Repo.Git().Lines(ctx, "rev-list", "--left-right", "--boundary", "--no-commit-header", "--format=%m %H %T", p.Head+"..."+p.Tip, "--")
	}
	for _, line := range lines {
		fields := strings.Fields(line)
		switch fields[0] {
		case "<":
			g.ours = append(g.ours, fields[1])
		case ">":
			g.behind++
		default:
			boundary = append(boundary, fields[1])
		}
		if fields[1] == p.Head || fields[1] == p.Tip {
			g.trees[fields[1]] = fields[2]
		}
	}
	if len(boundary) == 1 {
		g.fork = boundary[0]
	}
	if err == nil {
		p.gap = g
	}
	return g.trees[p.Head], err
}

// treeAt is TreeOf for a commit that the gap may know.
func (w Work) treeAt(ctx context.Context, p position, commit string) (string, error) {
	if tree := p.gap.trees[commit]; tree != "" {
		return tree, nil
	}
	return w.TreeOf(ctx, commit)
}

// RecordLanding notes that the snapshot is to become a commit. Lent are earlier snapshots from which other tasks
// started. They land with it, so that those tasks later bring only their own work. It returns the commit that stands for them all.
func (s *Snapshot) RecordLanding(ctx context.Context, commit string, lent []string) (landed string, err error) {
	g, landed := s.Repo.Git(), s.Commit
	if len(lent) > 0 {
		if landed, err = s.joined(ctx, s.Tree, []string{s.Commit}, lent); err != nil {
			return "", err
		}
	}
	name := fmt.Sprintf("%s/%d-%s", s.ID, time.Now().UnixNano(), landed)
	return landed, g.UpdateRefs(ctx, "fl: merge", "update "+git.Landed+name+" "+commit, "update "+LandedPins+name+" "+landed)
}

// LandedAt returns the time in the name of a ref that RecordLanding made.
func LandedAt(ref string) time.Time {
	digits, _, _ := strings.Cut(path.Base(ref), "-")
	nanoseconds, _ := strconv.ParseInt(digits, 10, 64)
	return time.Unix(0, nanoseconds)
}

// LandedPins keeps landed snapshots from git gc. Its refs have the same names as those under git.Landed.
const LandedPins = "refs/fl/snapshots/"

func (w Work) ends(ctx context.Context) (p position, err error) {
	p.Tip = w.Refs.Tips[w.Target]
	if p.Head, err = w.Worktree.Head(ctx, w.Refs); err == nil && p.Head == "" {
		err = fault.New(fault.Failed, "%s has no commits", w.Worktree.Path).Hint("commit something there first")
	}
	return p, err
}

// bothEnds is ends for what has no meaning without a target.
func (w Work) bothEnds(ctx context.Context) (p position, err error) {
	if p, err = w.ends(ctx); err == nil && p.Tip == "" {
		err = w.noTarget()
	}
	return p, err
}

// RecordUndo notes that a squash has been taken back out of its target.
func RecordUndo(ctx context.Context, repo *git.Repo, commit string) error {
	refs, err := repo.Refs(ctx)
	var commands []string
	for _, ref := range refs.Landings {
		if name, landed := strings.CutPrefix(ref[0], git.Landed); landed && ref[1] == commit {
			if commands = append(commands, "delete "+ref[0]); snapshotOf(name) != commit { // the task's own commit is still its work
				commands = append(commands, "update "+git.Undone+name+" "+commit)
			}
		}
	}
	return errors.Join(err, repo.Git().UpdateRefs(ctx, "fl: undo", commands...))
}

func snapshotOf(ref string) string { return ref[strings.LastIndexByte(ref, '-')+1:] }

func (w Work) findLandings(ctx context.Context, p *position) error {
	if p.Tip == "" || p.Tip == p.Head {
		return nil
	}
	inherited, err := w.findInherited(ctx, *p)
	if err != nil {
		return err
	}
	p.inherited = append(p.inherited, inherited...)
	p.landed = slices.Clone(p.inherited)
	// between returns the refs under prefix whose commits one side has and the other lacks.
	between := func(prefix, has, lacks string) ([]string, error) {
		if !slices.ContainsFunc(w.Refs.Landings, func(ref [2]string) bool { return strings.HasPrefix(ref[0], prefix) }) {
			return nil, nil
		}
		return w.Repo.Git().Lines(ctx, "for-each-ref", "--format=%(refname)", "--merged", has, "--no-merged", lacks, prefix)
	}
	gained, err := between(git.Landed, p.Tip, p.Head)
	undone, undoneErr := between(git.Undone, p.Head, p.Tip)
	var last [2]string
	for _, ref := range w.Refs.Landings {
		own := strings.Contains(ref[0], "/"+w.ID+"/")
		switch {
		case slices.Contains(undone, ref[0]) && !own:
			p.landed = append(p.landed, ref[1])
		case slices.Contains(gained, ref[0]):
			if p.landed = append(p.landed, snapshotOf(ref[0])); own {
				p.own, last = snapshotOf(ref[0]), [2]string{}
			}
		case own && strings.HasPrefix(ref[0], git.Landed):
			last = ref
		}
	}
	if last[0] != "" && w.rewritten(ctx, last[1], *p) {
		p.own = snapshotOf(last[0])
		p.landed = append(p.landed, p.own)
	}
	if p.own != "" { // if HEAD has since gone back to before commits of the target's, measuring from it would revert those
		shared, _ := w.Repo.Git().Output(ctx, "merge-base", p.own, p.Tip)
		if has, _ := w.Repo.Git().Contains(ctx, p.Head, shared); !has {
			p.own = ""
		}
	}
	return errors.Join(err, undoneErr)
}

// rewritten reports whether the target has gained a squash in another form, as after a rebase or an amend. That is a commit
// with the same author date, which holds all of its changes, or else some of them under the same parent or subject.
func (w Work) rewritten(ctx context.Context, squash string, p position) bool {
	g := w.Repo.Git()
	type commit struct{ date, id, tree, parents, subject string }
	list := func(revisions ...string) (commits []commit) {
		lines, _ := g.Lines(ctx, append([]string{"rev-list", "--no-commit-header", "--format=%at%x00%H%x00%T%x00%P%x00%s"}, revisions...)...)
		for _, line := range lines {
			fields := strings.Split(line, "\x00")
			commits = append(commits, commit{fields[0], fields[1], fields[2], fields[3], fields[4]})
		}
		return commits
	}
	original := lookup.First(list("--no-walk", squash), func(commit) bool { return true })
	hasLanded := slices.Contains(w.Repo.FormerTips(ctx, w.Target), squash) // a merge that was refused leaves a ref too
	return slices.ContainsFunc(list(p.Tip, "^"+squash, "^"+p.Head), func(c commit) bool {
		if c.date != original.date {
			return false
		}
		if tree, conflicts, err := g.Merge(ctx, c.id, squash); err == nil && len(conflicts) == 0 && tree == c.tree {
			return true
		}
		isAnotherLanding := slices.ContainsFunc(w.Refs.Landings, func(ref [2]string) bool { return ref[1] == c.id })
		isKin := c.parents == original.parents || c.subject == original.subject
		return hasLanded && isKin && !isAnotherLanding && w.shareFiles(ctx, c.id, squash)
	})
}

// shareFiles reports whether two commits change any file in common.
func (w Work) shareFiles(ctx context.Context, a, b string) bool {
	filesOf := func(commit string) []string {
		files, _ := w.Repo.Git().Records(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-commit-id", commit) // with none, they share none
		return files
	}
	inFirst := lookup.Set(filesOf(a))
	return slices.ContainsFunc(filesOf(b), func(file string) bool { return inFirst[file] })
}

func (w Work) noTarget() error {
	return fault.New(fault.Failed, "the target branch %q does not exist", w.Target).Hint("land it on another with: fl merge --target BRANCH")
}

// base returns the commit from which the work differs by just what is new in it.
func (w Work) base(ctx context.Context, p position) (string, error) {
	switch {
	case p.Tip == "":
		return "", w.noTarget()
	case p.own != "":
		return p.own, nil
	case p.Head == p.Tip:
		return p.Tip, nil
	case len(p.landed) == 0 && p.gap.fork != "" && p.gap.head == p.Head && p.gap.tip == p.Tip:
		return p.gap.fork, nil
	}
	bases, err := w.Repo.Git().Lines(ctx, append([]string{"merge-base", "--all", p.Head, p.Tip}, p.landed...)...)
	switch {
	case git.Exited(err, 1):
		return "", fault.New(fault.Failed, "%s shares no history with %s", w.Worktree.Path, w.Target).
			Hint("if the clone is shallow: git fetch --unshallow")
	case err != nil:
		return "", err
	case len(bases) > 1 && len(p.inherited) > 0:
		return w.joinBases(ctx, bases)
	}
	return bases[0], nil
}

// joinBases merges the bases of a task that has merged its rewritten target, and so has that in both forms.
// The same bases always give the same commit, since it is a part of the work's identity.
func (w Work) joinBases(ctx context.Context, bases []string) (string, error) {
	g, joined := w.Repo.Git(), bases[0]
	date, err := g.Output(ctx, "rev-list", "--max-count=1", "--no-commit-header", "--format=%cI", joined)
	if err != nil {
		return "", err
	}
	for _, base := range bases[1:] {
		tree, _, err := g.Merge(ctx, joined, base)
		if err != nil {
			return "", err
		}
		joined, err = g.Env("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date).InternalCommit(ctx, "Both forms of the target", tree, joined, base)
		if err != nil {
			return "", err
		}
	}
	return joined, nil
}

// newCommits returns the arguments for git log that select the commits which have not landed.
func (p position) newCommits() []string {
	return append([]string{p.Head, "--not", p.Tip}, p.landed...)
}
