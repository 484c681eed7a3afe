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

	outside           outsideDigests
	outsideIsReliable bool
	plainIndex        bool

	news     *news  // nil with no monitor
	earlier  *watch // the one that the news follows, if that is complete
	reported bool   // the paths came from the monitor, and nothing was walked
}

// Begin starts a pass, which must be before git or the caller reads the worktree or its index. The caller must close it.
func (k *Check) Begin(ctx context.Context) *Pass {
	p := &Pass{checkout: k.checkout, started: time.Now(), news: k.news, earlier: k.stamp.Watch}
	p.digest, p.outside = k.checkout.openDigest(ctx)
	p.outsideIsReliable = p.digest.isReliableSince(p.started)
	return p
}

// Close ends the pass.
func (p *Pass) Close() { p.digest.close() }

// ChangedPaths returns the paths outside which the files are as the index has them, and whether it could tell.
// It must be called once before Finish, unless ReportedPaths could tell.
func (p *Pass) ChangedPaths(index *git.Index) (paths []string, known bool) {
	if !index.Plain {
		p.untracked = []string{""}
		return nil, false
	}
	p.plainIndex = true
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

// Reading is what git has found in a worktree.
type Reading struct {
	Paths   []string // what it was given to read, or "." for all
	Ignored []string
	Opaque  []string // folders of which only the names in them matter, and not what is below
}

// Finish returns the stamp for what git has read since Begin. That is zero if a change could have gone unnoticed.
func (p *Pass) Finish(read Reading) Stamp {
	if !p.reported {
		p.addRest(read)
	}
	stamp := Stamp{Head: p.checkout.Head, Watch: p.newWatch(read)}
	switch {
	case !p.reported && p.digest.isReliableSince(p.started):
		stamp.Digest = p.outside.with(p.digest)
		stamp.NewestCtime = p.digest.newestCtime
		stamp.paths = p.digest.paths
	case stamp.Watch.hasToken():
		stamp.Digest = stamp.Watch.digest()
	default:
		return Stamp{}
	}
	return stamp
}

// addRest completes the digest that ChangedPaths has begun.
func (p *Pass) addRest(read Reading) {
	for _, dir := range read.Opaque {
		if folder, exists := p.digest.openFolder(dir); exists {
			folder.close()
		}
	}
	skipped := slices.Concat(read.Ignored, read.Opaque)
	slices.Sort(skipped)
	p.addUntracked(skipped)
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
	if !hasSorted(skipped, name) {
		return false
	}
	// Git obeys a .gitignore or a .gitattributes even if that is itself ignored.
	holdsRules := !strings.HasSuffix(name, "/") && strings.HasPrefix(path.Base(name), ".git")
	return !holdsRules
}
