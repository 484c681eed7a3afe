package forecast

import (
	"context"
	"fmt"
	"slices"

	"fl/lib/git"
	"fl/lib/snapshot"
)

// pair is two parties with one target whose areas overlap.
type pair struct {
	Collision
	sides         git.Sides // empty if no merge is needed to tell that they do not conflict
	acrossRewrite string    // the work of B, if its target has been rewritten and both merge cleanly into it
}

func (p *pair) key() string { return p.sides.Ours + p.sides.Theirs }

// checkPairs returns, for each two parties with one target whose areas overlap, the files in which they conflict.
func (f forecaster) checkPairs(ctx context.Context, areas []area) ([]Collision, error) {
	pairs := f.overlappingPairs(areas)
	if err := forEach(pairs, func(p *pair) error { return f.chooseSides(ctx, p) }); err != nil {
		return nil, err
	}
	pairs = slices.DeleteFunc(pairs, func(p *pair) bool { return p.key() == "" })
	f.mergeInBulk(ctx, pairs)
	if err := forEach(pairs, func(p *pair) error { return f.findConflicts(ctx, p) }); err != nil {
		return nil, err
	}
	collisions := make([]Collision, len(pairs))
	for i, p := range pairs {
		collisions[i] = p.Collision
	}
	return collisions, nil
}

func (f forecaster) overlappingPairs(areas []area) []*pair {
	var pairs []*pair
	for i, a := range f.parties {
		for j := i + 1; j < len(f.parties); j++ {
			b := f.parties[j]
			alternatives := a.Group != "" && a.Group == b.Group
			if !alternatives && a.Target == b.Target && areas[i].overlaps(areas[j]) {
				pairs = append(pairs, &pair{Collision: Collision{A: i, B: j}})
			}
		}
	}
	return pairs
}

// chooseSides sets the commits whose merge tells whether a pair conflicts. Each party is first merged into the target,
// so that one party's conflict with the target is not blamed on another that merely started later.
func (f forecaster) chooseSides(ctx context.Context, p *pair) error {
	ours, err := f.mergedIntoTarget(ctx, f.parties[p.A])
	if err != nil {
		return err
	}
	theirs, err := f.mergedIntoTarget(ctx, f.parties[p.B])
	if err != nil {
		return err
	}
	bothClean := len(ours.Conflicts) == 0 && len(theirs.Conflicts) == 0
	if bothClean && !ours.areaUnlike(theirs).overlaps(theirs.areaUnlike(ours)) {
		return nil
	}
	p.sides = git.Sides{Ours: ours.Commit, Theirs: theirs.Commit}
	if len(ours.Conflicts) > 0 && len(theirs.Conflicts) > 0 { // their markers would differ even where their work does not
		p.sides = git.Sides{Ours: ours.Snapshot, Theirs: theirs.Snapshot}
	}
	if bothClean && len(f.parties[p.B].Summary.Inherited) > 0 {
		p.acrossRewrite = theirs.Snapshot
	}
	return nil
}

// mergeInBulk puts the outcomes of plain merges in the cache, many to a process, since starting git takes longer than a merge.
// What it fails at, as on git 2.38, findConflicts then does one by one.
func (f forecaster) mergeInBulk(ctx context.Context, pairs []*pair) {
	const mergesPerProcess = 100
	unknown := slices.DeleteFunc(slices.Clone(pairs), func(p *pair) bool { return p.acrossRewrite != "" || f.cache.wasSaved(p.key()) })
	_ = forEach(slices.Collect(slices.Chunk(unknown, mergesPerProcess)), func(some []*pair) error {
		var merges []git.Sides
		for _, p := range some {
			merges = append(merges, p.sides)
		}
		conflicts, err := f.parties[0].Repo.Git().ConflictsOfEach(ctx, merges)
		for i, files := range conflicts {
			f.cache.put(some[i].key(), outcome{Conflicts: files})
		}
		return err
	})
}

// findConflicts sets the files in which a pair conflicts.
func (f forecaster) findConflicts(ctx context.Context, p *pair) error {
	a, b := f.parties[p.A], f.parties[p.B]
	merged, err := f.cache.get(p.key(), func() (outcome, error) {
		if p.acrossRewrite != "" {
			return mergeAcrossRewrite(ctx, b, p.sides.Ours, p.acrossRewrite)
		}
		return mergeCommits(ctx, b, p.sides.Ours, p.sides.Theirs)
	})
	if err != nil {
		return fmt.Errorf("merge %s with %s: %w", a.Worktree.Path, b.Worktree.Path, err)
	}
	p.Files = a.ownConflicts(b.ownConflicts(merged.Conflicts))
	return nil
}

// forEach does some work for each item, side by side, and returns the first error.
func forEach[T any](items []T, work func(T) error) error {
	workers := newWorkers()
	for _, item := range items {
		workers.Go(func() error { return work(item) })
	}
	return workers.Wait()
}

// areaUnlike returns the outcome's area, less the files that another outcome has changed in just the same way.
func (o outcome) areaUnlike(other outcome) area {
	unlike := make(snapshot.Footprint, 0, len(o.Footprint))
	for _, touch := range o.Footprint {
		result := o.Results[touch]
		if result == "" || result != other.Results[touch] {
			unlike = append(unlike, touch)
		}
	}
	return areaOf(unlike)
}

// mergeAcrossRewrite merges the work of a party whose target has been rewritten into a commit in which another has landed.
// Were both landed, each could descend from the target in its old form and its new, which git would first merge with each other.
func mergeAcrossRewrite(ctx context.Context, p Party, landed, work string) (outcome, error) {
	parents := append([]string{landed}, p.Summary.Inherited...)
	withOldTarget, err := p.Repo.Git().InternalCommit(ctx, "Landed work", landed+"^{tree}", parents...)
	if err != nil {
		return outcome{}, err
	}
	return mergeCommits(ctx, p, withOldTarget, work)
}

// mergeCommits merges two commits of a party's repository.
func mergeCommits(ctx context.Context, p Party, ours, theirs string) (outcome, error) {
	_, conflicts, err := p.Repo.Git().Merge(ctx, ours, theirs)
	return outcome{Conflicts: conflicts}, err
}
