package snapshot

import (
	"context"
	"fmt"
)

// What the user last reviewed is kept in two refs: a tree, and the HEAD of that time. In format 1 the first was a commit,
// and there was no second.

func (w Work) seenTreeRef() string { return TaskRefs(w.ID) + "seen" }
func (w Work) seenHeadRef() string { return TaskRefs(w.ID) + "seen-head" }

// MarkSeen records that the user has reviewed the work.
func (w Work) MarkSeen(ctx context.Context, seen Identity) error {
	err := w.Repo.Git().UpdateRefs(ctx, "fl: seen", "update "+w.seenTreeRef()+" "+seen.Tree, "update "+w.seenHeadRef()+" "+seen.Head)
	if err != nil {
		return fmt.Errorf("mark the work as seen: %w", err)
	}
	return nil
}

// lastSeen returns a commit of what MarkSeen was last given, or "".
func (w Work) lastSeen(ctx context.Context) (string, error) {
	g := w.Repo.Git()
	head, err := g.Resolve(ctx, w.seenHeadRef())
	if err != nil {
		return "", err
	}
	if head == "" {
		return g.Resolve(ctx, w.seenTreeRef())
	}
	return g.InternalCommit(ctx, "Seen work", w.seenTreeRef()+"^{tree}", head)
}

// SinceSeen returns what has changed since MarkSeen, and whether that was ever called. If not, it returns the whole diff.
func (s *Snapshot) SinceSeen(ctx context.Context) (d Diff, seenBefore bool, err error) {
	seen, err := s.lastSeen(ctx)
	if err != nil {
		return Diff{}, false, fmt.Errorf("read what was last seen: %w", err)
	}
	if seen == "" {
		d, err = s.Diff(ctx)
		return d, false, err
	}
	return s.since(ctx, seen), true, nil
}

// since returns what the task has done since a commit of its earlier work.
func (s *Snapshot) since(ctx context.Context, commit string) Diff {
	return Diff{Work: s.Work, From: s.withTakenFromTarget(ctx, commit), To: s.Tree}
}

// withTakenFromTarget adds to an earlier commit what the task has since taken from its target, since that is not its work.
// If the two do not merge, it returns the commit as it is.
func (s *Snapshot) withTakenFromTarget(ctx context.Context, commit string) string {
	g := s.Repo.Git()
	shared, err := g.Output(ctx, "merge-base", s.Head, s.Tip)
	if err != nil {
		return commit
	}
	tree, conflicts, err := g.Merge(ctx, commit, shared)
	if err != nil || len(conflicts) > 0 {
		return commit
	}
	return tree
}
