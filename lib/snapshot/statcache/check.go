package statcache

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// Check is the comparison of a Checkout with a Stamp.
type Check struct {
	Unchanged bool // the checkout is as it was when the stamp was made

	checkout Checkout
	stamp    Stamp
	news     *news // nil if no monitor has answered
}

// Check compares the checkout with a stamp, which may be zero. It asks the user's file monitor, if there is one.
// Otherwise it looks first at the paths in likely, so that a change to one of them is found at once.
func (c Checkout) Check(ctx context.Context, stamp Stamp, likely []string) *Check {
	check := &Check{checkout: c, stamp: stamp, news: c.askMonitor(ctx, stamp.Watch)}
	check.Unchanged = stamp.Digest != "" && stamp.Head == c.Head && check.matches(ctx, likely)
	return check
}

func (k *Check) matches(ctx context.Context, likely []string) bool {
	d, outside := k.checkout.openDigest(ctx)
	defer d.close()
	if k.news != nil && k.news.complete {
		return len(k.news.changed) == 0 && outside == k.stamp.Watch.Outside
	}
	if k.news != nil && !k.news.continues(k.stamp.Watch) {
		return false // it takes a pass to start a watch
	}
	return k.stamp.matchesFiles(d, outside, likely)
}

func (s Stamp) matchesFiles(d *statDigest, outside outsideDigests, likely []string) bool {
	if len(s.paths) == 0 {
		return false
	}
	var foundNewer atomic.Bool
	if len(likely) > 0 {
		d.fork().addAgain(listInRoot(likely), s.NewestCtime, &foundNewer)
		if foundNewer.Load() {
			return false
		}
	}
	d.inParallel(len(s.paths), func(part *statDigest, from, to int) {
		part.addAgain(s.paths.folders(from, to), s.NewestCtime, &foundNewer)
	})
	return !foundNewer.Load() && outside.with(d) == s.Digest
}

// Renewed returns the stamp of an Unchanged checkout with the monitor's latest token, and whether that is worth saving.
// With an old token the monitor repeats its events, and after some minutes forgets them.
func (k *Check) Renewed() (stamp Stamp, isNewer bool) {
	stamp = k.stamp
	if !k.Unchanged || k.news == nil || !stamp.Watch.hasToken() || k.news.token == stamp.Watch.Token {
		return stamp, false
	}
	stamp.Watch = stamp.Watch.renewed(k.news)
	return stamp, true
}

// outsideDigests stand for what decides a result besides the worktree's files.
type outsideDigests struct {
	Rules string `json:"rules"` // the worktree's place, git's settings, and the files that hold rules
	All   string `json:"all"`   // those, HEAD and the index
}

// with returns the digest of the whole checkout, given that of its files.
func (o outsideDigests) with(files *statDigest) string {
	return hash(fmt.Append(nil, o.All, files.sum))
}

// openDigest starts a digest of the checkout with the files that are outside it. The caller must close the digest.
func (c Checkout) openDigest(ctx context.Context) (*statDigest, outsideDigests) {
	d := openDigest(c.Worktree.Path)
	for _, file := range slices.Concat(c.Repo.StatusRules(ctx, c.Worktree), c.Inputs) {
		d.addStat(unix.AT_FDCWD, file, 0)
	}
	rules := hash(fmt.Append(nil, c.Worktree.Path, "\x00", d.sum, c.settings(ctx)))
	for _, file := range c.Repo.StatusBases(c.Worktree) {
		d.addStat(unix.AT_FDCWD, file, 0)
	}
	return d, outsideDigests{Rules: rules, All: hash(fmt.Append(nil, rules, c.Head, "\x00", d.sum))}
}

// settings returns git's settings, less those that change often and hide no file.
func (c Checkout) settings(ctx context.Context) string {
	var text strings.Builder
	settings, _ := c.Repo.Config(ctx) // if git cannot read them, it cannot read the worktree either
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !strings.HasPrefix(name, "branch.") && !strings.HasPrefix(name, "fl.") {
			text.WriteString("\x00" + name + "=" + settings[name])
		}
	}
	return text.String()
}

func hash(state []byte) string { return fmt.Sprintf("%x", sha256.Sum256(state)) }
