// Package forecast says which tasks will conflict, with their target or with each other.
package forecast

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"fl/lib/fsutil"
	"fl/lib/snapshot"
)

// Party is a task in a forecast.
type Party struct {
	snapshot.Work
	Summary *snapshot.Summary
	Lent    []string
}

// Collision is a conflict between two parties, by index, or between A and its target, when B is -1.
type Collision struct {
	A, B  int
	Files []string
}

// outcome is a cached answer of git's.
type outcome struct {
	Commit    string             `json:",omitempty"`
	Snapshot  string             `json:",omitempty"`
	Conflicts []string           `json:",omitempty"`
	Footprint snapshot.Footprint `json:",omitempty"`
	Results   map[string]string  `json:",omitempty"` // of the files that it adds or edits, by their entries in the footprint
}

// cachedForecast remembers answers by all that they depend on, and keeps only those that it used.
type cachedForecast struct {
	before  map[string]outcome
	mu      sync.Mutex
	answers map[string]func() (outcome, error)
}

func (f *cachedForecast) ask(key string, work func() (outcome, error)) (outcome, error) {
	f.mu.Lock()
	if f.answers[key] == nil {
		f.answers[key] = sync.OnceValues(func() (outcome, error) {
			if known, ok := f.before[key]; ok {
				return known, nil
			}
			return work()
		})
	}
	answer := f.answers[key]
	f.mu.Unlock()
	return answer()
}

// Run finds who among the tasks of one repository will conflict, by real merges in memory.
// It takes snapshots only of those whose paths overlap.
func Run(ctx context.Context, parties []Party, cache string) ([]Collision, error) {
	f := &cachedForecast{answers: map[string]func() (outcome, error){}}
	old, _ := os.ReadFile(cache)
	_ = json.Unmarshal(old, &f.before) // without it this is only slower
	collisions, err := f.run(ctx, parties)
	if err != nil && len(f.before) > 0 { // git gc may have taken a commit that the cache names
		f = &cachedForecast{answers: map[string]func() (outcome, error){}}
		collisions, err = f.run(ctx, parties)
	}
	if err != nil {
		return nil, err
	}
	used := map[string]outcome{}
	for key, answer := range f.answers {
		if !strings.HasPrefix(key, unproved) {
			used[key], _ = answer()
		}
	}
	if content, _ := json.Marshal(used); string(content) != string(old) {
		_ = fsutil.Replace(cache, content)
	}
	return collisions, nil
}

// unproved starts the keys of answers about worktrees that may change unnoticed.
const unproved = "?"

func (f *cachedForecast) run(ctx context.Context, parties []Party) ([]Collision, error) {
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU() + 1)
	var collisions []*Collision
	areas := make([]area, len(parties))
	for i, p := range parties {
		c := &Collision{A: i, B: -1}
		collisions = append(collisions, c)
		group.Go(func() error {
			areas[i] = areaOf(p.Summary.Footprint)
			gained, err := f.gained(ctx, p)
			if err == nil && areas[i].overlaps(areaOf(gained.Footprint)) {
				var merged outcome
				merged, err = f.onTarget(ctx, p)
				c.Files, areas[i] = merged.Conflicts, areaOf(merged.Footprint) // the target may have renamed its files
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, a := range parties {
		for j := i + 1; j < len(parties); j++ {
			if a.Target == parties[j].Target && areas[i].overlaps(areas[j]) {
				c := &Collision{A: i, B: j}
				collisions = append(collisions, c)
				group.Go(func() (err error) {
					c.Files, err = f.between(ctx, a, parties[j])
					return err
				})
			}
		}
	}
	err := group.Wait()
	var found []Collision
	for _, c := range collisions {
		if len(c.Files) > 0 {
			found = append(found, *c)
		}
	}
	return found, err
}

// gained returns what the target has changed since a task's base.
func (f *cachedForecast) gained(ctx context.Context, p Party) (outcome, error) {
	base, tip := p.Summary.Base, p.Summary.Tip
	if base == tip {
		return outcome{}, nil
	}
	return f.ask(base+".."+tip, func() (outcome, error) {
		changes, err := p.ChangesBetween(ctx, base, tip)
		return outcome{Footprint: snapshot.FootprintOf(changes)}, err
	})
}

// onTarget merges a task into its target. Pairs are compared in that form, so that one task's conflict with
// the target is not blamed on another that merely started later.
func (f *cachedForecast) onTarget(ctx context.Context, p Party) (outcome, error) {
	return f.ask(cmp.Or(p.Summary.Digest, unproved)+p.ID+p.Summary.Tip, func() (o outcome, err error) {
		s, err := p.SnapshotFrom(ctx, p.Summary)
		if err != nil {
			return o, err
		}
		m, err := s.Merge(ctx)
		if err != nil {
			return o, err
		}
		changes, err := p.ChangesBetween(ctx, s.Tip, m.Tree)
		if err != nil {
			return o, err
		}
		commit, err := s.AsLanded(ctx, m.Tree, p.Lent)
		results := map[string]string{}
		for _, c := range changes {
			if c.Status == "A" || c.Status == "M" {
				results[c.Status+c.Path] = c.Result
			}
		}
		return outcome{commit, s.Commit, m.Conflicts, snapshot.FootprintOf(changes), results}, err
	})
}

func (f *cachedForecast) between(ctx context.Context, a, b Party) ([]string, error) {
	ours, err := f.onTarget(ctx, a)
	if err != nil {
		return nil, err
	}
	theirs, err := f.onTarget(ctx, b)
	if err != nil {
		return nil, err
	}
	if len(ours.Conflicts) > 0 && len(theirs.Conflicts) > 0 { // their markers would differ even where their work does not
		ours.Commit, theirs.Commit = ours.Snapshot, theirs.Snapshot
	}
	own := func(o outcome) area { // less what both have changed alike
		return areaOf(slices.DeleteFunc(slices.Clone(o.Footprint), func(entry string) bool {
			return ours.Results[entry] != "" && ours.Results[entry] == theirs.Results[entry]
		}))
	}
	if len(ours.Conflicts)+len(theirs.Conflicts) == 0 && !own(ours).overlaps(own(theirs)) {
		return nil, nil
	}
	merged, err := f.ask(ours.Commit+theirs.Commit, func() (o outcome, err error) {
		if old := b.Summary.Inherited; len(old) > 0 && len(ours.Conflicts)+len(theirs.Conflicts) == 0 {
			// Both results may descend from the target in its old form and its new, which git would first merge with each other.
			ours.Commit, err = a.Repo.Git().InternalCommit(ctx, "Landed work", ours.Commit+"^{tree}", append([]string{ours.Commit}, old...)...)
			if err != nil {
				return o, err
			}
			theirs.Commit = theirs.Snapshot
		}
		_, o.Conflicts, err = a.Repo.Git().Merge(ctx, ours.Commit, theirs.Commit)
		return o, err
	})
	return merged.Conflicts, err
}
