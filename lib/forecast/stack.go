package forecast

import (
	"slices"

	"fl/lib/snapshot"
)

// A stacked party is merged together with what it has from its parents, since it lands after them.
// Only the conflicts in files that it has changed itself are its own.

// withLoans adds to each party's Lent all that other parties have taken from it, which it may since have amended.
func withLoans(parties []Party) []Party {
	parties = slices.Clone(parties)
	for _, child := range parties {
		if !child.Summary.Stacked {
			continue
		}
		start := snapshot.StartOf(child.Worktree)
		for i, parent := range parties {
			parties[i].Lent = slices.Concat(parent.Lent, start.LoansFrom(parent.ID))
		}
	}
	return parties
}

// ownConflicts returns the conflicting files, less those that a stacked party only has from its parents.
func (p Party) ownConflicts(files []string) []string {
	if !p.Summary.Stacked {
		return files
	}
	own := areaOf(p.Summary.Footprint)
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return !own.overlaps(areaOf(snapshot.FootprintOf([]snapshot.Change{{Status: "A", Path: file}})))
	})
}
