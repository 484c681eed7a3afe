package land

import (
	"context"
	"slices"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/snapshot"
)

// Expectation is the work that the user has read, and means to act on. The zero Expectation is met by any.
type Expectation struct {
	ids []string
	had map[string]snapshot.Identity // by task: the work that had one of the ids when the command began
}

// Expect returns the expectation that each task's work has one of some ids. With several tasks it looks at them now,
// since landing one may change the id of another that is stacked on it.
func Expect(ctx context.Context, f *fleet.Fleet, tasks []*fleet.Task, ids []string) Expectation {
	e := Expectation{ids: ids, had: map[string]snapshot.Identity{}}
	if len(ids) == 0 || len(tasks) < 2 {
		return e
	}
	f.Count(ctx, slices.Clone(tasks))
	for _, t := range tasks {
		if t.Review != nil && slices.Contains(ids, t.Review.Snapshot) {
			e.had[t.ID] = t.Review.Identity
		}
	}
	return e
}

// Check refuses a snapshot of a task that is not what was expected.
func (e Expectation) Check(ctx context.Context, t *fleet.Task, s *snapshot.Snapshot) error {
	if len(e.ids) == 0 {
		return nil
	}
	now, err := s.Identity(ctx)
	if err != nil || slices.Contains(e.ids, now.ID()) || s.Covers(ctx, e.had[t.ID], now) {
		return err
	}
	return fault.New(fault.Refused, "%s has changed since you saw it", t.Ref).Hint("read it again: fl diff %s", t.Ref).
		Offer(fault.ShowDiff, t.ID)
}
