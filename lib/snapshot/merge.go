package snapshot

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
)

// Merged is a snapshot merged into its target, in memory.
type Merged struct {
	Tree      string
	Conflicts []string // if there are any, Tree holds markers and must never land
	Empty     bool     // the target has it all
}

// Base returns the commit from which the snapshot differs by just what is new in it.
func (s *Snapshot) Base(ctx context.Context) (string, error) { return s.base(ctx, s.position) }

// Merge merges the snapshot into the target. A stacked one brings its parents' work too, without which it would not build.
func (s *Snapshot) Merge(ctx context.Context) (Merged, error) {
	if s.IsStacked() {
		return s.withBorrowed().Merge(ctx)
	}
	base, err := s.Base(ctx)
	if err != nil {
		return Merged{}, err
	}
	var tipTree string
	var reading errgroup.Group
	reading.Go(func() (err error) {
		tipTree, err = s.treeAt(ctx, s.position, s.Tip)
		return err
	})
	tree, conflicts, mergeErr := s.mergeFrom(ctx, base)
	if err := reading.Wait(); err != nil {
		return Merged{}, err
	}
	if mergeErr != nil {
		return Merged{}, mergeErr
	}
	return Merged{Tree: tree, Conflicts: conflicts, Empty: tree == tipTree && len(conflicts) == 0}, nil
}

// mergeFrom merges the snapshot, whose Base is given, into the target.
func (s *Snapshot) mergeFrom(ctx context.Context, base string) (tree string, conflicts []string, err error) {
	if base == s.Tip {
		return s.Tree, nil, nil
	}
	target, err := s.TargetAsMerged(ctx)
	if err != nil {
		return "", nil, err
	}
	tree, conflicts, err = s.Repo.Git().Merge(ctx, target, s.Commit)
	if err != nil {
		return "", nil, fmt.Errorf("merge with %s: %w", s.Target, err)
	}
	return tree, conflicts, nil
}

// TargetAsMerged returns the target's tip or, if squashes bear on this task, a commit like it that descends from their snapshots.
func (s *Snapshot) TargetAsMerged(ctx context.Context) (string, error) {
	if len(s.landed) == 0 {
		return s.Tip, nil
	}
	parents := append([]string{s.Tip}, s.landed...)
	commit, err := s.Repo.Git().InternalCommit(ctx, "Target with what has landed", s.Tip+"^{tree}", parents...)
	if err != nil {
		return "", fmt.Errorf("join %s with what has landed on it: %w", s.Target, err)
	}
	return commit, nil
}

// AsLanded returns a commit that stands for the target as it would be with the snapshot landed as tree.
func (s *Snapshot) AsLanded(ctx context.Context, tree string, lent []string) (string, error) {
	return s.commitWithLent(ctx, tree, []string{s.Tip, s.Commit}, lent)
}

// commitWithLent makes a commit of tree with those parents, and with each of the lent snapshots that git still has.
func (s *Snapshot) commitWithLent(ctx context.Context, tree string, parents, lent []string) (string, error) {
	g := s.Repo.Git()
	if len(lent) > 0 {
		present, err := g.Lines(ctx, append([]string{"rev-list", "--no-walk", "--ignore-missing"}, lent...)...)
		if err != nil {
			return "", fmt.Errorf("find the snapshots that other tasks started from: %w", err)
		}
		parents = append(parents, present...)
	}
	commit, err := g.InternalCommit(ctx, "Landed work", tree, parents...)
	if err != nil {
		return "", fmt.Errorf("commit the work as landed: %w", err)
	}
	return commit, nil
}

// Reverted reports whether the target has since taken back work of this task's that it once gained.
func (s *Snapshot) Reverted(ctx context.Context) bool {
	m, err := s.withoutLandings(s.Tip).Merge(ctx)
	return err == nil && !m.Empty && len(m.Conflicts) == 0
}

// withoutLandings returns a copy of the snapshot for a target that is at tip, and on which fl has landed nothing.
func (s *Snapshot) withoutLandings(tip string) *Snapshot {
	other := *s
	other.Tip = tip
	other.landed = s.withoutReplaced(s.inherited)
	other.lastLanded = ""
	return &other
}
