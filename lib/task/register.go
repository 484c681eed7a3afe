package task

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/small"
	"fl/lib/state"
)

// stock is a repository's tasks and branches, with those that a batch is about to add.
type stock struct {
	refs    git.Refs
	tasks   []*fleet.Task
	taken   []string          // paths
	model   *spawning         // the first whose worktree git made. It is filled last, so that the others can be made like it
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
	if intent, err = batch[0].Store.Intend(state.Intent{Op: opSpawn, Tasks: starts}); err != nil {
		return nil, err
	}
	if err := record(ctx, batch); err != nil {
		intent.End(true)
		for _, s := range batch {
			err = errors.Join(err, small.RemoveTree(s.Store.TaskFile(s.record.ID, "")))
		}
		return nil, err
	}
	for _, s := range batch {
		if s.err = s.branchOff(ctx); s != s.model {
			next(s)
		}
	}
	for _, repo := range stocks {
		if repo.model != nil {
			next(repo.model)
		}
	}
	return intent, nil
}

func (s *spawning) lock(ctx context.Context) (unlock func(), err error) {
	if s.Repo == nil {
		return state.Lock(ctx, filepath.Join(s.Store.Dir, "names.lock"), time.Minute)
	}
	return lockWorktrees(ctx, s.Fleet, s.Repo)
}

func (s *spawning) takeStock(ctx context.Context) error {
	s.stock = &stock{planned: map[string]origin{}}
	tasks, err := s.Knowing(s.Place).List(ctx, false)
	s.tasks = slices.DeleteFunc(tasks, func(t *fleet.Task) bool { return t.Repo != s.record.Repo })
	if err == nil && !s.Here {
		s.taken, err = takenPaths(ctx, s.Repo, s.tasks)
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
			err = SetPrompt(s.Store, s.record.ID, s.Prompt)
		}
		if err != nil {
			return err
		}
	}
	return batch[0].Store.Update(ctx, func(records *state.Records) error {
		for _, s := range batch {
			assignPort(records, &s.record)
			records.Tasks = append(records.Tasks, &s.record)
			if parent := records.Task(s.parent); parent != nil {
				parent.Lent = append(parent.Lent, s.start)
			}
		}
		return nil
	})
}

// createdFrom starts the first line in the reflog of a branch that fl made.
const createdFrom = "fl: created from "

// branchOff makes the task's branch and its empty worktree.
func (s *spawning) branchOff(ctx context.Context) (err error) {
	r := &s.record
	if r.OwnsDir && s.Beside == "" {
		s.Repo.MakeWorktreeDir()
	}
	if r.OwnsBranch { // made from a commit, so it tracks nothing that a push could go to
		err = s.Repo.Git().UpdateRefs(ctx, createdFrom+r.Base, "create "+git.Heads+r.Branch+" "+s.start)
		r.OwnsBranch = err == nil
	}
	switch {
	case err != nil || s.Here:
	case r.OwnsBranch && s.model != nil:
		s.worktree, err = s.Repo.AddLike(ctx, s.model.worktree, r.Path, r.Branch, r.ID)
	case r.OwnsDir:
		if s.worktree, err = s.Repo.Add(ctx, r.Path, r.Branch, r.ID); err == nil && s.model == nil {
			s.model = s
		}
	default:
		err = s.worktree.SetOwner(r.ID)
	}
	return err
}

// place chooses the task's name, branch, directory, base and target.
func (s *spawning) place(ctx context.Context) (err error) {
	r := &s.record
	if r.Name = s.Branch; r.Name == "" {
		r.Name = freeName(cmp.Or(s.Stem, Slug(cmp.Or(summary(s.promptFor("")), s.Conversation.Title, r.Agent)))+s.Suffix, s.tasks, s.refs)
	}
	if _, twice := s.planned[r.Name]; twice {
		return fault.New(fault.Usage, "the batch names %s twice", r.Name).Hint("give each task a branch of its own")
	} else if other := named(s.tasks, r.Name); other != nil && (other.Recorded || s.Here) {
		return fault.New(fault.Failed, "task %s already exists", other.Name).Hint("go on with it: fl resume %s; or choose another --branch", other.Name)
	}
	if s.Here {
		return nil
	}
	o, err := s.origin(ctx)
	if err != nil {
		return err
	}
	r.Branch, r.Base, r.Target, s.start, s.parent = r.Name, o.base, o.target, o.commit, o.parent
	r.Untrusted = r.Untrusted || o.untrusted
	if _, told := s.Flags[config.Sandbox.Name]; o.sandboxed && !told {
		r.Sandbox = true
	}
	if tip := s.refs.Tips[r.Branch]; tip != "" {
		if has, _ := s.Repo.Git().Contains(ctx, tip, o.commit); s.PR != nil && !has {
			return fault.New(fault.Failed, "your branch %s lacks commits of pull request %d", r.Branch, s.PR.Number).Hint("bring it up to date, or choose another --branch")
		}
		if s.start = tip; s.Base != "" {
			s.Note("branch %s exists, so it stays where it is and does not start from %s", r.Branch, s.Base)
		}
		if err := s.reuse(ctx); err != nil || s.worktree != nil {
			return err
		}
	} else if clash := clashingBranch(s.refs, r.Branch); clash != "" {
		return fault.New(fault.Failed, "branch %s would clash with branch %s", r.Branch, clash).
			Hint("try: --branch %s", freeName(r.Branch, s.tasks, s.refs))
	} else if r.OwnsBranch = true; s.Branch != "" && s.Base == "" && s.config.Git["remote.origin.url"] != "" {
		if tip, _ := s.Repo.Git().Resolve(ctx, git.Origin+r.Branch); tip != "" { // as git switch would
			r.Base, s.start = "origin/"+r.Branch, tip
		}
	}
	s.begin(ctx, o)
	r.Path, r.OwnsDir = freePath(s.Repo.WorktreeDir(), r.Name, s.taken), true
	if s.Beside != "" {
		r.Path = freePath(s.Beside, path.Base(r.Name), s.taken)
	}
	return nil
}

// reuse checks that an existing branch can have a task, and finds its worktree if it has one.
func (s *spawning) reuse(ctx context.Context) error {
	r := &s.record
	w, err := s.Repo.Checkout(ctx, r.Branch)
	switch {
	case err != nil:
		return err
	case r.Branch == r.Target || w != nil && w.GitDir == s.Repo.Common:
		return fault.New(fault.Failed, "branch %s is the target, or is checked out in the repository itself", r.Branch).
			Hint("choose another --branch, or work in place with --here")
	case w == nil:
		return nil
	case w.Missing():
		return fault.New(fault.Failed, "branch %s is checked out in %s, which is gone", r.Branch, w.Path).Hint("fl rm %s", r.Branch)
	}
	if i := slices.IndexFunc(s.tasks, func(t *fleet.Task) bool { return t.Recorded && t.ID == w.Owner }); i >= 0 {
		return fault.New(fault.Failed, "branch %s belongs to task %s", r.Branch, s.tasks[i].Name).Hint("fl resume %s", s.tasks[i].Name)
	}
	s.worktree, r.Path = w, w.Path
	return w.Verify()
}

// rollBack deletes only what this spawn made. No agent has run in it.
func (s *spawning) rollBack(ctx context.Context) (err error) {
	r := s.record
	if r.OwnsDir && s.Repo != nil {
		// Each goes in one move, since half of a checkout would look like work, and half of a git directory like nobody's.
		files, admin := filepath.Join(filepath.Dir(r.Path), ".dropped-"+r.ID), s.Repo.Private("dropped-"+r.ID)
		if s.worktree != nil {
			for _, move := range [][2]string{{s.worktree.Path, files}, {s.worktree.GitDir, admin}} {
				if err := os.Rename(move[0], move[1]); err != nil && small.Exists(move[0]) {
					return err
				}
			}
		}
		err = errors.Join(small.RemoveTree(files), small.RemoveTree(admin))
		s.Repo.DropWorktreeDir()
	}
	if r.OwnsBranch {
		err = errors.Join(err, s.Repo.Git().UpdateRefs(ctx, "fl: spawn failed", "delete "+git.Heads+r.Branch+" "+s.start))
	}
	return errors.Join(err, small.RemoveTree(s.Store.TaskFile(r.ID, "")), s.Store.Update(ctx, func(records *state.Records) error {
		records.DropTask(r.ID)
		return nil
	}))
}
