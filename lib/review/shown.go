package review

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"fl/lib/small"
)

// Shown is a task's diff, with all that showing it takes.
type Shown struct {
	Diff     Diff
	Commit   string // of the snapshot
	Nested   []string
	kept     *keptDiff
	cache    string
	Unproved bool // git had to look at every file, and will again until the worktree has been summarised
}

// keptDiff is a Shown that holds for as long as its worktree's proof, its target and the landings are those in Key.
type keptDiff struct {
	Key, From, To, Commit string
	Conflicts             []string
	Seen                  bool
	Format                string // in which it was last written, if that was short
	Text                  []byte
}

// DiffCache returns the file in which Show keeps a diff, given that of the proof.
func DiffCache(cache string) string { return cache + "-diff" }

// Show returns what a merge would bring. With the proof that Summarise keeps at cache, it asks git only what that leaves open.
func (w Work) Show(ctx context.Context, cache string) (Shown, error) {
	p, err := w.ends(ctx)
	if err != nil {
		return Shown{}, err
	}
	proof, paths := readProof(cache), everything
	key, proved := fmt.Sprint(proof.Digest, p.Tip, w.Refs.Landings), w.holds(ctx, proof, p.Head)
	if proved {
		var kept keptDiff
		content, _ := small.Read(DiffCache(cache))
		if paths = proof.Uncommitted; json.Unmarshal(content, &kept) == nil && kept.Key == key && w.Repo.Has(ctx, kept.To) && w.Repo.Has(ctx, kept.Commit) {
			return Shown{Diff: Diff{w, kept.From, kept.To, kept.Conflicts}, Commit: kept.Commit, kept: &kept, cache: cache}, nil
		}
	}
	s, err := w.snapshotOf(ctx, p, paths, nil)
	if err != nil {
		return Shown{}, err
	}
	d, err := s.Diff(ctx)
	shown := Shown{Diff: d, Commit: s.Commit, Nested: s.Nested, Unproved: !proved, cache: cache}
	if err == nil && proved { // if a file has changed meanwhile, this proof will never hold again
		shown.kept = &keptDiff{Key: key, From: d.From, To: d.To, Commit: s.Commit, Conflicts: d.Conflicts}
	}
	return shown, err
}

// Write is Diff.Write, and with seen also records that the user has reviewed the work.
func (s Shown) Write(ctx context.Context, w io.Writer, colour, seen bool, format ...string) (err error) {
	var written, marked error
	kept, style := cmp.Or(s.kept, &keptDiff{}), fmt.Sprint(colour, format)
	if kept.Format == style && (kept.Seen || !seen) {
		_, err := w.Write(kept.Text)
		return err
	}
	var marking sync.WaitGroup
	if seen && !kept.Seen {
		marking.Go(func() { marked = s.Diff.MarkSeen(ctx, s.Commit) })
	}
	text := &head{room: 256 << 10}
	written = s.Diff.Write(ctx, io.MultiWriter(w, text), colour, format...)
	if marking.Wait(); s.kept == nil || written != nil || marked != nil {
		return cmp.Or(written, marked)
	}
	if kept.Seen, kept.Format, kept.Text = kept.Seen || seen, "", nil; text.room >= 0 {
		kept.Format, kept.Text = style, text.kept
	}
	content, _ := json.Marshal(kept)               // it has only plain fields
	_ = small.Replace(DiffCache(s.cache), content) // without it the next is only slower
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
