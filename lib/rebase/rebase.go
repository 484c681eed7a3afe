// Package rebase works out what a worktree's commits, index and files become on a new base.
// It only writes objects: no ref, index or file changes, and no hook runs.
package rebase

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"fl/lib/fault"
	"fl/lib/git"
)

// Span says which commits are a task's own, and where they are to go.
type Span struct {
	Onto  string   // the new base
	Name  string   // what the user calls it, as in "main"
	Bases []string // the old bases. What neither they nor Onto have in their history is the task's own

	// Replaced are still older bases, which are in the history and no longer in the files.
	Replaced []string

	// Landed is the one of Bases that is the task's own last landed snapshot, if any. It may hold uncommitted work.
	Landed string

	// Fork, which is optional and only saves time, is the merge base of the branch and Onto. It is for a span with no old bases.
	Fork string
}

// Joined returns Onto or, if there are old bases, a commit like it that descends from them too.
// A merge with that commit brings only the task's own work.
func (s Span) Joined(ctx context.Context, g git.Git) (string, error) {
	if len(s.Bases) == 0 {
		return s.Onto, nil
	}
	return g.InternalCommit(ctx, "Target with what has landed", s.Onto+"^{tree}", append([]string{s.Onto}, s.Bases...)...)
}

// Method is how commits get to their new base.
type Method string

// The methods.
const (
	Current Method = "current" // they are already there
	Rebased Method = "rebased"
	Merged  Method = "merged"
)

// Job is the move of one branch.
type Job struct {
	Span
	Repo   *git.Repo
	Head   string
	Branch string // names the commits in the message of a merge

	// Resolved, if it is set, is a tree in which someone has resolved the conflicts. A file that conflicts is taken from it.
	Resolved string

	unCommitted []git.Difference // what Landed has beyond the commits that it shares with Head
}

// Outcome is what a branch becomes.
type Outcome struct {
	Method  Method
	Head    string
	Commits int // the task's own that were made again
	Dropped int // those that the new base already has

	Published bool // it is a merge because a remote has some of the commits
}

// Conflict is the error for work that does not merge. Its text is the list of the files.
type Conflict struct{ Files []string }

func (c *Conflict) Error() string { return fault.List(c.Files) }

func isConflict(err error) bool { return errors.As(err, new(*Conflict)) }

// Commits moves the branch's commits. It rebases them, unless a remote has some of them, or they merge only as a whole.
func (j *Job) Commits(ctx context.Context) (Outcome, error) {
	history, err := j.readHistory(ctx)
	if err != nil {
		return Outcome{}, fmt.Errorf("list the commits of %s: %w", j.Branch, err)
	}
	if history.isCurrent() {
		return Outcome{Method: Current, Head: j.Head}, nil
	}
	if err := j.readLanded(ctx); err != nil {
		return Outcome{}, fmt.Errorf("read what %s has landed: %w", j.Branch, err)
	}
	outcome, err := j.move(ctx, history)
	conflict, hasConflict := errors.AsType[*Conflict](err)
	if !hasConflict {
		return outcome, err
	}
	return j.moveDespite(ctx, history, conflict)
}

// move is the first try, which resolves nothing.
func (j *Job) move(ctx context.Context, h history) (Outcome, error) {
	if h.published {
		return j.merge(ctx, h, "")
	}
	return j.replay(ctx, h)
}

// moveDespite tries again without the first commits, if the new base has those as a squash, and last of all merges.
func (j *Job) moveDespite(ctx context.Context, h history, conflict *Conflict) (Outcome, error) {
	squashed, err := j.countSquashed(ctx, h, conflict.Files)
	if err != nil {
		return Outcome{}, fmt.Errorf("look for the commits of %s in %s: %w", j.Branch, j.Name, err)
	}
	if squashed > 0 {
		j.Bases = append(slices.Clone(j.Bases), h.own[squashed-1].id)
		h.own = h.own[squashed:]
		outcome, err := j.move(ctx, h)
		if !isConflict(err) {
			outcome.Dropped += squashed
			return outcome, err
		}
	}
	return j.merge(ctx, h, j.Resolved)
}

// merge makes a merge commit. Files that conflict are taken from the tree resolved, if there is one.
func (j *Job) merge(ctx context.Context, h history, resolved string) (Outcome, error) {
	tree, err := j.mergeWhole(ctx, j.Head, resolved)
	if err != nil {
		return Outcome{}, err
	}
	merge := commit{tree: tree, parents: []string{j.Head, j.Onto}, message: MergeSubject(j.Name, j.Branch) + "\n"}
	head, err := j.write(ctx, merge)
	return Outcome{Method: Merged, Head: head, Published: h.published}, err
}

// mergeWhole returns the tree of the new base with all of the task's own work up to a commit.
func (j *Job) mergeWhole(ctx context.Context, last, resolved string) (string, error) {
	g := j.Repo.Git()
	onto, err := j.Joined(ctx, g)
	if err != nil {
		return "", err
	}
	if j.Landed != "" {
		tree, err := j.withLanded(ctx, last)
		if err != nil {
			return "", err
		}
		last, err = g.InternalCommit(ctx, "Committed work", tree+"^{tree}", last, j.Landed)
		if err != nil {
			return "", err
		}
	}
	return mergeCommits(ctx, g, onto, last, resolved)
}

// replay makes each of the task's commits again. Merges are left out, so it is a conflict if one of them changed anything.
func (j *Job) replay(ctx context.Context, h history) (Outcome, error) {
	outcome := Outcome{Method: Rebased, Head: j.Onto}
	tree := h.ontoTree
	hasMerges := false
	for i, c := range h.own {
		if len(c.parents) != 1 {
			hasMerges = true
			continue
		}
		picked, err := j.pick(ctx, c, commit{id: outcome.Head, tree: tree}, i == 0)
		if conflict, ok := errors.AsType[*Conflict](err); ok && j.hasPatch(ctx, c.parents[0], c.id, conflict.Files) {
			picked, err = tree, nil
		}
		if err != nil {
			return Outcome{}, err
		}
		if picked == tree && c.tree != h.trees[c.parents[0]] { // a commit that was made empty is kept
			outcome.Dropped++
			continue
		}
		tree = picked
		outcome.Head, err = j.copyOnto(ctx, c, tree, outcome.Head)
		if err != nil {
			return Outcome{}, err
		}
		outcome.Commits++
	}
	if hasMerges {
		return outcome, j.checkNothingLost(ctx, tree)
	}
	return outcome, nil
}

// Copy makes a commit that has one parent again on top of another, even if it then changes nothing. The error may be a Conflict.
func (j *Job) Copy(ctx context.Context, id, onto string) (string, error) {
	commits, err := readCommits(ctx, j.Repo.Git(), []string{id, onto})
	if err != nil {
		return "", err
	}
	tree, err := j.cherryPick(ctx, commits[0], commits[1].tree)
	if err != nil {
		return "", err
	}
	return j.copyOnto(ctx, commits[0], tree, onto)
}

// copyOnto returns a commit like c with another tree and parent.
func (j *Job) copyOnto(ctx context.Context, c commit, tree, parent string) (string, error) {
	if c.tree == tree && c.parents[0] == parent {
		return c.id, nil
	}
	c.tree = tree
	c.parents = []string{parent}
	return j.write(ctx, c)
}

// pick returns the tree of the commit onto with the changes of c.
func (j *Job) pick(ctx context.Context, c, onto commit, isFirst bool) (string, error) {
	if j.Landed != "" {
		return j.pickAfterLanding(ctx, c, onto.id, isFirst)
	}
	if isFirst && len(j.Bases)+len(j.Replaced) == 0 { // its parent is in the history of the new base
		return mergeCommits(ctx, j.Repo.Git(), onto.id, c.id, "")
	}
	return j.cherryPick(ctx, c, onto.tree)
}

// cherryPick is pick for any commit with one parent, wherever that parent is.
func (j *Job) cherryPick(ctx context.Context, c commit, ontoTree string) (string, error) {
	ours, err := j.Repo.InternalCommitOf(ctx, "Base so far", ontoTree, c.parents[0])
	if err != nil {
		return "", err
	}
	return mergeCommits(ctx, j.Repo.Git(), ours, c.id, "")
}

// checkNothingLost returns a conflict unless a tree is what a merge of the whole branch would give.
func (j *Job) checkNothingLost(ctx context.Context, tree string) error {
	whole, err := j.mergeWhole(ctx, j.Head, "")
	if err != nil || whole == tree {
		return err
	}
	differences, err := j.Repo.Git().Differences(ctx, tree, whole)
	if err != nil {
		return err
	}
	conflict := &Conflict{}
	for _, d := range differences {
		conflict.Files = append(conflict.Files, d.New.Path)
	}
	return conflict
}
