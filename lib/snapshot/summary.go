package snapshot

import (
	"context"
	"fmt"
	"slices"
	"strconv"
)

// Counts sums up a task's work against its merge base.
type Counts struct {
	Files     int  `json:"files"`
	Added     int  `json:"added"`
	Deleted   int  `json:"deleted"`
	Untracked int  `json:"untracked"`
	Ahead     int  `json:"ahead"`
	Behind    int  `json:"behind"`
	Dirty     bool `json:"dirty"`

	Snapshot string   `json:"snapshot"` // the id of all that a merge would bring
	Held     []string `json:"held"`
}

// Summary is what can be known of a task's work without a snapshot.
type Summary struct {
	Counts
	Identity
	Tip         string   // the target's last commit
	TipTree     string   // its tree, if that came up
	MergeBase   string   // of Head and Tip, if that came up
	Inherited   []string // old commits of a rewritten target, on which Head is built
	Stacked     bool     // Head is built on work of another task's that has not landed
	StackKey    string   // stands for the ancestors that it was counted with
	Uncommitted []string // the paths outside which the worktree is as its HEAD
	Footprint   Footprint
	Digest      string // stands for the worktree's state, or is "" if a change could go unnoticed
}

// Summarise counts the work, and writes nothing to the repository. It keeps the summary in the file at cache,
// and runs git again only if the worktree or the target has changed.
func (w Work) Summarise(ctx context.Context, cache string) (*Summary, error) {
	p, err := w.readPositionOnTarget(ctx)
	if err != nil {
		return nil, err
	}
	found := w.lookUp(ctx, cache, p.Head)
	entry, fresh := found.cacheEntry, found.check.Unchanged
	sameTarget := entry.summary.Tip == p.Tip && entry.summary.Target == w.Target
	if fresh && sameTarget && entry.summary.StackKey == w.stackKey() {
		return &entry.summary, nil
	}

	var summary Summary
	read := func(p position, paths []string) (Files, error) {
		scanned, err := w.scan(ctx, p.Head, paths)
		if err != nil {
			return Files{}, err
		}
		defer scanned.close()
		summary, err = w.summarise(ctx, p, scanned)
		return scanned.Files, err
	}
	if fresh {
		if err := w.findDivergence(ctx, &p); err != nil {
			return nil, err
		}
		_, err = read(p, entry.summary.Uncommitted)
	} else {
		entry, err = w.readAndStamp(ctx, p, found, read)
	}
	if err != nil {
		return nil, err
	}
	summary.Digest = entry.stamp.Digest
	entry.summary = summary
	entry.save(cache)
	return &summary, nil
}

// summarise counts the work of a scanned worktree, whose position has its divergence.
func (w Work) summarise(ctx context.Context, p position, scanned *scanner) (Summary, error) {
	if err := w.findLandings(ctx, &p); err != nil {
		return Summary{}, err
	}
	s, err := w.summariseCommits(ctx, p)
	if err != nil {
		return Summary{}, err
	}
	if err := scanned.admitLanded(ctx, p.lastLanded); err != nil {
		return Summary{}, err
	}
	s.Dirty = scanned.Dirty
	s.Untracked = len(scanned.Untracked)
	s.Held = scanned.Held()
	s.Uncommitted = scanned.pathsToRescan()

	changes, err := w.changesOnDisk(ctx, scanned, s.Base, s.Uncommitted)
	if err != nil {
		return Summary{}, err
	}
	s.Files = len(changes)
	for _, change := range changes {
		s.Added += change.Added
		s.Deleted += change.Deleted
	}
	s.Footprint = FootprintOf(changes)

	if s.Dirty {
		s.Tree, err = scanned.hashWorkTree(ctx)
	} else {
		s.Tree, err = w.treeAt(ctx, p, p.Head)
	}
	if err != nil {
		return Summary{}, err
	}
	s.Snapshot = s.ID()
	return s, nil
}

// summariseCommits returns the part of a summary that history alone decides.
func (w Work) summariseCommits(ctx context.Context, p position) (s Summary, err error) {
	s = Summary{
		Counts:    Counts{Behind: p.divergence.behind},
		Identity:  Identity{Head: p.Head, Base: p.Tip, Target: w.Target},
		Tip:       p.Tip,
		TipTree:   p.divergence.trees[p.Tip],
		MergeBase: p.divergence.mergeBase,
		Inherited: p.withoutReplaced(p.inherited),
		Stacked:   len(p.withoutReplaced(p.borrowed)) > 0,
		StackKey:  w.stackKey(),
	}
	s.Ahead, err = w.countNewCommits(ctx, p)
	if err != nil {
		return Summary{}, err
	}
	if s.Behind > 0 || len(p.landed) > 0 {
		s.Base, err = w.base(ctx, p)
	}
	return s, err
}

// countNewCommits returns the number of the task's commits that have not landed.
func (w Work) countNewCommits(ctx context.Context, p position) (int, error) {
	ahead := len(p.divergence.ahead)
	if ahead == 0 || len(p.landed)+len(p.replaced) == 0 {
		return ahead, nil
	}
	count, err := w.Repo.Git().Output(ctx, append([]string{"rev-list", "--count"}, p.newCommits()...)...)
	if err != nil {
		return 0, fmt.Errorf("count the new commits: %w", err)
	}
	return strconv.Atoi(count)
}

// changesOnDisk returns how a scanned worktree differs from base, by its commits and its uncommitted paths together.
func (w Work) changesOnDisk(ctx context.Context, scanned *scanner, base string, uncommitted []string) ([]Change, error) {
	var committed []Change
	if base != scanned.head {
		var err error
		committed, err = w.ChangesBetween(ctx, base, scanned.head)
		if err != nil {
			return nil, err
		}
	}
	if !scanned.Dirty {
		return committed, nil
	}
	paths := slices.Clone(uncommitted)
	for _, touch := range FootprintOf(committed) {
		paths = append(paths, touch.Path())
	}
	return scanned.changesSince(ctx, base, namedOrEverything(paths))
}
