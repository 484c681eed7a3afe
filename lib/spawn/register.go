package spawn

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/trash"
)

// stock is a repository's tasks and branches, with those that a batch is about to add.
type stock struct {
	refs    git.Refs
	tasks   []*fleet.Task
	taken   []string          // paths
	planned map[string]origin // what --base gets from each of the batch's names
}

// register names and records a batch, and makes its branches and empty worktrees. If it fails, it has made nothing.
// What goes wrong for one task after that is left in its err. Next is told of each in turn, and must not block.
func register(ctx context.Context, batch []*spawning, next func(*spawning)) (intent *state.Intent, err error) {
	byRepo := map[string][]*spawning{}
	for _, s := range batch {
		byRepo[s.record.GitDir] = append(byRepo[s.record.GitDir], s)
	}
	for _, repo := range slices.Sorted(maps.Keys(byRepo)) { // so that two batches cannot each hold what the other waits for
		unlock, err := byRepo[repo][0].lock(ctx)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	stocks := map[string]*stock{}
	for _, s := range batch {
		if s.stock = stocks[s.record.Repo]; s.stock == nil {
			if err := s.takeStock(ctx); err != nil {
				return nil, err
			}
			stocks[s.record.Repo] = s.stock
		}
		if s.err = s.place(ctx); s.err == nil {
			s.reserve()
		}
	}
	if failures(batch) == nil {
		enqueue(ctx, batch)
	}
	if err := failures(batch); err != nil {
		return nil, err
	}
	starts := map[string]string{}
	for _, s := range batch {
		starts[s.record.ID] = s.start
	}
	if intent, err = batch[0].Store.Intend(state.Intent{Op: task.OpSpawn, Tasks: starts}); err != nil {
		return nil, err
	}
	if err := record(ctx, batch); err != nil {
		intent.End(true)
		for _, s := range batch {
			err = errors.Join(err, fsutil.RemoveTree(s.Store.TaskFile(s.record.ID, "")))
		}
		return nil, err
	}
	for _, s := range batch {
		s.err = s.branchOff(ctx)
		next(s)
	}
	return intent, nil
}

func (s *spawning) lock(ctx context.Context) (unlock func(), err error) {
	if s.Repo == nil {
		return state.Lock(ctx, filepath.Join(s.Store.Dir, "names.lock"), time.Minute)
	}
	return trash.LockWorktrees(ctx, s.Fleet, s.Repo)
}

func (s *spawning) takeStock(ctx context.Context) error {
	s.stock = &stock{planned: map[string]origin{}}
	tasks, err := s.WithPlace(s.Place).List(ctx, false)
	s.tasks = slices.DeleteFunc(tasks, func(t *fleet.Task) bool { return t.Repo != s.record.Repo })
	if err == nil && !s.Here {
		s.taken, err = task.TakenPaths(ctx, s.Repo, s.tasks)
	}
	switch {
	case err != nil || s.Here:
	case len(s.tasks) > 0 && s.tasks[0].Git != nil: // the listing may have read them
		s.refs, err = s.tasks[0].Branches()
	default:
		s.refs, err = s.Repo.Refs(ctx)
	}
	return err
}

// reserve takes the task's name, branch and directory, as far as the rest of its batch is concerned.
func (s *spawning) reserve() {
	r := &s.record
	s.Prompt = s.promptFor(r.Name)
	r.Summary = summary(s.Prompt)
	s.tasks, s.taken = append(s.tasks, &fleet.Task{Task: *r, Ref: r.Name, Recorded: true}), append(s.taken, r.Path)
	if !s.Here {
		s.refs.Tips[r.Branch], s.planned[r.Name] = s.start, origin{base: r.Name, commit: s.start, target: r.Target, untrusted: r.Untrusted, sandboxed: r.Sandbox, inherited: s.begins.Inherited}
	}
}

func record(ctx context.Context, batch []*spawning) (err error) {
	for _, s := range batch {
		if s.release, err = s.Store.Claim(s.record.ID, state.ToStart); err == nil {
			err = task.SetPrompt(s.Store, s.record.ID, s.Prompt)
		}
		if err != nil {
			return err
		}
	}
	return batch[0].Store.Update(ctx, func(records *state.Records) error {
		for _, s := range batch {
			task.AssignPort(records, &s.record)
			records.Tasks = append(records.Tasks, &s.record)
			if parent := records.Task(s.parent); parent != nil {
				parent.Lent = append(parent.Lent, s.start)
			}
		}
		return nil
	})
}

// CreatedFrom starts the first line in the reflog of a branch that fl made.
const CreatedFrom = "fl: created from "

// branchOff makes the task's branch and its empty worktree.
func (s *spawning) branchOff(ctx context.Context) (err error) {
	r := &s.record
	if r.OwnsDir && s.Beside == "" {
		s.Repo.MakeWorktreeDir()
	}
	if r.OwnsBranch { // made from a commit, so it tracks nothing that a push could go to
		err = s.Repo.Git().UpdateRefs(ctx, CreatedFrom+r.Base, "create "+git.Heads+r.Branch+" "+s.start)
		r.OwnsBranch = err == nil
	}
	switch {
	case err != nil || s.Here:
	case r.OwnsDir:
		s.worktree, err = s.Repo.Add(ctx, r.Path, r.Branch, r.ID)
	default:
		err = s.worktree.SetOwner(r.ID)
	}
	return err
}
