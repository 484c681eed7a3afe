package fleet

import (
	"context"
	"fmt"
	"slices"

	"fl/lib/fault"
	"fl/lib/ledger"
	"fl/lib/lookup"
	"fl/lib/state"
)

// Ever returns every repository's tasks that fl knows of, removed ones too, oldest first.
// They have only their records and refs: it looks at no worktree, and reads no status.
func (f *Fleet) Ever(ctx context.Context) ([]*Task, error) {
	r, err := f.read(ctx)
	if err != nil {
		return nil, err
	}
	withLedger, err := ledger.IDs(f.Store)
	if err != nil {
		return nil, fmt.Errorf("list the tasks' ledgers: %w", err)
	}
	var tasks []*Task
	known := map[string]bool{}
	add := func(record state.Task, removed bool) {
		if record.ID != "" && !known[record.ID] {
			known[record.ID] = true
			tasks = append(tasks, &Task{Task: record, Recorded: true, Removed: removed})
		}
	}
	for _, record := range r.records.Tasks {
		add(*record, false)
	}
	for _, step := range slices.Backward(r.records.Steps) {
		add(step.Task, true)
	}
	for _, id := range withLedger {
		if !known[id] {
			add(ledger.Load(f.Store, id).Record(), true)
		}
	}
	r.name(tasks)
	f.renameShadowed(tasks)
	slices.SortStableFunc(tasks, func(a, b *Task) int { return a.Created.Compare(b.Created) })
	return tasks, nil
}

// renameShadowed refers by id to each task whose name finds one that comes before it.
func (f *Fleet) renameShadowed(tasks []*Task) {
	taken := map[string]bool{}
	for _, t := range tasks {
		if taken[t.Ref] {
			t.Ref = f.Addressed(":" + t.ID)
		}
		taken[t.Ref] = true
	}
}

// Among returns the tasks of Ever that have the names or, with none, those that List would show.
func (f *Fleet) Among(ctx context.Context, ever []*Task, names []string, all bool) (tasks []*Task, err error) {
	place, err := f.Place()
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		everywhere := all || place.Repo == nil
		return slices.DeleteFunc(slices.Clone(ever), func(t *Task) bool { return !everywhere && !f.IsLocal(place, &t.Task) }), nil
	}
	for _, name := range names {
		t, err := f.findAmong(ctx, ever, name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(tasks, t) {
			tasks = append(tasks, t)
		}
	}
	return tasks, nil
}

// findAmong is FindEver, and also finds a task of which only the ledger is left.
func (f *Fleet) findAmong(ctx context.Context, ever []*Task, name string) (*Task, error) {
	known, err := f.FindEver(ctx, name)
	if err != nil && fault.CodeOf(err) != fault.Failed {
		return nil, err
	}
	found := lookup.First(ever, func(t *Task) bool {
		if known != nil {
			return t.ID == known.ID
		}
		return isNamed(&t.Task, name)
	})
	if found == nil {
		return known, err
	}
	return found, nil
}
