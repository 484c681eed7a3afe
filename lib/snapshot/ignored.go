package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/deps"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/lookup"
)

// SearchIgnored walks the ignored folders below root, and returns the repositories and the caches among them.
// It does not look inside either. With an error it still returns all that it found.
func SearchIgnored(root string, ignored []string) (repos, caches []string, err error) {
	visit := func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission): // as for a container's data folder
			return nil
		case err != nil:
			return err
		case !entry.IsDir():
			return nil
		case git.IsCheckout(path):
			repos = append(repos, path[len(root)+1:])
			return fs.SkipDir
		case deps.IsDisposable(path):
			caches = append(caches, path[len(root)+1:])
			return fs.SkipDir
		}
		return nil
	}
	var failures []error
	for _, top := range ignored {
		if !strings.HasSuffix(top, "/") {
			continue
		}
		if err := filepath.WalkDir(filepath.Join(root, top), visit); err != nil {
			failures = append(failures, fmt.Errorf("search %s: %w", top, err))
		}
	}
	return repos, caches, errors.Join(failures...)
}

// UniqueIgnored returns the ignored files and folders that another checkout does not have just the same.
// It leaves out what tools fill, and fl's own plans.
func (s *Snapshot) UniqueIgnored(otherRoot string) []string {
	var unique []string
	for _, top := range s.Ignored {
		if !fsutil.Within(top, ".plans") && hasUniqueFile(s.Worktree.Path, otherRoot, top) {
			unique = append(unique, top)
		}
	}
	return unique
}

// hasUniqueFile reports whether root has a file at or below top that otherRoot lacks. Doubt means that it has.
func hasUniqueFile(root, otherRoot, top string) bool {
	found := false
	err := filepath.WalkDir(filepath.Join(root, top), func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return err
		}
		if entry.IsDir() && isFilledByTool(path) {
			return fs.SkipDir
		}
		if entry.Type().IsRegular() && !fsutil.SameContent(path, filepath.Join(otherRoot, path[len(root):])) {
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found || err != nil
}

func isFilledByTool(dir string) bool { return deps.IsInstalled(dir) || deps.IsGenerated(dir) }

// WithoutWork returns those of some folders in which the snapshot has no file. Doubt means that it has.
func (s *Snapshot) WithoutWork(ctx context.Context, folders []string) []string {
	if len(folders) == 0 {
		return nil
	}
	args := append([]string{"ls-tree", "-z", "--full-tree", "--name-only", s.Tree, "--"}, folders...)
	inTree, err := s.Repo.Git().Literal().Records(ctx, args...)
	if err != nil {
		return nil
	}
	hasWork := lookup.Set(inTree)
	return slices.DeleteFunc(folders, func(folder string) bool { return hasWork[folder] })
}
