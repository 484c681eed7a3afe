package snapshot

import (
	"context"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"fl/lib/git"
	"fl/lib/snapshot/statcache"
)

// cacheEntry is what Summarise and Show keep about a worktree. It holds for as long as the worktree matches the stamp.
type cacheEntry struct {
	stamp   statcache.Stamp
	summary Summary // Show counts nothing, and sets only Uncommitted
}

func loadCacheEntry(file string) cacheEntry {
	var entry cacheEntry
	entry.stamp = statcache.Load(file, &entry.summary)
	return entry
}

func (e cacheEntry) save(file string) {
	_ = e.stamp.Save(file, e.summary) // without it the next command is only slower
}

// checkoutAt describes the worktree to the stat cache, with fl's own files that bear on what its work is.
func (w Work) checkoutAt(head string) statcache.Checkout {
	gitDir := w.Worktree.GitDir + "/"
	return statcache.Checkout{
		Repo:     w.Repo,
		Worktree: w.Worktree,
		Head:     head,
		Inputs:   []string{gitDir + keptOutFile, gitDir + startFile, gitDir + string(ToTarget), gitDir + upstreamLandingFile},
	}
}

// cacheLookup is a cache entry, and how the worktree stands to it.
type cacheLookup struct {
	cacheEntry
	check *statcache.Check
}

// lookUp loads a cache entry, and checks whether the worktree is as it was when that was made.
func (w Work) lookUp(ctx context.Context, file, head string) cacheLookup {
	entry := loadCacheEntry(file)
	likelyChanged := entry.summary.Uncommitted
	if isEverything(likelyChanged) {
		likelyChanged = nil
	}
	check := w.checkoutAt(head).Check(ctx, entry.stamp, likelyChanged)
	if stamp, isNewer := check.Renewed(); isNewer {
		entry.stamp = stamp
		entry.save(file)
	}
	return cacheLookup{cacheEntry: entry, check: check}
}

// worktreeReader has git read a worktree in which only paths can differ from HEAD.
type worktreeReader func(p position, paths []string) (Files, error)

// readAndStamp calls read for just the paths that may have changed, with the position's divergence filled in.
// It returns a new cache entry, which is empty if the worktree cannot be stamped.
func (w Work) readAndStamp(ctx context.Context, p position, stale cacheLookup, read worktreeReader) (cacheEntry, error) {
	pass := stale.check.Begin(ctx)
	defer pass.Close()
	paths, err := w.changedPaths(ctx, pass, stale.cacheEntry, &p)
	if err != nil {
		return cacheEntry{}, err
	}
	files, err := read(p, paths)
	if err != nil {
		return cacheEntry{}, err
	}
	if len(files.Submodules) > 0 || len(files.Nested) > 0 { // a stamp does not cover their git directories
		return cacheEntry{}, nil
	}
	heldFolders := slices.DeleteFunc(files.Held(), func(path string) bool { return !strings.HasSuffix(path, "/") })
	stamp := pass.Finish(statcache.Reading{Paths: paths, Ignored: files.Ignored, Opaque: heldFolders})
	return cacheEntry{stamp: stamp, summary: Summary{Uncommitted: files.pathsToRescan()}}, nil
}

// changedPaths returns the paths outside which the worktree is as its HEAD.
// While the pass compares the files with the index, git fills in p's divergence and compares the index with HEAD.
func (w Work) changedPaths(ctx context.Context, pass *statcache.Pass, stale cacheEntry, p *position) ([]string, error) {
	head := p.Head
	readIndex := sync.OnceValue(func() *git.Index {
		index, _ := git.ReadIndex(w.Worktree.IndexFile(), hashSize(head)) // it is then not plain, and the scan says what is wrong
		return &index
	})
	var staged []string
	var stagedErr error
	var asking errgroup.Group
	asking.Go(func() error {
		if err := w.findDivergence(ctx, p); err != nil {
			return err
		}
		staged, stagedErr = w.stagedPaths(ctx, *p, readIndex())
		return nil
	})
	unstaged, known := w.reportedPaths(ctx, pass, stale, head, readIndex())
	if !known {
		unstaged, known = pass.ChangedPaths(readIndex())
	}
	if err := asking.Wait(); err != nil {
		return nil, err
	}
	paths := slices.Concat(unstaged, staged)
	if !known || stagedErr != nil || len(paths) > maxNamedPaths {
		return everything, nil //nolint:nilerr // git reads it all, and reports what is wrong
	}
	return paths, nil
}

// reportedPaths returns the paths at which the files may differ from head, if the user's file monitor can tell:
// those that were uncommitted, those that it reports, and those at which HEAD has changed.
func (w Work) reportedPaths(ctx context.Context, pass *statcache.Pass, stale cacheEntry, head string, index *git.Index) ([]string, bool) {
	suspects := slices.Clone(stale.summary.Uncommitted)
	if !pass.HasReport() || isEverything(suspects) {
		return nil, false
	}
	if stale.stamp.Head != head {
		differences, err := w.Repo.Git().Differences(ctx, stale.stamp.Head, head)
		if err != nil { // git gc may have taken the old commit
			return nil, false
		}
		for _, d := range differences {
			suspects = append(suspects, d.New.Path)
		}
	}
	return pass.ReportedPaths(ctx, index, suspects, maxNamedPaths)
}

// stagedPaths returns the paths at which a plain index differs from HEAD. It runs no git if the index names HEAD's tree.
func (w Work) stagedPaths(ctx context.Context, p position, index *git.Index) ([]string, error) {
	if !index.Plain {
		return nil, nil
	}
	if index.Tree != "" && index.Tree == p.divergence.trees[p.Head] {
		return nil, nil
	}
	return w.Worktree.Git().Records(ctx,
		"diff-index", "--cached", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", p.Head, "--")
}

// hashSize returns the length in bytes of the repository's object names, given any one of them in hexadecimal.
func hashSize(object string) int { return len(object) / 2 }
