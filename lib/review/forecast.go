package review

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"fl/lib/small"
)

// Footprint is the paths that some changes touch: each after a letter, A if it is new, D if it goes, and M otherwise.
type Footprint []string

func footprintOf(changes []Change) (f Footprint) {
	for _, c := range changes {
		c.Path, c.From = strings.ToValidUTF8(c.Path, "\ufffd"), strings.ToValidUTF8(c.From, "\ufffd") // as the cache would make them
		switch c.Status {
		case "R":
			f = append(f, "D"+c.From, "A"+c.Path)
		case "A", "D":
			f = append(f, c.Status+c.Path)
		default:
			f = append(f, "M"+c.Path)
		}
	}
	return f
}

// area is a footprint, ready for look-ups.
type area struct {
	Footprint
	paths, vacated map[string]bool // vacated folders have lost a file, so may have been renamed
}

func (f Footprint) area() area {
	a := area{f, map[string]bool{}, map[string]bool{}}
	for _, entry := range f {
		a.paths[entry[1:]] = true
		for dir := path.Dir(entry[1:]); entry[0] == 'D' && dir != "."; dir = path.Dir(dir) {
			a.vacated[dir] = true
		}
	}
	return a
}

// overlaps reports whether two sets of changes could conflict. It errs on the side of yes; git then decides.
func (a area) overlaps(b area) bool { return a.reaches(b) || b.reaches(a) }

func (a area) reaches(b area) bool {
	return slices.ContainsFunc(a.Footprint, func(entry string) bool {
		for name := entry[1:]; ; {
			if b.paths[name] || entry[0] == 'A' && b.vacated[name] {
				return true
			}
			end := strings.LastIndexByte(name, '/')
			if end < 0 {
				return false
			}
			name = name[:end]
		}
	})
}

// Party is a task in a forecast.
type Party struct {
	Work
	Summary *Summary
	Lent    []string
}

// Collision is a conflict between two parties, by index, or between A and its target, when B is -1.
type Collision struct {
	A, B  int
	Files []string
}

// outcome is a cached answer of git's.
type outcome struct {
	Commit    string            `json:",omitempty"`
	Snapshot  string            `json:",omitempty"`
	Conflicts []string          `json:",omitempty"`
	Footprint Footprint         `json:",omitempty"`
	Results   map[string]string `json:",omitempty"` // of the files that it adds or edits, by their entries in the footprint
}

// forecast remembers answers by all that they depend on, and keeps only those that it used.
type forecast struct {
	before  map[string]outcome
	mu      sync.Mutex
	answers map[string]func() (outcome, error)
}

func (f *forecast) ask(key string, work func() (outcome, error)) (outcome, error) {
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

// Forecast finds who among the tasks of one repository will conflict, by real merges in memory.
// It takes snapshots only of those whose paths overlap.
func Forecast(ctx context.Context, parties []Party, cache string) ([]Collision, error) {
	f := &forecast{answers: map[string]func() (outcome, error){}}
	old, _ := os.ReadFile(cache)
	_ = json.Unmarshal(old, &f.before) // without it this is only slower
	collisions, err := f.run(ctx, parties)
	if err != nil && len(f.before) > 0 { // git gc may have taken a commit that the cache names
		f = &forecast{answers: map[string]func() (outcome, error){}}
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
		_ = small.Replace(cache, content)
	}
	return collisions, nil
}

// unproved starts the keys of answers about worktrees that may change unnoticed.
const unproved = "?"

func (f *forecast) run(ctx context.Context, parties []Party) ([]Collision, error) {
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU() + 1)
	var collisions []*Collision
	areas := make([]area, len(parties))
	for i, p := range parties {
		c := &Collision{A: i, B: -1}
		collisions = append(collisions, c)
		group.Go(func() error {
			areas[i] = p.Summary.Footprint.area()
			gained, err := f.gained(ctx, p)
			if err == nil && areas[i].overlaps(gained.Footprint.area()) {
				var merged outcome
				merged, err = f.onTarget(ctx, p)
				c.Files, areas[i] = merged.Conflicts, merged.Footprint.area() // the target may have renamed its files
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
func (f *forecast) gained(ctx context.Context, p Party) (outcome, error) {
	base, tip := p.Summary.Base, p.Summary.Tip
	if base == tip {
		return outcome{}, nil
	}
	return f.ask(base+".."+tip, func() (outcome, error) {
		changes, err := p.changes(ctx, base, tip)
		return outcome{Footprint: footprintOf(changes)}, err
	})
}

// onTarget merges a task into its target. Pairs are compared in that form, so that one task's conflict with
// the target is not blamed on another that merely started later.
func (f *forecast) onTarget(ctx context.Context, p Party) (outcome, error) {
	return f.ask(cmp.Or(p.Summary.Digest, unproved)+p.ID+p.Summary.Tip, func() (o outcome, err error) {
		s, err := p.snapshotAs(ctx, p.Summary)
		if err != nil {
			return o, err
		}
		m, err := s.Merge(ctx)
		if err != nil {
			return o, err
		}
		changes, err := p.changes(ctx, s.Tip, m.Tree)
		if err != nil {
			return o, err
		}
		commit, err := s.Pretend(ctx, m.Tree, p.Lent)
		results := map[string]string{}
		for _, c := range changes {
			if c.Status == "A" || c.Status == "M" {
				results[c.Status+c.Path] = c.result
			}
		}
		return outcome{commit, s.Commit, m.Conflicts, footprintOf(changes), results}, err
	})
}

func (f *forecast) between(ctx context.Context, a, b Party) ([]string, error) {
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
		return slices.DeleteFunc(slices.Clone(o.Footprint), func(entry string) bool {
			return ours.Results[entry] != "" && ours.Results[entry] == theirs.Results[entry]
		}).area()
	}
	if len(ours.Conflicts)+len(theirs.Conflicts) == 0 && !own(ours).overlaps(own(theirs)) {
		return nil, nil
	}
	merged, err := f.ask(ours.Commit+theirs.Commit, func() (o outcome, err error) {
		if old := b.Summary.Inherited; len(old) > 0 && len(ours.Conflicts)+len(theirs.Conflicts) == 0 {
			// Both results may descend from the target in its old form and its new, which git would first merge with each other.
			ours.Commit, err = a.Repo.Git().Scaffold(ctx, "Landed work", ours.Commit+"^{tree}", append([]string{ours.Commit}, old...)...)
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

// Pretend returns a commit that stands for the target as it would be with the snapshot landed as tree.
func (s *Snapshot) Pretend(ctx context.Context, tree string, lent []string) (string, error) {
	return s.joined(ctx, tree, []string{s.Tip, s.Commit}, lent)
}

// joined makes a commit of tree with those parents, and with such of lent as git still has.
func (s *Snapshot) joined(ctx context.Context, tree string, parents, lent []string) (commit string, err error) {
	g := s.Repo.Git()
	if len(lent) > 0 {
		if lent, err = g.Lines(ctx, append([]string{"rev-list", "--no-walk", "--ignore-missing"}, lent...)...); err != nil {
			return "", err
		}
	}
	return g.Scaffold(ctx, "Landed work", tree, append(parents, lent...)...)
}
