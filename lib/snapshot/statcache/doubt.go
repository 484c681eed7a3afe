package statcache

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"fl/lib/fsutil"
)

// On Linux, git's monitor (as of 2.56) reports a folder that is moved in from outside the worktree, but does not watch it.
// Git then misses what happens directly in that folder, and anywhere in folders that arrive in it later.
// So a folder that may have arrived since the monitor started is doubted: each check lstats what is directly in it,
// until an event from there shows that it is watched.

// lookAtDoubted adds to the news what has changed in the doubted folders.
func (n *news) lookAtDoubted(d *statDigest, earlier *watch, events []string) {
	if len(earlier.Doubted) == 0 {
		return
	}
	hasEvents := map[string]bool{}
	for _, event := range events {
		hasEvents[parentOf(event)] = true
	}
	justArrived := fsutil.NewPathSet(n.arrived) // the monitor lists their files once, whether or not it watches them
	for _, dir := range earlier.Doubted {
		isWatched := hasEvents[dir] && !justArrived.Covers(dir)
		if !isWatched {
			n.lookAt(d, earlier, dir)
		}
	}
}

func (n *news) lookAt(d *statDigest, earlier *watch, dir string) {
	folder, exists := d.openFolder(dir)
	if !exists { // its parent tells of that
		return
	}
	defer folder.close()
	n.doubted = append(n.doubted, dir)
	own := d.addStat(folder.fd, ".", 0)
	hasOtherNames := changedSince(&own, earlier.Taken)
	if hasOtherNames {
		n.changed = append(n.changed, strings.TrimSuffix(dir, "/"))
	}
	for _, name := range folder.names {
		st := d.addStat(folder.fd, name, unix.AT_SYMLINK_NOFOLLOW)
		if !changedSince(&st, earlier.Taken) {
			continue
		}
		if isFolder(&st) && hasOtherNames {
			n.arrived = append(n.arrived, dir+name+"/")
		}
		if !isFolder(&st) && !isSkipped(dir+name, earlier.Ignored) {
			n.changed = append(n.changed, dir+name)
		}
	}
}

// doubtedAfterReport adds to the doubted folders all that have arrived or have ceased to be ignored, and those below them.
func (p *Pass) doubtedAfterReport(next *watch) []string {
	pending := slices.Clone(p.news.arrived)
	for _, name := range slices.Concat(p.earlier.Ignored, p.earlier.Opaque) {
		if strings.HasSuffix(name, "/") {
			pending = append(pending, name)
		}
	}
	doubted := slices.Clone(p.news.doubted)
	isVisited := map[string]bool{}
	for i := 0; i < len(pending); i++ {
		dir := pending[i]
		if isVisited[dir] || next.hidesFolderOf(dir) {
			continue
		}
		isVisited[dir] = true
		folder, exists := p.digest.openFolder(dir)
		if !exists {
			continue
		}
		doubted = append(doubted, dir)
		for _, name := range folder.names {
			if below := p.digest.slashIfFolder(dir + name); strings.HasSuffix(below, "/") {
				pending = append(pending, below)
			}
		}
		folder.close()
	}
	slices.Sort(doubted)
	return slices.Compact(doubted)
}

// doubtedAfterWalk picks the doubted folders from all that a walk has met. A move changes the folder and its new parent.
func (p *Pass) doubtedAfterWalk() []string {
	var doubted []string
	isNew := map[string]bool{}
	isDoubted := map[string]bool{}
	hasDoubtedTree := map[string]bool{}
	for _, dir := range p.digest.paths.sortedFolders() {
		st := p.digest.fork().addStat(p.digest.root, "./"+dir, unix.AT_SYMLINK_NOFOLLOW)
		isNew[dir] = changedSince(&st, p.news.monitor)
		if dir == "" {
			continue
		}
		parent := parentOf(dir)
		mayHaveArrived := isNew[dir] && isNew[parent]
		arrivedUnseen := mayHaveArrived && isDoubted[parent]
		hasDoubtedTree[dir] = arrivedUnseen || hasDoubtedTree[parent]
		isDoubted[dir] = mayHaveArrived || hasDoubtedTree[dir]
		if isDoubted[dir] {
			doubted = append(doubted, dir)
		}
	}
	return doubted
}

// parentOf returns the folder that a file or a folder is in.
func parentOf(name string) string {
	dir, _ := path.Split(strings.TrimSuffix(name, "/"))
	return dir
}
