package forecast

import (
	"context"
	"fmt"

	"fl/lib/snapshot"
)

// conflictsWithTarget returns the files in which a party conflicts with its target, and the area that it changes there.
func (f forecaster) conflictsWithTarget(ctx context.Context, p Party) ([]string, area, error) {
	own := areaOf(p.Summary.Footprint)
	gained, err := f.targetFootprint(ctx, p)
	if err != nil {
		return nil, area{}, err
	}
	if !own.overlaps(areaOf(gained)) {
		return nil, own, nil
	}
	merged, err := f.mergedIntoTarget(ctx, p)
	if err != nil {
		return nil, area{}, err
	}
	return p.ownConflicts(merged.Conflicts), areaOf(merged.Footprint), nil // the target may have renamed the party's files
}

// targetFootprint returns what the target has changed since a party's base.
func (f forecaster) targetFootprint(ctx context.Context, p Party) (snapshot.Footprint, error) {
	base, tip := p.Summary.Base, p.Summary.Tip
	if base == tip {
		return nil, nil
	}
	gained, err := f.cache.get(base+".."+tip, func() (outcome, error) {
		changes, err := p.ChangesBetween(ctx, base, tip)
		return outcome{Footprint: snapshot.FootprintOf(changes)}, err
	})
	return gained.Footprint, err
}

// mergedIntoTarget is mergeIntoTarget, through the cache.
func (f forecaster) mergedIntoTarget(ctx context.Context, p Party) (outcome, error) {
	worktreeState := p.Summary.Digest
	if worktreeState == "" {
		worktreeState = unsavedPrefix
	}
	key := fmt.Sprint(worktreeState, p.ID, p.Summary.Tip, p.Summary.StackKey, p.Lent)
	return f.cache.get(key, func() (outcome, error) { return mergeIntoTarget(ctx, p) })
}

// mergeIntoTarget takes a snapshot of a party, and merges that into its target.
func mergeIntoTarget(ctx context.Context, p Party) (outcome, error) {
	s, err := p.SnapshotFrom(ctx, p.Summary)
	if err != nil {
		return outcome{}, err
	}
	merged, err := s.Merge(ctx)
	if err != nil {
		return outcome{}, err
	}
	changes, err := p.ChangesBetween(ctx, s.Tip, merged.Tree)
	if err != nil {
		return outcome{}, err
	}
	commit, err := s.AsLanded(ctx, merged.Tree, p.Lent)
	if err != nil {
		return outcome{}, err
	}
	results := map[snapshot.Touch]string{}
	for _, c := range changes {
		if c.Status == "A" || c.Status == "M" {
			results[snapshot.Touch(c.Status+c.Path)] = c.Result
		}
	}
	return outcome{
		Commit:    commit,
		Snapshot:  s.Commit,
		Conflicts: merged.Conflicts,
		Footprint: snapshot.FootprintOf(changes),
		Results:   results,
	}, nil
}

// conflictsBetween returns the files in which two parties conflict. Each is first merged into the target,
// so that one party's conflict with the target is not blamed on another that merely started later.
func (f forecaster) conflictsBetween(ctx context.Context, a, b Party) ([]string, error) {
	ours, err := f.mergedIntoTarget(ctx, a)
	if err != nil {
		return nil, err
	}
	theirs, err := f.mergedIntoTarget(ctx, b)
	if err != nil {
		return nil, err
	}
	bothClean := len(ours.Conflicts) == 0 && len(theirs.Conflicts) == 0
	if bothClean && !ours.areaUnlike(theirs).overlaps(theirs.areaUnlike(ours)) {
		return nil, nil
	}
	if len(ours.Conflicts) > 0 && len(theirs.Conflicts) > 0 { // their markers would differ even where their work does not
		ours.Commit = ours.Snapshot
		theirs.Commit = theirs.Snapshot
	}
	merged, err := f.cache.get(ours.Commit+theirs.Commit, func() (outcome, error) {
		if bothClean && len(b.Summary.Inherited) > 0 {
			return mergeAcrossRewrite(ctx, b, ours.Commit, theirs.Snapshot)
		}
		return mergeCommits(ctx, b, ours.Commit, theirs.Commit)
	})
	if err != nil {
		return nil, fmt.Errorf("merge %s with %s: %w", a.Worktree.Path, b.Worktree.Path, err)
	}
	return a.ownConflicts(b.ownConflicts(merged.Conflicts)), nil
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
