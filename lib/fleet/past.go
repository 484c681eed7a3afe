package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"fl/lib/fault"
	"fl/lib/git"
	"fl/lib/snapshot"
	"fl/lib/state"
)

// What has become of tasks is in two places. The steps have it for as long as it can be undone, and the log for as long
// as that is kept. Either may outlast the other.

// merge is a landing, with its task as it was then.
type merge struct {
	task state.Task
	state.Landing
}

// history is the merges and removals that have not been undone, oldest first.
type history struct {
	merges  []merge
	removed []state.Task
}

func (f *Fleet) history(ctx context.Context) (history, error) {
	var h history
	records, err := f.Store.Load()
	if err != nil {
		return h, err
	}
	err = f.Store.Events(ctx, "", false, func(event state.Event) error {
		h.addEvent(event)
		return nil
	})
	if err != nil {
		return h, fmt.Errorf("read the history: %w", err)
	}
	for _, step := range records.Steps {
		if step.Landing != nil {
			h.merges = slices.DeleteFunc(h.merges, func(m merge) bool { return m.task.ID == step.Task.ID && m.Landing == *step.Landing })
			h.merges = append(h.merges, merge{task: step.Task, Landing: *step.Landing})
		}
		if step.Removal != nil {
			h.removed = append(h.removed, step.Task)
		}
	}
	h.removed = slices.DeleteFunc(h.removed, func(t state.Task) bool { return records.Task(t.ID) != nil })
	return h, nil
}

func (h *history) addEvent(event state.Event) {
	switch {
	case event.Record == nil:
	case event.Type == "rm":
		h.removed = append(h.removed, *event.Record)
	case event.Type == "merge" && event.Landing != nil:
		h.merges = append(h.merges, merge{task: *event.Record, Landing: *event.Landing})
	case event.Type == "undo" && event.Landing != nil:
		h.merges = slices.DeleteFunc(h.merges, func(m merge) bool { return m.task.ID == event.ID && m.Landing == *event.Landing })
	}
}

// FindEver is Find, and also finds the last task that had the name, if that has been removed.
func (f *Fleet) FindEver(ctx context.Context, name string) (*Task, error) {
	r, err := f.read(ctx)
	if err != nil {
		return nil, err
	}
	t, notFound := r.find(ctx, name)
	isElsewhere := t != nil && r.Repo != nil && !r.isLocal(t) && t.Name == name
	if !isElsewhere && fault.CodeOf(notFound) != fault.Failed {
		return t, notFound
	}
	h, err := f.history(ctx)
	if err != nil {
		return nil, err
	}
	var others []*Task
	for _, record := range slices.Backward(h.removed) {
		if !isNamed(&record, name) {
			continue
		}
		removed := r.removedTask(ctx, record)
		if r.isLocal(removed) {
			return removed, nil
		}
		if !slices.ContainsFunc(others, func(other *Task) bool { return other.Repo == removed.Repo }) {
			others = append(others, removed)
		}
	}
	if t != nil || len(others) == 0 {
		return t, notFound
	}
	if len(others) > 1 {
		r.name(others)
		return nil, ambiguous(name, others)
	}
	return others[0], nil
}

func (r *reading) removedTask(ctx context.Context, record state.Task) *Task {
	var repo *repository
	if record.GitDir != "" {
		repo = r.newRepository(ctx, &git.Repo{Root: record.Repo, Common: record.GitDir})
	}
	t := r.newTask(record, repo, nil)
	t.Removed = true
	r.name([]*Task{t})
	t.readStatus(r.live)
	return t
}

// FindByNameOrCommit is FindEver and, for a name that no task has had, the task that landed that commit.
func (f *Fleet) FindByNameOrCommit(ctx context.Context, name string) (*Task, error) {
	t, notFound := f.FindEver(ctx, name)
	if fault.CodeOf(notFound) != fault.Failed || strings.HasPrefix(name, "-") {
		return t, notFound
	}
	t, err := f.findByCommit(ctx, name)
	if t == nil && err == nil {
		return nil, notFound
	}
	return t, err
}

// findByCommit returns the task that landed a commit, or nil if rev names no commit. Outside a repository, and from
// another machine, it looks in each that has had a merge.
func (f *Fleet) findByCommit(ctx context.Context, rev string) (*Task, error) {
	r, err := f.read(ctx)
	if err != nil {
		return nil, err
	}
	h, err := f.history(ctx)
	if err != nil {
		return nil, err
	}
	var notLanded error
	for _, repo := range r.reposToSearch(h) {
		commit, _ := repo.Git().Resolve(ctx, rev) // it is then no commit of this repository
		if commit == "" {
			continue
		}
		record := h.landerOf(ctx, repo, commit)
		if record == nil {
			notLanded = fault.New(fault.Failed, "no task is named %q, and none on record has landed commit %.12s", rev, commit).
				Hint("see the merges that are: fl events --type merge")
			continue
		}
		if r.records.Task(record.ID) != nil {
			return r.find(ctx, ":"+record.ID)
		}
		for _, removed := range h.removed {
			if removed.ID == record.ID {
				record = &removed
			}
		}
		return r.removedTask(ctx, *record), nil
	}
	return nil, notLanded
}

func (r *reading) reposToSearch(h history) (repos []*git.Repo) {
	if r.Repo != nil && r.Alias == "" {
		return []*git.Repo{r.Repo}
	}
	for _, m := range slices.Backward(h.merges) {
		if !slices.ContainsFunc(repos, func(repo *git.Repo) bool { return repo.Common == m.task.GitDir }) {
			repos = append(repos, &git.Repo{Root: m.task.Repo, Common: m.task.GitDir})
		}
	}
	return repos
}

// landerOf returns the task whose merge first brought a commit to a target, or nil.
func (h *history) landerOf(ctx context.Context, repo *git.Repo, commit string) *state.Task {
	merges := slices.DeleteFunc(slices.Clone(h.merges), func(m merge) bool { return m.task.GitDir != repo.Common })
	var tips strings.Builder
	for _, m := range merges {
		if m.After == commit {
			return &m.task
		}
		tips.WriteString(m.After + "\n")
	}
	// One walk finds all that descend from the commit. If git fails, none is known to.
	later, _ := repo.Git().Feed(tips.String()).Lines(ctx, "rev-list", "--ancestry-path", "--ignore-missing", "--stdin", "^"+commit)
	for _, m := range merges {
		hadIt := m.Before == commit || slices.Contains(later, m.Before)
		if !hadIt && slices.Contains(later, m.After) {
			return &m.task
		}
	}
	return nil
}

// landings returns the moves of its target that a task has made, oldest first.
func (f *Fleet) landings(ctx context.Context, t *Task) (snapshot.Landed, error) {
	landed := snapshot.Landed{Repo: t.Git}
	h, err := f.history(ctx)
	for _, m := range h.merges {
		if m.task.ID == t.ID {
			landed.Add(m.Before, m.After)
		}
	}
	return landed, err
}

// OnlyLanded returns what a task has landed if that is all that it has to show, and otherwise nil.
func (f *Fleet) OnlyLanded(ctx context.Context, t *Task) (*snapshot.Landed, error) {
	if t.Merged.IsZero() {
		return nil, nil
	}
	if !t.Removed && !t.missing {
		f.Count(ctx, []*Task{t})
		if t.Review == nil || t.Review.Files > 0 {
			return nil, nil
		}
	}
	landed, err := f.landings(ctx, t)
	if err != nil || len(landed.Moves) == 0 {
		return nil, err
	}
	return &landed, nil
}
