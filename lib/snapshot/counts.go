package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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
	Tip           string
	Inherited     []string // as in the position
	Uncommitted   []string // the paths outside which it is as its HEAD
	Footprint     Footprint
	Digest        string // stands for the worktree's state, if that could be proved
	Fork, TipTree string // as in the gap
}

// Summarise writes nothing to the repository. It keeps a proof in the file at cache,
// and runs git again only if that no longer holds.
func (w Work) Summarise(ctx context.Context, cache string) (*Summary, error) {
	p, err := w.bothEnds(ctx)
	if err != nil {
		return nil, err
	}
	proof := readProof(cache)
	unchanged := w.holds(ctx, proof, p.Head)
	if unchanged && proof.Tip == p.Tip && proof.Target == w.Target {
		return &proof.Summary, nil
	}
	var s Summary
	read := func(paths []string) (Files, error) {
		files, err := scan(ctx, w.Worktree, p.Head, paths)
		if err != nil {
			return Files{}, err
		}
		defer files.close()
		s, err = w.summarise(ctx, p, files)
		return files.Files, err
	}
	if !unchanged {
		proof, err = w.glance(ctx, &p, read)
	} else if _, err = w.measure(ctx, &p); err == nil {
		_, err = read(proof.Uncommitted)
	}
	if err != nil {
		return nil, err
	}
	s.Digest = proof.Digest
	proof.Summary = s
	proof.save(cache)
	return &s, nil
}

func (w Work) summarise(ctx context.Context, p position, files *scanner) (s Summary, err error) {
	s.Head, s.Tip, s.Target, s.Fork, s.TipTree = p.Head, p.Tip, w.Target, p.gap.fork, p.gap.trees[p.Tip]
	if s.Base, err = w.countCommits(ctx, &p, &s.Counts); err != nil {
		return s, err
	}
	if err := files.admitLanded(ctx, p.own); err != nil {
		return s, err
	}
	s.Dirty, s.Untracked, s.Held = files.Dirty, len(files.Untracked), files.Held()
	s.Uncommitted, s.Inherited = files.paths(), p.inherited
	var changes []Change
	if s.Base != p.Head {
		changes, err = w.ChangesBetween(ctx, s.Base, p.Head)
	}
	if err == nil && s.Dirty {
		paths := slices.Clone(s.Uncommitted)
		for _, entry := range FootprintOf(changes) {
			paths = append(paths, entry[1:])
		}
		changes, err = files.changesSince(ctx, s.Base, fewOrAll(paths))
	}
	for _, change := range changes {
		s.Files, s.Added, s.Deleted = s.Files+1, s.Added+change.Added, s.Deleted+change.Deleted
	}
	if err != nil {
		return s, err
	}
	s.Footprint = FootprintOf(changes)
	if s.Dirty {
		s.Tree, err = files.treeName(ctx, w.Repo)
	} else {
		s.Tree, err = w.treeAt(ctx, p, p.Head)
	}
	s.Snapshot = s.ID()
	return s, err
}

// countCommits sets Ahead and Behind, and returns the base.
func (w Work) countCommits(ctx context.Context, p *position, c *Counts) (string, error) {
	if p.Head == p.Tip {
		return p.Tip, nil
	}
	c.Ahead, c.Behind = len(p.gap.ours), p.gap.behind
	err := w.findLandings(ctx, p)
	if err != nil || c.Behind == 0 && len(p.landed) == 0 {
		return p.Tip, err
	}
	if len(p.landed) > 0 && c.Ahead > 0 {
		var out string
		if out, err = w.Repo.Git().Output(ctx, append([]string{"rev-list", "--count"}, p.newCommits()...)...); err == nil {
			_, err = fmt.Sscan(out, &c.Ahead)
		}
	}
	if err != nil {
		return "", err
	}
	return w.base(ctx, *p)
}

// changesSince compares the files on disk with a commit. Untracked files enter the private index
// with no content and no times, which makes git read them from disk and store nothing.
//
// Git would read all of a large binary file only to say that it is binary, so it is shown one only if that may be a rename.
func (s *scanner) changesSince(ctx context.Context, base string, paths []string) ([]Change, error) {
	if err := s.narrow(paths); err != nil {
		return nil, err
	}
	if err := s.update(ctx, s.heldTracked(), "--assume-unchanged", "--stdin"); err != nil {
		return nil, err
	}
	var plain, bulky []string
	for _, path := range s.Untracked {
		if isBulky(filepath.Join(s.worktree.Path, path)) {
			bulky = append(bulky, path)
		} else {
			plain = append(plain, path)
		}
	}
	changes, err := s.changesWith(ctx, plain, base, paths)
	if len(bulky) > 0 && slices.ContainsFunc(changes, func(c Change) bool { return c.Status == "D" || c.Status == "R" }) {
		return s.changesWith(ctx, bulky, base, paths)
	}
	for _, path := range bulky {
		changes = append(changes, Change{Status: "A", Path: path, Binary: true})
	}
	return changes, err
}

func (s *scanner) changesWith(ctx context.Context, untracked []string, base string, paths []string) ([]Change, error) {
	placeholders := make([]string, len(untracked))
	for i, path := range untracked {
		placeholders[i] = "100644 " + emptyBlob[len(base)] + "\t" + path
	}
	if err := errors.Join(s.detach(), s.update(ctx, placeholders, "--index-info")); err != nil {
		return nil, err
	}
	// Unlike diff-index, diff leaves out files that were only touched.
	records, err := s.Config("diff.autoRefreshIndex=true", uncompressed).Records(ctx, slices.Concat(
		[]string{"diff", "-z", "--raw", "--numstat", "--no-color", "--no-relative", "-O" + os.DevNull}, diffFlags, []string{base, "--"}, paths)...)
	return parseChanges(records), err
}

// emptyBlob is by length of object name.
var emptyBlob = map[int]string{
	40: "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
	64: "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
}
