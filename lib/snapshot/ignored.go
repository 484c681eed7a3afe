package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/deps"
	"fl/lib/fsutil"
	"fl/lib/lookup"
)

// SearchIgnored walks the ignored folders below root, and returns the repositories and the caches among them.
// It does not look inside either.
func SearchIgnored(root string, ignored []string) (repos, caches []string, err error) {
	for _, top := range ignored {
		if !strings.HasSuffix(top, "/") {
			continue
		}
		err = errors.Join(err, filepath.WalkDir(filepath.Join(root, top), func(path string, entry fs.DirEntry, err error) error {
			switch {
			case errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission): // as a container's data folder is
				return nil
			case err != nil || !entry.IsDir():
				return err
			case fsutil.Exists(filepath.Join(path, ".git")):
				repos = append(repos, path[len(root)+1:])
			case deps.IsDisposable(path):
				caches = append(caches, path[len(root)+1:])
			default:
				return nil
			}
			return fs.SkipDir
		}))
	}
	return repos, caches, err
}

// UniqueIgnored returns the ignored files and folders that another checkout does not have just the same.
// It leaves out what tools fill, and fl's own plans.
func (s *Snapshot) UniqueIgnored(other string) (unique []string) {
	for _, top := range s.Ignored {
		if !fsutil.Within(top, ".plans") && s.differsFrom(other, top) {
			unique = append(unique, top)
		}
	}
	return unique
}

func (s *Snapshot) differsFrom(other, top string) (differs bool) {
	root := s.Worktree.Path
	_ = filepath.WalkDir(filepath.Join(root, top), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			differs = !errors.Is(err, fs.ErrNotExist)
		case entry.IsDir() && (deps.IsInstalled(path) || deps.IsGenerated(path)):
			return fs.SkipDir
		case entry.Type().IsRegular():
			differs = !fsutil.SameContent(path, filepath.Join(other, path[len(root):]))
		}
		if differs {
			return fs.SkipAll
		}
		return nil
	})
	return differs
}

// WithoutWork returns those of some folders in which the snapshot has no file. Doubt means that it has.
func (s *Snapshot) WithoutWork(ctx context.Context, folders []string) []string {
	if len(folders) == 0 {
		return nil
	}
	inTree, err := s.Repo.Git().Literal().Records(ctx, append([]string{"ls-tree", "-z", "--full-tree", "--name-only", s.Tree, "--"}, folders...)...)
	hasWork := lookup.Set(inTree)
	return slices.DeleteFunc(folders, func(folder string) bool { return err != nil || hasWork[folder] })
}
