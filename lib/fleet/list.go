package fleet

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"fl/lib/agent"
	"fl/lib/env"
	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/layout"
	"fl/lib/state"
)

// List returns the tasks of this repository, most urgent first, without their counts.
// With all, or outside a repository, it returns those of every one.
func (f *Fleet) List(ctx context.Context, all bool) ([]*Task, error) {
	r, err := f.read(ctx)
	if err != nil {
		return nil, err
	}
	return r.list(ctx, all)
}

// Recorded returns every repository's tasks that have a record. It runs no git.
func (f *Fleet) Recorded(ctx context.Context) ([]*Task, error) {
	nowhere := *f
	nowhere.place = func() (Place, error) { return Place{}, nil }
	r, err := nowhere.read(ctx)
	if err != nil {
		return nil, err
	}
	r.recordedOnly = true
	return r.list(ctx, true)
}

func (r *reading) list(ctx context.Context, all bool) ([]*Task, error) {
	tasks, err := r.tasks(ctx, all || r.Repo == nil)
	for _, t := range tasks {
		t.readStatus(r.live)
	}
	Sort(tasks)
	return tasks, err
}

func (t *Task) readStatus(live state.Live) {
	t.Status = state.Status{State: state.Dormant}
	if t.Recorded {
		t.Status, t.Claim = live.Status(t.ID), live.Claimed(t.ID)
	}
	if t.Claim == state.ToStart && !t.Status.Held {
		t.Status.State, t.Status.Message, t.Status.ExitCode = state.Starting, "", nil
	}
	if s := &t.Status; s.ByHand && s.Process.PID != 0 && s.State.Busy() {
		if own := agent.Of(&t.Task).StateOnFile(s.Process.PID); own != "" && own != s.State && time.Since(s.Since) > time.Second { // the file may lag a hook
			s.LastTurn = s.LastTurn.After(s.State, own)
			s.State, s.Message = own, ""
		}
	}
	if t.clientHasQuit() {
		client := t.Status.Client
		t.Status = t.Status.WithoutAgent()
		t.Status.Client = client // by which a resume knows that the server still has the conversation
	}
	if t.Removed {
		t.Status.State, t.Status.Message = state.Dormant, ""
	}
	if t.Removed && !t.Merged.IsZero() {
		t.Status.State, t.Status.Since = state.Merged, t.Merged
	}
	if t.Status.Since.IsZero() {
		t.Status.Since = t.Created
	}
	// The holder reads the transcript only now and then. This takes one stat when it has nothing to add.
	t.Status.Conversation = agent.Of(&t.Task).Refresh(t.Status.Conversation)
}

// clientHasQuit reports whether the user has left an agent that runs in a shared server, which says so only much later.
// A turn goes on without them. Another client in the same place may be the one that shows this conversation.
func (t *Task) clientHasQuit() bool {
	s := t.Status
	if s.Client.PID == 0 || s.Process.PID == 0 || s.State.Busy() || s.Client.Alive() {
		return false
	}
	return agent.Of(&t.Task).ClientIn(t.Path, s.Process).PID == 0
}

// Refresh reads the task's status again.
func (t *Task) Refresh() { t.readStatus(t.Holder.Store.Live()) }

// Find returns the task that a name means: one in this repository, else the only one of that name,
// else REPO:NAME or :ID. A dot is the task whose worktree fl runs in.
func (f *Fleet) Find(ctx context.Context, name string) (*Task, error) {
	tasks, err := f.FindAll(ctx, []string{name})
	if err != nil {
		return nil, err
	}
	return tasks[0], nil
}

// FindAll is Find for any number of names, in one reading of the fleet. Each task is returned once.
func (f *Fleet) FindAll(ctx context.Context, names []string) (tasks []*Task, err error) {
	r, err := f.read(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		t, err := r.find(ctx, name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(tasks, func(other *Task) bool { return other.ID == t.ID }) {
			tasks = append(tasks, t)
		}
	}
	return tasks, nil
}

func (r *reading) find(ctx context.Context, name string) (*Task, error) {
	if name == "." {
		t, err := r.Current(ctx)
		if t == nil && err == nil {
			err = fault.New(fault.Failed, "%s is not inside a task", r.Dir).Hint("name one; see: fl ls")
		}
		return t, err
	}
	matches, err := r.search(ctx, func(t *state.Task) bool { return isNamed(t, name) })
	switch {
	case err != nil:
		return nil, err
	case len(matches) == 0:
		return nil, fault.New(fault.Failed, "no task is named %q", name).Hint("see: fl ls --all").Suggest(name, Refs(r.searched[true]))
	case len(matches) > 1:
		return nil, ambiguous(name, matches)
	}
	return matches[0], nil
}

func isNamed(t *state.Task, name string) bool {
	if !strings.Contains(name, ":") {
		return t.Name == name
	}
	return layout.IsRefOf(name, t.Repo, t.Name) || ":"+t.ID == name
}

func ambiguous(name string, matches []*Task) error {
	return fault.New(fault.Usage, "%q could be any of: %s", name, fault.List(Refs(matches))).Hint("give one of those")
}

// Current returns the task that fl runs in, or nil.
func (f *Fleet) Current(ctx context.Context) (*Task, error) {
	place, err := f.Place()
	if err != nil {
		return nil, err
	}
	id := os.Getenv(env.TaskID)
	matches, err := f.search(ctx, func(t *state.Task) bool {
		if t.Here { // several can share a directory, so only its own agent is inside one
			return t.ID == id && fsutil.Within(f.Dir, t.Path)
		}
		return t.Path == place.Top
	})
	matches = slices.DeleteFunc(matches, func(t *Task) bool { return !t.Here && t.Worktree == nil })
	if len(matches) == 0 {
		return nil, err
	}
	return matches[0], nil
}

// ByID returns the task with that id.
func (f *Fleet) ByID(ctx context.Context, id string) (*Task, error) {
	matches, err := f.search(ctx, func(t *state.Task) bool { return t.ID == id })
	if len(matches) > 0 {
		return matches[0], nil
	}
	return nil, cmp.Or(err, error(fault.New(fault.Failed, "the task has been removed").Hint("see: fl ls")))
}

// Reload returns a task as it is now.
func (f *Fleet) Reload(ctx context.Context, t *Task) (*Task, error) {
	view := f
	if t.Git != nil { // its repository may be known through this task alone
		view = f.In(t.Git)
	}
	now, err := view.ByID(ctx, t.ID)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Ref, err)
	}
	now.Ref = t.Ref
	return now, nil
}

// search returns the matching tasks of this repository or, if it has none, of all.
func (f *Fleet) search(ctx context.Context, match func(*state.Task) bool) ([]*Task, error) {
	r, err := f.read(ctx)
	if err != nil {
		return nil, err
	}
	return r.search(ctx, match)
}

func (r *reading) search(ctx context.Context, match func(*state.Task) bool) (matches []*Task, err error) {
	matches = r.inPlace(ctx, match)
	for _, all := range []bool{false, true} {
		if len(matches) > 0 || !all && r.Repo == nil {
			continue
		}
		if r.searched[all] == nil {
			if r.searched[all], err = r.tasks(ctx, all); err != nil {
				return nil, err
			}
		}
		matches = slices.DeleteFunc(slices.Clone(r.searched[all]), func(t *Task) bool { return !match(&t.Task) })
	}
	for _, t := range matches {
		t.readStatus(r.live)
	}
	return matches, nil
}

// inPlace returns this repository's matching records as tasks, if each is where it says. It reads no other worktree, and runs no git.
func (r *reading) inPlace(ctx context.Context, match func(*state.Task) bool) (tasks []*Task) {
	if r.Repo == nil {
		return nil
	}
	for _, record := range r.repos[0].records {
		if !match(record) {
			continue
		}
		if len(record.Stack) > 0 { // it needs its parents
			return nil
		}
		var w *git.Worktree
		if !record.Here {
			if w = r.Repo.LinkedAt(ctx, record.Path); w == nil || w.Owner != record.ID {
				return nil
			}
		}
		tasks = append(tasks, r.newTask(*record, r.repos[0], w))
	}
	r.name(tasks)
	return tasks
}

// Refs returns the names that find tasks.
func Refs(tasks []*Task) []string {
	refs := make([]string, len(tasks))
	for i, t := range tasks {
		refs[i] = t.Ref
	}
	return refs
}
