package statcache

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"fl/lib/git"
)

// Pass is one walk over a checkout's files. It narrows what git has to read, and ends in a Stamp.
//
// In all of its paths a folder ends in a slash, and the root is the empty path.
type Pass struct {
	checkout  Checkout
	started   time.Time
	digest    *statDigest
	untracked []string // what ChangedPaths has not added to the digest, since only git knows which of it is ignored
}

// Begin starts a pass, which must be before git or the caller reads the worktree or its index. The caller must close it.
func (c Checkout) Begin(ctx context.Context) *Pass {
	started := time.Now()
	return &Pass{checkout: c, started: started, digest: c.openDigest(ctx)}
}

// Close ends the pass.
func (p *Pass) Close() { p.digest.close() }

// ChangedPaths returns the paths outside which the files are as the index has them, and whether it could tell.
// It must be called once, before Finish.
func (p *Pass) ChangedPaths(index *git.Index) (paths []string, known bool) {
	if !index.Plain {
		p.untracked = []string{""}
		return nil, false
	}
	tracked := groupByFolder(index)
	var modified []string
	var mu sync.Mutex
	p.digest.inParallel(len(tracked.folders), func(part *statDigest, from, to int) {
		for _, folder := range tracked.folders[from:to] {
			modifiedHere, untrackedHere := tracked.compare(part, folder)
			mu.Lock()
			modified = append(modified, modifiedHere...)
			p.untracked = append(p.untracked, untrackedHere...)
			mu.Unlock()
		}
	})
	return append(modified, p.untracked...), !p.digest.failed
}

// Finish returns the stamp for what git has read since Begin. That is zero if a change could have gone unnoticed.
// Ignored is the paths that git ignores. Of the folders in opaque only the names in them matter, and not what is below.
func (p *Pass) Finish(ctx context.Context, ignored, opaque []string) Stamp {
	for _, dir := range opaque {
		if folder, exists := p.digest.openFolder(dir); exists {
			folder.close()
		}
	}
	skipped := slices.Concat(ignored, opaque)
	slices.Sort(skipped)
	p.addUntracked(skipped)
	if !p.digest.isReliableSince(p.started) {
		return Stamp{}
	}
	return Stamp{
		Digest:      p.checkout.digest(ctx, p.digest),
		Head:        p.checkout.Head,
		NewestCtime: p.digest.newestCtime,
		paths:       pathList(p.digest.paths),
	}
}

// addUntracked adds the untracked paths and all below them to the digest, but for those in the sorted list skipped.
func (p *Pass) addUntracked(skipped []string) {
	root, exists := p.digest.openFolder("")
	if !exists {
		return
	}
	pending := p.addFiles(root, "", p.untracked, skipped)
	root.close()
	for i := 0; i < len(pending); i++ {
		dir := pending[i]
		folder, exists := p.digest.openFolder(dir)
		if !exists {
			continue
		}
		paths := folder.names
		for n, name := range paths {
			paths[n] = p.digest.slashIfFolder(dir + name)
		}
		pending = append(pending, p.addFiles(folder, dir, paths, skipped)...)
		folder.close()
	}
}

// addFiles adds the files among paths, which are all below the open folder at dir, and returns the folders among them.
func (p *Pass) addFiles(folder listing, dir string, paths, skipped []string) (folders []string) {
	for _, name := range paths {
		if isSkipped(name, skipped) {
			continue
		}
		if name == "" || strings.HasSuffix(name, "/") {
			folders = append(folders, name)
		} else {
			p.digest.addFile(folder, name[len(dir):])
		}
	}
	return folders
}

func isSkipped(name string, skipped []string) bool {
	if name == git.DotGit {
		return true
	}
	if _, found := slices.BinarySearch(skipped, name); !found {
		return false
	}
	// Git obeys a .gitignore or a .gitattributes even if that is itself ignored.
	holdsRules := !strings.HasSuffix(name, "/") && strings.HasPrefix(path.Base(name), ".git")
	return !holdsRules
}
