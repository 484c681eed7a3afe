package snapshot

import (
	"context"
	"crypto/sha256"
	"fmt"
)

// Identity is all that decides what a merge would bring: the content, the commits, where they start, and where they go.
// The target may gain other work without changing it.
type Identity struct{ Tree, Head, Base, Target string }

// ID returns the identity as users and scripts pass it around.
func (i Identity) ID() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendln(nil, i.Tree, i.Head, i.Base, i.Target)))
}

// Identity returns the identity of the snapshot as the user could review it: without the held files that were included.
func (s *Snapshot) Identity(ctx context.Context) (Identity, error) {
	base, err := s.Base(ctx)
	return Identity{Tree: s.reviewableTree, Head: s.Head, Base: base, Target: s.Target}, err
}

// Covers reports whether work brings nothing but what was reviewed. That holds too if the work has stood still
// while its target caught up with a part of it, as when the task that it is stacked on lands. Doubt means that it brings more.
func (w Work) Covers(ctx context.Context, reviewed, now Identity) bool {
	if reviewed.Tree != now.Tree || reviewed.Head != now.Head || reviewed.Target != now.Target {
		return false
	}
	caughtUp, err := w.Repo.Git().Contains(ctx, now.Base, reviewed.Base)
	return err == nil && caughtUp
}
