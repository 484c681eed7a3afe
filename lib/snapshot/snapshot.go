package snapshot

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/snapshot/statcache"
)

// Snapshot is a task's whole work at one moment: commits, edits and untracked files.
type Snapshot struct {
	Work
	position
	Files
	Tree   string
	Commit string // Tree on top of Head, or Head itself when there is nothing more
	Taken  time.Time

	reviewableTree string // Tree, less the held files that were included
}

// Snapshot takes a snapshot, without touching the worktree's index. If the directory is gone, the work is what is staged.
func (w Work) Snapshot(ctx context.Context) (*Snapshot, error) {
	return w.SnapshotAfter(ctx, nil)
}

// SnapshotAfter is Snapshot, but reuses the tree of an earlier snapshot, which may be nil, if nothing has changed since.
func (w Work) SnapshotAfter(ctx context.Context, earlier *Snapshot) (*Snapshot, error) {
	p, err := w.readPosition(ctx)
	if err != nil {
		return nil, err
	}
	return w.takeSnapshot(ctx, p, everything, earlier)
}

// SnapshotFrom takes a snapshot of a worktree that Summarise has just read, and asks git only about the summary's
// uncommitted paths. Each large untracked file is replaced by a line that holds its hash. So the snapshot conflicts
// just where the work would, but it must never land or be kept.
func (w Work) SnapshotFrom(ctx context.Context, summary *Summary) (*Snapshot, error) {
	w.skipLargeFiles = true
	p := position{
		Head:      summary.Head,
		Tip:       summary.Tip,
		inherited: summary.Inherited,
		divergence: divergence{
			head:      summary.Head,
			tip:       summary.Tip,
			mergeBase: summary.MergeBase,
			trees:     map[string]string{summary.Tip: summary.TipTree},
		},
	}
	return w.takeSnapshot(ctx, p, summary.Uncommitted, nil)
}

// takeSnapshot takes a snapshot of a worktree in which only paths can differ from HEAD.
func (w Work) takeSnapshot(ctx context.Context, p position, paths []string, earlier *Snapshot) (*Snapshot, error) {
	s, err := w.readSnapshot(ctx, p, paths, earlier)
	if err != nil {
		return nil, err
	}
	if err := s.setCommit(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// readSnapshot is takeSnapshot, but leaves Commit unset. It reads the files and completes the position side by side.
func (w Work) readSnapshot(ctx context.Context, p position, paths []string, earlier *Snapshot) (*Snapshot, error) {
	s := &Snapshot{Work: w, position: p, Taken: time.Now()}
	completed := p
	var completing errgroup.Group
	completing.Go(func() error { return w.completePosition(ctx, &completed) })
	awaitPosition := func() (position, error) {
		err := completing.Wait()
		return completed, err
	}

	readErr := s.readFiles(ctx, paths, earlier, awaitPosition)
	positionErr := completing.Wait()
	if readErr != nil {
		return nil, readErr
	}
	if positionErr != nil {
		return nil, positionErr
	}
	s.position = completed
	return s, nil
}

func (s *Snapshot) setCommit(ctx context.Context) error {
	if !s.Dirty && s.lastLanded == "" {
		s.Commit = s.Head
		return nil
	}
	return s.commitTree(ctx, "Uncommitted work")
}

// commitTree sets Commit to a commit of Tree that descends from Head, and from what the task has landed.
func (s *Snapshot) commitTree(ctx context.Context, message string) error {
	commit, err := s.Repo.InternalCommitOf(ctx, message, s.Tree, s.Head, s.lastLanded)
	if err != nil {
		return fmt.Errorf("commit the snapshot: %w", err)
	}
	s.Commit = commit
	return nil
}

// readFiles sets the snapshot's Files and trees.
func (s *Snapshot) readFiles(ctx context.Context, paths []string, earlier *Snapshot, awaitPosition func() (position, error)) error {
	if s.Worktree.Missing() {
		return s.readIndexOnly(ctx)
	}
	scanned, err := s.scan(ctx, s.Head, paths)
	if err != nil {
		return err
	}
	defer scanned.close()
	if len(scanned.held) > 0 || !scanned.Dirty { // the position has HEAD's tree, too
		s.position, err = awaitPosition()
		if err != nil {
			return err
		}
		if err := scanned.admitLanded(ctx, s.lastLanded); err != nil {
			return err
		}
	}
	if err := s.setReviewableTree(ctx, scanned, earlier); err != nil {
		return err
	}
	return s.addIncluded(ctx, scanned)
}

// readIndexOnly takes what is staged for the work of a worktree whose directory is gone.
func (s *Snapshot) readIndexOnly(ctx context.Context) (err error) {
	s.Dirty = true
	s.Staged = true
	s.Tree, err = s.IndexTree(ctx)
	s.reviewableTree = s.Tree
	return err
}

// setReviewableTree sets the snapshot's Files and trees to the work without the files that are held back.
func (s *Snapshot) setReviewableTree(ctx context.Context, scanned *scanner, earlier *Snapshot) (err error) {
	if scanned.Dirty {
		if err := scanned.usePartialIndex(scanned.pathsToRescan()); err != nil {
			return err
		}
	}
	if s.skipLargeFiles {
		if err := scanned.replaceLargeFiles(ctx); err != nil {
			return err
		}
	}
	s.Files = scanned.Files
	switch {
	case earlier != nil && earlier.isCurrent(s.Head, s.Files):
		s.Tree = earlier.Tree
	case s.Dirty:
		s.Tree, err = scanned.writeWorkTree(ctx)
	default:
		s.Tree, err = s.treeAt(ctx, s.position, s.Head)
	}
	s.reviewableTree = s.Tree
	return err
}

// addIncluded adds to Tree the held files that the user has asked for, or that the pull request has already.
func (s *Snapshot) addIncluded(ctx context.Context, scanned *scanner) error {
	pushed, err := scanned.heldFilesIn(ctx, s.Pushed)
	if err != nil {
		return err
	}
	included := scanned.admit(func(file string) bool { return pushed[file] || s.Includes(file) })
	if len(included) == 0 {
		return nil
	}
	s.Files = scanned.Files
	s.Tree, err = scanned.writeTree(ctx, nil, included)
	return err
}

// isCurrent reports whether a worktree that now has this HEAD and these files is as the snapshot found it.
func (s *Snapshot) isCurrent(head string, now Files) bool {
	if s.Taken.IsZero() || s.Head != head || len(now.Submodules) > 0 {
		return false
	}
	return reflect.DeepEqual(s.Files, now) && statcache.UntouchedSince(s.Worktree, now.Uncommitted(), s.Taken)
}

// Committed returns the snapshot of the task's commits alone.
func (w Work) Committed(ctx context.Context) (*Snapshot, error) {
	p, err := w.readPosition(ctx)
	if err != nil {
		return nil, err
	}
	if err := w.completePosition(ctx, &p); err != nil {
		return nil, err
	}
	tree, err := w.TreeOf(ctx, p.Head)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Work: w, position: p, Tree: tree, Commit: p.Head, reviewableTree: tree}
	if p.lastLanded == "" {
		return s, nil
	}
	// An amend replaces what has landed. But if that held uncommitted work, HEAD's lack of it takes nothing back.
	hadUncommitted, err := w.holdsUncommittedWork(ctx, p.lastLanded)
	if err != nil {
		return nil, err
	}
	if hadUncommitted {
		return s, nil
	}
	if err := s.commitTree(ctx, "Committed work"); err != nil {
		return nil, err
	}
	return s, nil
}

// holdsUncommittedWork reports whether a snapshot's commit is one that fl made, and differs from the HEAD below it.
func (w Work) holdsUncommittedWork(ctx context.Context, commit string) (bool, error) {
	lines, err := w.Repo.Git().Lines(ctx,
		"rev-list", "--first-parent", "--max-count=2", "--no-commit-header", "--format=%T %an", commit)
	if err != nil {
		return false, fmt.Errorf("read the snapshot that landed last: %w", err)
	}
	tree, author, _ := strings.Cut(lines[0], " ")
	parentTree, _, _ := strings.Cut(lines[len(lines)-1], " ")
	return author == git.InternalAuthor && tree != parentTree, nil
}

// IndexTree returns what is staged, with unresolved files as they are on disk.
func (s *Snapshot) IndexTree(ctx context.Context) (string, error) {
	differsFromHead := s.Staged || len(s.Unresolved) > 0
	if !differsFromHead || !fsutil.Exists(s.Worktree.IndexFile()) {
		return s.treeAt(ctx, s.position, s.Head)
	}
	staged := s.newScanner(s.Head)
	defer staged.close()
	if s.Worktree.Missing() {
		staged.git = strict(s.Worktree.Admin())
	}
	return staged.writeTree(ctx, nil, s.Unresolved)
}
