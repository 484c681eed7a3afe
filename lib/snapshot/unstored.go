package snapshot

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"fl/lib/git"
)

// Counting a task's work, or forecasting its conflicts, must not fill the repository with a stray video or database.
// This file has the ways to read a worktree that store nothing, or nothing large.

// largeFileSize is the size from which an untracked file is large.
const largeFileSize = 1 << 20

// Git compresses a file that it streams even when that is not to be stored, which takes ten times as long as the hash.
const noCompression = "pack.compression=0"

// forHashing returns a Git that hashes large files quickly, and without holding them in memory.
func forHashing(g git.Git) git.Git { return g.Config("core.bigFileThreshold=1m", noCompression) }

// hashWorkTree returns the tree that writeWorkTree would, and stores nothing. The scanner stores nothing afterwards either.
func (s *scanner) hashWorkTree(ctx context.Context) (string, error) {
	if err := s.usePrivateIndex(); err != nil {
		return "", err
	}
	g, err := s.git.WithScratchObjects(s.repo, filepath.Join(s.scratchDir, "objects"))
	if err != nil {
		return "", err
	}
	s.git = forHashing(g)
	s.hashOnly = true
	return s.writeWorkTree(ctx)
}

// replaceLargeFiles stages each large untracked file as a line that holds its hash, which conflicts just where the file would.
func (s *scanner) replaceLargeFiles(ctx context.Context) error {
	small := make([]string, 0, len(s.Untracked))
	var standIns []string
	for _, path := range s.Untracked {
		info, err := os.Lstat(filepath.Join(s.worktree.Path, path))
		if err != nil || info.Size() < largeFileSize {
			small = append(small, path)
			continue
		}
		hash, err := forHashing(s.git).Output(ctx, "hash-object", "--", path)
		if err != nil {
			return fmt.Errorf("hash %s: %w", path, err)
		}
		blob, err := s.git.Feed(hash).Output(ctx, "hash-object", "-w", "--stdin")
		if err != nil {
			return fmt.Errorf("store the hash of %s: %w", path, err)
		}
		standIns = append(standIns, indexInfo(blob, path))
	}
	s.Untracked = small
	return s.updateIndex(ctx, standIns, "--index-info")
}

// changesSince compares some paths on disk with a commit.
//
// Git would read all of a large binary file only to say that it is binary, so it is shown one only if that may be a rename.
func (s *scanner) changesSince(ctx context.Context, base string, paths []string) ([]Change, error) {
	if err := s.usePartialIndex(paths); err != nil {
		return nil, err
	}
	if err := s.updateIndex(ctx, s.heldTracked(), "--assume-unchanged", "--stdin"); err != nil {
		return nil, err
	}
	var ordinary, largeBinaries []string
	for _, path := range s.Untracked {
		if isLargeBinary(filepath.Join(s.worktree.Path, path)) {
			largeBinaries = append(largeBinaries, path)
		} else {
			ordinary = append(ordinary, path)
		}
	}
	changes, err := s.diffWithUntracked(ctx, ordinary, base, paths)
	if err != nil {
		return nil, err
	}
	losesFile := func(c Change) bool { return c.Status == "D" || c.Status == "R" }
	if len(largeBinaries) > 0 && slices.ContainsFunc(changes, losesFile) {
		return s.diffWithUntracked(ctx, largeBinaries, base, paths)
	}
	for _, path := range largeBinaries {
		changes = append(changes, Change{Status: "A", Path: path, Binary: true})
	}
	return changes, nil
}

// diffWithUntracked adds untracked files to the private index, and compares some paths on disk with a commit.
// The files enter with no content and no times, which makes git read them from disk and store nothing.
func (s *scanner) diffWithUntracked(ctx context.Context, untracked []string, base string, paths []string) ([]Change, error) {
	if err := s.usePrivateIndex(); err != nil {
		return nil, err
	}
	empty := git.EmptyBlob(hashSize(base))
	placeholders := make([]string, len(untracked))
	for i, path := range untracked {
		placeholders[i] = indexInfo(empty, path)
	}
	if err := s.updateIndex(ctx, placeholders, "--index-info"); err != nil {
		return nil, err
	}
	// Unlike diff-index, diff leaves out files that were only touched.
	diff := []string{"diff", "-z", "--raw", "--numstat", "--no-color", "--no-relative", "-O" + os.DevNull}
	args := slices.Concat(diff, diffFlags, []string{base, "--"}, paths)
	records, err := s.git.Config("diff.autoRefreshIndex=true", noCompression).Records(ctx, args...)
	if err != nil {
		return nil, fmt.Errorf("count the changes in %s: %w", s.worktree.Path, err)
	}
	return parseChanges(records), nil
}

// isLargeBinary reports whether a file is large, and binary by git's own rules.
func isLargeBinary(path string) bool {
	const (
		alwaysBinarySize = 512 << 20
		probedBytes      = 8000
	)
	info, err := os.Lstat(path)
	if err != nil || info.Size() < largeFileSize {
		return false
	}
	if info.Size() > alwaysBinarySize {
		return true
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, probedBytes)) // git reports a file that cannot be read
	return slices.Contains(start, 0)
}
