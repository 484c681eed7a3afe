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
