package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"fl/lib/git"
)

// scanner reads a worktree and writes trees of it. What it has to stage goes into a private copy of the worktree's index.
type scanner struct {
	Files
	git      git.Git // uses the private index, once there is one
	repo     *git.Repo
	worktree *git.Worktree
	head     string
	partial  bool      // only some paths were scanned
	index    git.Index // the worktree's own index, as last read

	scratchDir   string   // holds the private index; "" until there is one
	indexedPaths []string // set if the private index has only these paths
	hashOnly     bool     // the content of files is not stored
}

func (w Work) newScanner(head string) *scanner {
	return &scanner{git: strict(w.Worktree.Git()).Literal(), repo: w.Repo, worktree: w.Worktree, head: head}
}

func (s *scanner) close() {
	_ = os.RemoveAll(s.scratchDir) // it is in the temporary folder
}

// strict turns off every shortcut by which git could miss a change, and all that it would write beside an index.
func strict(g git.Git) git.Git {
	return g.Hookless().Config(
		"core.untrackedCache=false",
		"core.ignoreStat=false",
		"core.checkStat=default",
		"core.trustctime=true",
		"core.splitIndex=false",
		"core.safecrlf=false",
	)
}

// currentIndex returns the worktree's own index, as it is now. A full scan trusts no earlier reading.
func (s *scanner) currentIndex() (*git.Index, error) {
	if s.partial && s.index.IsCurrent(s.worktree.IndexFile()) {
		return &s.index, nil
	}
	var err error
	s.index, err = git.ReadIndex(s.worktree.IndexFile(), hashSize(s.head))
	return &s.index, err
}

// usePrivateIndex switches to a copy of the whole index, unless the scanner has a private index already.
func (s *scanner) usePrivateIndex() error {
	if s.scratchDir != "" {
		return nil
	}
	index, err := s.currentIndex()
	if err != nil {
		return err
	}
	return s.switchToCopyOf(index)
}

// usePartialIndex switches a partial scan to a private index that has only these paths, if it can.
// Git is then as quick in a large worktree as in a small one.
func (s *scanner) usePartialIndex(paths []string) error {
	if !s.partial || s.scratchDir != "" || isEverything(paths) {
		return nil
	}
	index, err := s.currentIndex()
	if err != nil {
		return err
	}
	if !index.Plain {
		return s.switchToCopyOf(index)
	}
	s.indexedPaths = paths
	subset := index.Subset(paths)
	return s.switchToCopyOf(&subset)
}

func (s *scanner) switchToCopyOf(index *git.Index) error {
	dir, err := os.MkdirTemp("", "fl-index")
	if err != nil {
		return fmt.Errorf("copy the index: %w", err)
	}
	s.scratchDir = dir
	s.git = s.git.Index(s.privateIndexFile())
	if err := index.CopyTo(s.privateIndexFile()); err != nil {
		return fmt.Errorf("copy the index: %w", err)
	}
	return nil
}

func (s *scanner) privateIndexFile() string { return filepath.Join(s.scratchDir, "index") }

// updateIndex feeds records to git update-index on the private index.
func (s *scanner) updateIndex(ctx context.Context, records []string, args ...string) error {
	if len(records) == 0 {
		return nil
	}
	if err := s.usePrivateIndex(); err != nil {
		return err
	}
	return s.git.FeedPaths(records).Run(ctx, append([]string{"update-index", "-z"}, args...)...)
}

// indexInfo returns the record for update-index --index-info that stages a blob as an ordinary file.
func indexInfo(blob, path string) string { return git.ModeFile + " " + blob + "\t" + path }

// stage takes some files out of the private index, and adds others as they are on disk.
func (s *scanner) stage(ctx context.Context, deleted, files []string) error {
	if err := s.usePrivateIndex(); err != nil {
		return err
	}
	// Deletions go first and apart, since a deleted file's folder may now be a file or a link.
	if err := s.updateIndex(ctx, deleted, "--force-remove", "--stdin"); err != nil {
		return err
	}
	args := []string{"--add", "--remove", "--replace"}
	if s.hashOnly {
		args = append(args, "--info-only")
	}
	return s.updateIndex(ctx, files, append(args, "--stdin")...)
}

// writeWorkTree returns all of the worktree's files as a tree.
func (s *scanner) writeWorkTree(ctx context.Context) (string, error) {
	return s.writeTree(ctx, s.deleted, slices.Concat(s.edited, s.Unresolved, s.Untracked))
}

// writeTree stages some deletions and files, and returns the private index as a tree.
func (s *scanner) writeTree(ctx context.Context, deleted, files []string) (string, error) {
	if s.indexedPaths != nil {
		return s.patchHeadTree(ctx, deleted, files)
	}
	if err := s.stage(ctx, deleted, files); err != nil {
		return "", err
	}
	if s.hashOnly {
		return s.git.Output(ctx, "write-tree", "--missing-ok")
	}
	return s.git.Output(ctx, "write-tree")
}

// patchHeadTree is writeTree for a partial index: what that lacks is taken from HEAD.
func (s *scanner) patchHeadTree(ctx context.Context, deleted, files []string) (string, error) {
	trees, err := s.git.PatchTree(ctx, s.head, s.indexedPaths, func() ([]git.IndexEntry, error) {
		if err := s.stage(ctx, deleted, files); err != nil {
			return nil, err
		}
		index, err := git.ReadIndex(s.privateIndexFile(), hashSize(s.head))
		if err != nil {
			return nil, err
		}
		if !index.Plain {
			return nil, errors.New("git has written an index that fl cannot read")
		}
		return index.Entries, nil
	})
	if err != nil {
		return "", err
	}
	whole := trees[len(trees)-1].ID
	if s.hashOnly {
		return whole, nil
	}
	return whole, s.repo.Store(ctx, trees...)
}
