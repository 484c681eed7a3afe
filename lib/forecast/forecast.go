// Package forecast says which tasks will conflict, with their target or with each other.
//
// Most pairs are ruled out by their paths alone (area.go). Git merges the rest in memory (merge.go, pairs.go),
// and the outcomes are kept for the next run (cache.go).
package forecast

import (
	"context"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"fl/lib/snapshot"
)

// Party is a task in a forecast.
type Party struct {
	snapshot.Work
	Summary *snapshot.Summary
	Lent    []string // its earlier snapshots from which other tasks started
	Group   string   // attempts at one prompt are alternatives, so they do not conflict with each other
}

// Collision is a conflict between two parties, by index, or between A and its target, when B is -1.
type Collision struct {
	A, B  int
	Files []string
}

// Run finds who among the tasks of one repository will conflict, by real merges in memory.
// It takes snapshots only of those whose paths overlap, and keeps what git has said in cacheFile.
func Run(ctx context.Context, parties []Party, cacheFile string) ([]Collision, error) {
	old, _ := os.ReadFile(cacheFile) // without it this run is only slower
	f := forecaster{parties: withLoans(parties), cache: newOutcomeCache(old)}
	collisions, err := f.run(ctx)
	if err != nil && len(f.cache.saved) > 0 { // git gc may have taken a commit that the cache names
		f.cache = newOutcomeCache(nil)
		collisions, err = f.run(ctx)
	}
	if err != nil {
		return nil, err
	}
	_ = f.cache.save(cacheFile, old) // without it the next run is only slower
	return collisions, nil
}

// forecaster is one forecast.
type forecaster struct {
	parties []Party
	cache   *outcomeCache
}

func (f forecaster) run(ctx context.Context) ([]Collision, error) {
	withTargets, areas, err := f.checkTargets(ctx)
	if err != nil {
		return nil, err
	}
	inPairs, err := f.checkPairs(ctx, areas)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Concat(withTargets, inPairs), func(c Collision) bool { return len(c.Files) == 0 }), nil
}

// checkTargets returns, for each party, the files in which it conflicts with its target, and the area that it changes there.
func (f forecaster) checkTargets(ctx context.Context) ([]Collision, []area, error) {
	collisions := make([]Collision, len(f.parties))
	areas := make([]area, len(f.parties))
	workers := newWorkers()
	for i, p := range f.parties {
		collisions[i] = Collision{A: i, B: -1}
		workers.Go(func() (err error) {
			collisions[i].Files, areas[i], err = f.conflictsWithTarget(ctx, p)
			return err
		})
	}
	err := workers.Wait()
	return collisions, areas, err
}

func newWorkers() *errgroup.Group {
	var workers errgroup.Group
	workers.SetLimit(runtime.NumCPU() + 1)
	return &workers
}
