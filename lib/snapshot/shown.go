package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"

	"fl/lib/fsutil"
)

// Shown is a task's diff, with all that showing it takes.
type Shown struct {
	Diff     Diff
	Identity Identity
	Nested   []string
	Held     []string
	kept     *keptDiff
	proof    proof // if it is new
	cache    string
	marked   func() error // if it is being marked as seen, waits for that
}

// keptDiff is a Shown that holds for as long as its worktree's proof, its target and the landings are those in Key.
type keptDiff struct {
	Key, From, To string
	Identity      Identity
	Held          []string
	Conflicts     []string
	Seen          bool
	Format        string // in which it was last written, if that was short
	Text          []byte
}

// DiffCache returns the file in which Show keeps a diff, given that of the proof.
func DiffCache(cache string) string { return cache + "-diff" }

// Show returns what a merge would bring. It shares the proof at cache with Summarise, and asks git only what that leaves open.
// Seen says that the user is about to review it, which is on record once Write has returned.
func (w Work) Show(ctx context.Context, cache string, seen bool) (shown Shown, err error) {
	p, err := w.bothEnds(ctx)
	if err != nil {
		return shown, err
	}
	read := func(paths []string) (Files, error) {
		s, err := w.snapshotOf(ctx, p, paths, nil)
		if err != nil {
			return Files{}, err
		}
		if shown, err = s.Show(ctx, Diff{}, seen); err != nil {
			return Files{}, err
		}
		shown.Diff, err = s.Diff(ctx)
		return s.Files, err
	}
	proof := readProof(cache)
	key := func() string { return fmt.Sprint(proof.Digest, p.Tip, w.Target, w.Refs.Landings) }
	if kept := (keptDiff{}); !w.holds(ctx, proof, p.Head) {
		proof, err = w.glance(ctx, &p, read)
		shown.proof = proof
	} else if fsutil.ReadJSON(DiffCache(cache), &kept) && kept.Key == key() && w.Repo.Has(ctx, kept.To) && w.Repo.Has(ctx, kept.Identity.Tree) {
		shown = Shown{Diff: Diff{w, kept.From, kept.To, kept.Conflicts}, Identity: kept.Identity, Held: kept.Held, kept: &kept, cache: cache}
		if seen && !kept.Seen {
			shown.markSeen(ctx, w)
		}
		return shown, nil
	} else {
		_, err = read(proof.Uncommitted)
	}
	if d := shown.Diff; err == nil && proof.Digest != "" { // if a file has changed meanwhile, this proof will never hold again
		shown.cache, shown.kept = cache, &keptDiff{Key: key(), From: d.From, To: d.To, Identity: shown.Identity, Held: shown.Held, Conflicts: d.Conflicts}
	}
	return shown, err
}

// Show is Work.Show for any diff of the snapshot.
func (s *Snapshot) Show(ctx context.Context, d Diff, seen bool) (Shown, error) {
	identity, err := s.Identity(ctx)
	if err != nil {
		return Shown{}, err
	}
	shown := Shown{Diff: d, Identity: identity, Nested: s.Nested, Held: s.Held()}
	if seen {
		shown.markSeen(ctx, s.Work)
	}
	return shown, nil
}

func (s *Shown) markSeen(ctx context.Context, w Work) {
	var marking errgroup.Group
	seen := s.Identity
	marking.Go(func() error { return w.MarkSeen(ctx, seen) })
	s.marked = marking.Wait
}

// Write is Diff.Write, and keeps for the next time what it can.
func (s Shown) Write(ctx context.Context, w io.Writer, colour bool, format ...string) error {
	kept, style := cmp.Or(s.kept, &keptDiff{}), fmt.Sprint(colour, format)
	if kept.Format == style && s.marked == nil {
		_, err := w.Write(kept.Text)
		return err
	}
	var saving sync.WaitGroup
	defer saving.Wait()
	saving.Go(func() { s.proof.save(s.cache) })
	text := &head{room: 256 << 10}
	err := s.Diff.Write(ctx, io.MultiWriter(w, text), colour, format...)
	if s.marked != nil {
		kept.Seen, err = true, errors.Join(err, s.marked())
	}
	if s.kept == nil || err != nil {
		return err
	}
	if kept.Format, kept.Text = "", nil; text.room >= 0 {
		kept.Format, kept.Text = style, text.kept
	}
	_ = fsutil.WriteJSON(DiffCache(s.cache), kept) // without it the next is only slower
	return nil
}

// head keeps what is written to it, for as long as it has room.
type head struct {
	kept []byte
	room int
}

func (h *head) Write(data []byte) (int, error) {
	if h.room -= len(data); h.room >= 0 {
		h.kept = append(h.kept, data...)
	}
	return len(data), nil
}
