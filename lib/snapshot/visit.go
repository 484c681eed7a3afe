package snapshot

import (
	"context"
	"fmt"
	"strings"
)

// A view that shows the whole diff first has marked the work as seen before the user can ask what is new in it.
// So it keeps the version that was seen before, in a second pair of refs.

func (w Work) earlierTreeRef() string { return TaskRefs(w.ID) + "seen-earlier" }
func (w Work) earlierHeadRef() string { return TaskRefs(w.ID) + "seen-earlier-head" }

// version is work that was once seen. Its tree is "" if there was none.
type version struct{ tree, head string }

// seenVersions returns the version that was seen last, and the one that MarkVisited kept from before it.
func (w Work) seenVersions(ctx context.Context) (last, earlier version, err error) {
	lines, err := w.Repo.Git().Lines(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(tree)", w.seenTreeRef()+"*")
	if err != nil {
		return last, earlier, fmt.Errorf("read what was last seen: %w", err)
	}
	for _, line := range lines {
		fields := strings.Fields(line)
		ref, object := fields[0], fields[1]
		isCommit := len(fields) > 2
		switch {
		case ref == w.seenTreeRef() && isCommit: // format 1
			last = version{tree: fields[2], head: object}
		case ref == w.seenTreeRef():
			last.tree = object
		case ref == w.seenHeadRef():
			last.head = object
		case ref == w.earlierTreeRef():
			earlier.tree = object
		case ref == w.earlierHeadRef():
			earlier.head = object
		}
	}
	return last, earlier, nil
}

// MarkVisited is MarkSeen, and keeps what was seen until now if its content was different.
func (w Work) MarkVisited(ctx context.Context, seen Identity) error {
	last, _, err := w.seenVersions(ctx)
	if err != nil {
		return err
	}
	if last.tree != "" && last.tree != seen.Tree {
		err := w.Repo.Git().UpdateRefs(ctx, "fl: seen earlier",
			"update "+w.earlierTreeRef()+" "+last.tree, "update "+w.earlierHeadRef()+" "+last.head)
		if err != nil {
			return fmt.Errorf("keep what was seen earlier: %w", err)
		}
	}
	return w.MarkSeen(ctx, seen)
}

// SinceEarlierVersion returns what has changed since the last version that was seen and is not this one, and whether there
// is such a version. If not, it returns the whole diff. Seeing the snapshot itself does not change the answer.
func (s *Snapshot) SinceEarlierVersion(ctx context.Context) (d Diff, found bool, err error) {
	from, earlier, err := s.seenVersions(ctx)
	if err != nil {
		return Diff{}, false, err
	}
	if from.tree == s.reviewableTree {
		from = earlier
	}
	if from.tree == "" {
		d, err = s.Diff(ctx)
		return d, false, err
	}
	commit, err := s.Repo.Git().InternalCommit(ctx, "Seen work", from.tree, from.head)
	if err != nil {
		return Diff{}, false, fmt.Errorf("read what was seen earlier: %w", err)
	}
	return s.since(ctx, commit), true, nil
}
