package review

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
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
}

// Count returns the counts that a snapshot would have, without writing anything to the repository.
// It keeps a proof in the file at cache, and runs git again only if that no longer holds.
func (w Work) Count(ctx context.Context, cache string) (Counts, error) {
	p, err := w.ends(ctx)
	if err != nil {
		return Counts{}, err
	}
	proof, unchanged := w.loadProof(ctx, cache, p.Head)
	if unchanged && proof.Tip == p.Tip {
		return proof.Counts, nil
	}
	started := time.Now()
	var files *scanner
	if !unchanged || proof.Counts.Dirty {
		if files, err = scan(ctx, w.Worktree); err != nil {
			return Counts{}, err
		}
		defer files.close()
	}
	counts, err := w.count(ctx, p, files)
	if err != nil {
		return Counts{}, err
	}
	if files != nil {
		proof, unchanged = w.prove(ctx, p.Head, files.Files, started)
	}
	if unchanged {
		proof.Tip, proof.Counts = p.Tip, counts
		proof.save(cache)
	}
	return counts, nil
}

// count asks git. Files is nil for a worktree that is known to be clean.
func (w Work) count(ctx context.Context, p position, files *scanner) (c Counts, err error) {
	if p.Tip == "" {
		return c, w.noTarget()
	}
	base, err := w.countCommits(ctx, &p, &c)
	if err != nil {
		return c, err
	}
	var changes []Change
	if files != nil && files.Dirty {
		c.Dirty, c.Untracked = true, len(files.Untracked)
		changes, err = files.changesSince(ctx, base)
	} else if base != p.Head {
		changes, err = w.changes(ctx, base, p.Head)
	}
	for _, change := range changes {
		c.Files, c.Added, c.Deleted = c.Files+1, c.Added+change.Added, c.Deleted+change.Deleted
	}
	return c, err
}

// countCommits sets Ahead and Behind, and returns the base.
func (w Work) countCommits(ctx context.Context, p *position, c *Counts) (string, error) {
	if p.Head == p.Tip {
		return p.Tip, nil
	}
	g := w.Repo.Git()
	out, err := g.Output(ctx, "rev-list", "--left-right", "--count", p.Head+"..."+p.Tip)
	if err == nil {
		_, err = fmt.Sscan(out, &c.Ahead, &c.Behind)
	}
	if err == nil {
		err = w.findLandings(ctx, p)
	}
	if err != nil || c.Behind == 0 && len(p.landed) == 0 {
		return p.Tip, err
	}
	if len(p.landed) > 0 && c.Ahead > 0 {
		if out, err = g.Output(ctx, append([]string{"rev-list", "--count"}, p.newCommits()...)...); err == nil {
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
func (s *scanner) changesSince(ctx context.Context, base string) ([]Change, error) {
	placeholders := make([]string, len(s.Untracked))
	for i, path := range s.Untracked {
		placeholders[i] = "100644 " + emptyBlob[len(base)] + "\t" + path
	}
	if err := errors.Join(s.detach(), s.update(ctx, placeholders, "--index-info")); err != nil {
		return nil, err
	}
	// Unlike diff-index, diff leaves out files that were only touched.
	records, err := s.Config("diff.autoRefreshIndex=true").Records(ctx, slices.Concat(
		[]string{"diff", "-z", "--raw", "--numstat", "--no-color", "--no-relative", "-O" + os.DevNull}, diffFlags, []string{base, "--"})...)
	return parseChanges(records), err
}

// emptyBlob is by length of object name.
var emptyBlob = map[int]string{
	40: "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
	64: "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
}
