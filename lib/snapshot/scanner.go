package snapshot

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"fl/lib/git"
)

// scanner looks at a worktree, and makes any changes in a private copy of its index.
type scanner struct {
	git.Git
	worktree *git.Worktree
	head     string
	read     index
	scratch  string
	glanced  bool     // it has read only some paths
	part     []string // if the private index is for these paths alone, which makes git as quick in a large worktree as in a small one
	unstored bool     // files are only hashed
	Files
}

func newScanner(w *git.Worktree, head string) *scanner {
	return &scanner{Git: strict(w.Git()).Literal(), worktree: w, head: head}
}

// index returns the worktree's own, as it is now. Git replaces an index, and never writes into one.
func (s *scanner) index() index {
	if now, _ := os.Stat(s.worktree.IndexFile()); !s.glanced || !os.SameFile(now, s.read.file) || !now.ModTime().Equal(s.read.file.ModTime()) {
		s.read = readIndex(s.worktree.IndexFile(), len(s.head)/2)
	}
	return s.read
}

// strict turns off every shortcut by which git could miss a change, and all that it would write beside an index.
func strict(g git.Git) git.Git {
	return g.Hookless().Config("core.untrackedCache=false", "core.ignoreStat=false", "core.checkStat=default", "core.trustctime=true", "core.splitIndex=false", "core.safecrlf=false")
}

// narrow gives a scanner that has read only some paths a private index that serves for these.
func (s *scanner) narrow(paths []string) error {
	if !s.glanced || s.scratch != "" || slices.Equal(paths, everything) {
		return nil
	}
	x := s.index()
	if x.plain {
		s.part, x.data = paths, git.FormatIndex(x.within(paths), len(s.head)/2)
	}
	return s.switchTo(x)
}

// detach switches to a private index, if it has none yet.
func (s *scanner) detach() error {
	if s.scratch != "" {
		return nil
	}
	return s.switchTo(s.index())
}

// switchTo makes a copy that keeps the time, from which git knows which entries were too fresh to trust.
func (s *scanner) switchTo(x index) (err error) {
	if x.err != nil {
		return x.err
	} else if s.scratch, err = os.MkdirTemp("", "fl-index"); err != nil {
		return err
	}
	s.Git = s.Index(s.private())
	return errors.Join(os.WriteFile(s.private(), x.data, 0o600), os.Chtimes(s.private(), x.file.ModTime(), x.file.ModTime()))
}

func (s *scanner) private() string { return filepath.Join(s.scratch, "index") }

func (s *scanner) close() { _ = os.RemoveAll(s.scratch) }

// update feeds records to `git update-index` on the private index.
func (s *scanner) update(ctx context.Context, records []string, args ...string) error {
	if len(records) == 0 {
		return nil
	}
	if err := s.detach(); err != nil {
		return err
	}
	return s.FeedPaths(records).Run(ctx, append([]string{"update-index", "-z"}, args...)...)
}

// writeTree returns the private index as a tree, after taking some files out and adding others as they are on disk.
func (s *scanner) writeTree(ctx context.Context, deleted, files []string) (string, error) {
	add, write := []string{"--add", "--remove", "--replace"}, []string{"write-tree"}
	if s.unstored {
		add, write = append(add, "--info-only"), append(write, "--missing-ok")
	}
	update := func() error { // deletions go first and apart, since a deleted file's folder may now be a file or a link
		return errors.Join(s.detach(), s.update(ctx, deleted, "--force-remove", "--stdin"), s.update(ctx, files, append(add, "--stdin")...))
	}
	if s.part != nil {
		return s.PatchTree(ctx, s.head, s.part, func() ([]git.IndexEntry, error) {
			err := update()
			x := readIndex(s.private(), len(s.head)/2)
			if !x.plain {
				err = cmp.Or(err, x.err, errors.New("git has written an index that fl cannot read"))
			}
			return x.entries, err
		})
	}
	if err := update(); err != nil {
		return "", err
	}
	return s.Output(ctx, write...)
}

// workTree returns all of the worktree's files as a tree.
func (s *scanner) workTree(ctx context.Context) (string, error) {
	return s.writeTree(ctx, s.deleted, slices.Concat(s.edited, s.Unresolved, s.Untracked))
}
