package review

import (
	"context"
	"encoding/json"
	"fmt"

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
		shown.kept = &keptDiff{key, d.From, d.To, s.Commit, d.Conflicts, false}
		shown.keep()
	}
	return shown, err
}

func (s Shown) keep() {
	content, _ := json.Marshal(s.kept)             // it has only plain fields
	_ = small.Replace(DiffCache(s.cache), content) // without it the next is only slower
}

// MarkSeen records that the user has reviewed the work, unless they have already as it is.
func (s Shown) MarkSeen(ctx context.Context) error {
	if s.kept != nil && s.kept.Seen {
		return nil
	}
	err := s.Diff.MarkSeen(ctx, s.Commit)
	if err == nil && s.kept != nil {
		s.kept.Seen = true
		s.keep()
	}
	return err
}
