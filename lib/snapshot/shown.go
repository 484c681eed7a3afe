package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"

	"fl/lib/fault"
	"fl/lib/fsutil"
)

// maxCachedText is the size up to which the text of a diff is cached.
const maxCachedText = 256 << 10

// Shown is a task's diff, with all that showing it takes.
type Shown struct {
	Diff     Diff
	Identity Identity
	Nested   []string
	Held     []string

	cacheFile string
	cached    *cachedDiff  // nil if the diff is not to be cached
	newEntry  cacheEntry   // set if the worktree has been stamped anew. Write saves it
	awaitSeen func() error // set while the work is being marked as seen
}

// Notes returns what a reader must know beside the diff and the held files, given the task's name.
func (s Shown) Notes(name string) []string {
	notes := []string{}
	if conflicts := s.Diff.Conflicts; len(conflicts) > 0 {
		notes = append(notes, fmt.Sprintf("%s conflicts with %s in %s; these are its own changes", name, s.Diff.Target, fault.List(conflicts)))
	}
	if len(s.Nested) > 0 {
		notes = append(notes, s.NestedNote())
	}
	return notes
}

// NestedNote names the repositories inside the worktree.
func (s Shown) NestedNote() string {
	return "left out, being other repositories: " + fault.List(s.Nested)
}

// cachedDiff is a Shown that holds for as long as its Key does.
type cachedDiff struct {
	Key       string // see diffKey
	From, To  string
	Identity  Identity
	Held      []string
	Conflicts []string
	Seen      bool
	Format    string // in which Text was written, or "" if the text was too long to keep
	Text      []byte
}

// DiffCache returns the file in which Show keeps a diff, given the cache file that it shares with Summarise.
func DiffCache(cache string) string { return cache + "-diff" }

// diffKey stands for all that a diff depends on: the worktree, the target, the landings and the stack.
func (w Work) diffKey(entry cacheEntry, p position) string {
	return fmt.Sprint(entry.stamp.Digest, p.Tip, w.Target, w.Refs.Landings, w.stackKey())
}

// Show returns what a merge would bring. It shares the file at cache with Summarise, and asks git only what that leaves open.
// Seen says that the user is about to review the work, which is on record once Write has returned.
func (w Work) Show(ctx context.Context, cache string, seen bool) (Shown, error) {
	p, err := w.readPositionOnTarget(ctx)
	if err != nil {
		return Shown{}, err
	}
	found := w.lookUp(ctx, cache, p.Head)
	entry, fresh := found.cacheEntry, found.check.Unchanged
	if fresh {
		if cached := w.loadDiff(ctx, cache, w.diffKey(entry, p)); cached != nil {
			return w.showCached(ctx, cache, cached, seen), nil
		}
	}

	var shown Shown
	read := func(p position, paths []string) (Files, error) {
		s, err := w.readSnapshot(ctx, p, paths, nil)
		if err != nil {
			return Files{}, err
		}
		shown, err = s.showMerge(ctx, seen)
		return s.Files, err
	}
	if fresh {
		_, err = read(p, entry.summary.Uncommitted)
	} else {
		entry, err = w.readAndStamp(ctx, p, found, read)
		shown.newEntry = entry
	}
	if err != nil {
		return Shown{}, err
	}
	if entry.stamp.Digest != "" { // if a file has changed meanwhile, this stamp never matches again
		shown.cacheUnder(cache, w.diffKey(entry, p))
	}
	return shown, nil
}

// showMerge shows what a merge would bring, for a snapshot that has no Commit yet.
func (s *Snapshot) showMerge(ctx context.Context, seen bool) (Shown, error) {
	shown, err := s.Show(ctx, Diff{}, seen) // first, so that the work is marked as seen while it is merged
	if err != nil {
		return Shown{}, err
	}
	base := shown.Identity.Base
	if base != s.Tip { // only a real merge needs the commit
		if err := s.setCommit(ctx); err != nil {
			return Shown{}, err
		}
	}
	shown.Diff, err = s.diffFrom(ctx, base)
	return shown, err
}

// loadDiff returns the cached diff if it has that key, and git gc has left its trees. Otherwise it returns nil.
func (w Work) loadDiff(ctx context.Context, cache, key string) *cachedDiff {
	var cached cachedDiff
	if !fsutil.ReadJSON(DiffCache(cache), &cached) || cached.Key != key {
		return nil
	}
	if !w.Repo.Has(ctx, cached.To) || !w.Repo.Has(ctx, cached.Identity.Tree) {
		return nil
	}
	return &cached
}

func (w Work) showCached(ctx context.Context, cache string, cached *cachedDiff, seen bool) Shown {
	shown := Shown{
		Diff:      Diff{Work: w, From: cached.From, To: cached.To, Conflicts: cached.Conflicts},
		Identity:  cached.Identity,
		Held:      cached.Held,
		cacheFile: cache,
		cached:    cached,
	}
	if seen && !cached.Seen {
		shown.startMarkingSeen(ctx, w)
	}
	return shown
}

// cacheUnder has Write cache the diff.
func (s *Shown) cacheUnder(cache, key string) {
	s.cacheFile = cache
	s.cached = &cachedDiff{
		Key:       key,
		From:      s.Diff.From,
		To:        s.Diff.To,
		Identity:  s.Identity,
		Held:      s.Held,
		Conflicts: s.Diff.Conflicts,
	}
}

// Show is Work.Show for any diff of the snapshot, and uses no cache.
func (s *Snapshot) Show(ctx context.Context, d Diff, seen bool) (Shown, error) {
	identity, err := s.Identity(ctx)
	if err != nil {
		return Shown{}, err
	}
	shown := Shown{Diff: d, Identity: identity, Nested: s.Nested, Held: s.Held()}
	if seen {
		shown.startMarkingSeen(ctx, s.Work)
	}
	return shown, nil
}

func (s *Shown) startMarkingSeen(ctx context.Context, w Work) {
	var marking errgroup.Group
	seen := s.Identity
	marking.Go(func() error { return w.MarkSeen(ctx, seen) })
	s.awaitSeen = marking.Wait
}

// Changes is Diff.Changes.
func (s Shown) Changes(ctx context.Context) ([]Change, error) { return s.Diff.Changes(ctx) }

// Write is Diff.Write, and caches what it can for the next time.
func (s Shown) Write(ctx context.Context, w io.Writer, colour bool, format ...string) error {
	formatKey := fmt.Sprint(colour, format)
	if s.cached != nil && s.cached.Format == formatKey && s.awaitSeen == nil {
		_, err := w.Write(s.cached.Text)
		return err
	}
	var saving sync.WaitGroup
	defer saving.Wait()
	saving.Go(func() { s.newEntry.save(s.cacheFile) })

	text := &boundedBuffer{limit: maxCachedText}
	err := s.Diff.Write(ctx, io.MultiWriter(w, text), colour, format...)
	if s.awaitSeen != nil {
		err = errors.Join(err, s.awaitSeen())
	}
	if err != nil {
		return err
	}
	if s.cached != nil {
		s.saveDiff(formatKey, text)
	}
	return nil
}

func (s Shown) saveDiff(formatKey string, text *boundedBuffer) {
	if s.awaitSeen != nil {
		s.cached.Seen = true
	}
	s.cached.Format, s.cached.Text = formatKey, text.data
	if text.overflowed {
		s.cached.Format, s.cached.Text = "", nil
	}
	_ = fsutil.WriteJSON(DiffCache(s.cacheFile), s.cached) // without it the next diff is only slower
}

// boundedBuffer keeps what is written to it, until that is more than its limit. A write never fails.
type boundedBuffer struct {
	limit      int
	data       []byte
	overflowed bool
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	if len(b.data)+len(data) > b.limit {
		b.overflowed = true
	}
	if !b.overflowed {
		b.data = append(b.data, data...)
	}
	return len(data), nil
}
