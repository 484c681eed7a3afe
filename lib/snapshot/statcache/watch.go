package statcache

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"fl/lib/diag"
	"fl/lib/fsutil"
	"fl/lib/git"
)

// watch is the part of a stamp by which the user's file monitor can stand in for the lstats.
type watch struct {
	Monitor time.Time `json:"monitor"` // when the daemon started
	Token   string    `json:"token"`   // "" if the monitor is of no use for this stamp
	Taken   time.Time `json:"taken"`   // just before the token was

	Outside    outsideDigests `json:"outside"`
	PlainIndex bool           `json:"plain_index"`

	Ignored []string `json:"ignored"` // sorted
	Opaque  []string `json:"opaque"`  // sorted
	Doubted []string `json:"doubted"` // see doubt.go
}

// news is what has happened in a worktree since its last stamp, by the monitor.
type news struct {
	monitor time.Time
	token   string
	taken   time.Time

	complete bool     // the rest is set
	changed  []string // files and folders, with no final slash. None is ignored
	arrived  []string // the folders among those that may have come from elsewhere
	doubted  []string // the folders that are still doubted
}

// askMonitor returns the news since an earlier watch, which may be nil. It returns nil if no monitor answers.
func (c Checkout) askMonitor(ctx context.Context, earlier *watch) *news {
	monitor := c.Repo.MonitorOf(ctx, c.Worktree)
	if monitor == nil {
		return nil
	}
	n := &news{monitor: monitor.Started, taken: time.Now()}
	token := ""
	if n.continues(earlier) {
		token = earlier.Token
	}
	report, err := monitor.ChangesSince(ctx, token)
	if err != nil {
		diag.Tracef("%s: %v", c.Worktree.Path, err)
		return nil
	}
	n.token = report.Token
	if report.Complete && token != "" {
		n.sift(c.Worktree.Path, earlier, report.Paths)
	}
	diag.Tracef("file monitor of %s (complete: %v, events: %d, changes: %d)", c.Worktree.Path, n.complete, len(report.Paths), len(n.changed))
	return n
}

// continues reports whether the news comes from the same run of the daemon as a watch, which may be nil.
func (n *news) continues(earlier *watch) bool {
	return earlier != nil && earlier.Monitor.Equal(n.monitor)
}

// sift keeps the events that matter, and adds what the monitor may have missed.
func (n *news) sift(root string, earlier *watch, events []string) {
	d := openDigest(root)
	defer d.close()
	for _, event := range events {
		if earlier.hidesFolderOf(event) {
			continue
		}
		name := d.slashIfFolder(event)
		if isSkipped(name, earlier.Ignored) {
			continue
		}
		n.changed = append(n.changed, event)
		if name != event {
			n.arrived = append(n.arrived, name)
		}
	}
	n.lookAtDoubted(d, earlier, events)
	n.complete = !d.failed
}

// hidesFolderOf reports whether a path is in an ignored folder, or deeper in an opaque one than the names that matter.
func (w *watch) hidesFolderOf(name string) bool {
	for end := range len(name) {
		if name[end] != '/' {
			continue
		}
		dir, rest := name[:end+1], name[end+1:]
		if hasSorted(w.Ignored, dir) {
			return true
		}
		if hasSorted(w.Opaque, dir) && strings.Contains(rest, "/") {
			return true
		}
	}
	return false
}

func hasSorted(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

// ReportedPaths is ChangedPaths with no walk, for a worktree whose monitor knows what has changed since the stamp.
// Suspects is the paths at which the worktree, as it was stamped, may differ from today's HEAD.
// If it cannot tell, ChangedPaths is still to be called.
func (p *Pass) ReportedPaths(ctx context.Context, index *git.Index, suspects []string, limit int) (paths []string, known bool) {
	if !p.HasReport() || !index.Plain {
		return nil, false
	}
	if slices.ContainsFunc(p.news.changed, bearsOnOtherPaths) {
		return nil, false
	}
	paths = topmost(slices.Concat(suspects, p.news.changed))
	if len(paths) > limit || p.checkout.maySpellOtherwise(ctx, index, paths) {
		return nil, false
	}
	p.reported = true
	p.plainIndex = true
	return paths, true
}

// HasReport reports whether the monitor knows what has changed since the stamp, and git's rules are as they were.
func (p *Pass) HasReport() bool {
	if p.news == nil || !p.news.complete {
		return false
	}
	return p.earlier.PlainIndex && p.earlier.Outside.Rules == p.outside.Rules
}

// bearsOnOtherPaths reports whether a path holds rules, or is in the git directory of a nested repository.
func bearsOnOtherPaths(name string) bool {
	for part := range strings.SplitSeq(strings.ToLower(name), "/") {
		if part == git.DotGit || part == ".gitignore" || part == ".gitattributes" {
			return true
		}
	}
	return false
}

// topmost returns the paths that are not below another, each once.
func topmost(paths []string) []string {
	set := fsutil.NewPathSet(paths)
	kept := slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return set.Covers(path.Dir(strings.TrimSuffix(name, "/"))) })
	slices.Sort(kept)
	return slices.Compact(kept)
}

// maySpellOtherwise reports whether the index may have a path in another case or another form of Unicode than the disk has.
// Git would not find its entry under the name that the monitor gives.
func (c Checkout) maySpellOtherwise(ctx context.Context, index *git.Index, paths []string) bool {
	if !c.Repo.FoldsNames(ctx) {
		return false
	}
	for _, name := range paths {
		if utf8.RuneCountInString(name) != len(name) {
			return true
		}
		for _, entry := range index.Entries {
			start := entry.Path[:min(len(name), len(entry.Path))]
			if len(start) == len(name) && start != name && strings.EqualFold(start, name) {
				return true
			}
		}
	}
	return false
}

// newWatch returns the watch for what git has read, or nil if there can be none.
func (p *Pass) newWatch(read Reading) *watch {
	if p.news == nil || !p.outsideIsReliable {
		return nil
	}
	w := &watch{
		Monitor:    p.news.monitor,
		Token:      p.news.token,
		Taken:      p.news.taken,
		Outside:    p.outside,
		PlainIndex: p.plainIndex,
		Ignored:    slices.Clone(read.Ignored),
		Opaque:     slices.Sorted(slices.Values(read.Opaque)),
	}
	if p.reported {
		w.Ignored = append(w.Ignored, apartFrom(p.earlier.Ignored, read.Paths)...)
	}
	w.Ignored = slices.DeleteFunc(w.Ignored, isLostInJSON)
	slices.Sort(w.Ignored)
	w.Ignored = slices.Compact(w.Ignored)
	if p.reported {
		w.Doubted = p.doubtedAfterReport(w)
	} else {
		w.Doubted = p.doubtedAfterWalk()
	}
	if p.digest.failed || slices.ContainsFunc(slices.Concat(w.Opaque, w.Doubted), isLostInJSON) {
		return &watch{Monitor: w.Monitor}
	}
	return w
}

// hasToken reports whether the monitor can check a stamp with this watch, which may be nil.
func (w *watch) hasToken() bool { return w != nil && w.Token != "" }

// apartFrom returns the ignored paths about which git has said nothing new, since they are not at, above or below what it read.
func apartFrom(ignored, read []string) []string {
	if slices.Contains(read, ".") {
		return nil
	}
	set := fsutil.NewPathSet(read)
	return slices.DeleteFunc(slices.Clone(ignored), func(name string) bool {
		return set.Covers(name) || set.IsBelow(strings.TrimSuffix(name, "/"))
	})
}

func isLostInJSON(name string) bool { return !utf8.ValidString(name) }

// renewed returns the watch as of some news in which nothing has changed.
func (w *watch) renewed(n *news) *watch {
	next := *w
	next.Token = n.token
	next.Taken = n.taken
	if n.complete {
		next.Doubted = n.doubted
	}
	return &next
}

// digest stands for the state of a worktree whose files have no digest of their own.
func (w *watch) digest() string {
	return hash(fmt.Append(nil, w.Outside.All, w.Token, w.Taken.UnixNano()))
}

// changedSince reports whether a file may have been written since then.
func changedSince(st *unix.Stat_t, then time.Time) bool {
	return !fsutil.IsTickBefore(st.Ctim.Nano(), then)
}
