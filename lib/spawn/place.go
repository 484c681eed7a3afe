package spawn

import (
	"cmp"
	"context"
	"path"
	"slices"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/task"
)

// place chooses the task's name, branch, directory, base and target.
func (s *spawning) place(ctx context.Context) (err error) {
	r := &s.record
	if r.Name = s.Branch; r.Name == "" {
		r.Name = task.FreeName(cmp.Or(s.Stem, task.Slug(cmp.Or(summary(s.promptFor("")), s.Conversation.Title, r.Agent)))+s.Suffix, s.tasks, s.refs)
	}
	if _, twice := s.planned[r.Name]; twice {
		return fault.New(fault.Usage, "the batch names %s twice", r.Name).Hint("give each task a branch of its own")
	} else if other := task.FindByName(s.tasks, r.Name); other != nil && (other.Recorded || s.Here) {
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
	} else if clash := task.ClashingBranch(s.refs, r.Branch); clash != "" {
		return fault.New(fault.Failed, "branch %s would clash with branch %s", r.Branch, clash).
			Hint("try: --branch %s", task.FreeName(r.Branch, s.tasks, s.refs))
	} else if r.OwnsBranch = true; s.Branch != "" && s.Base == "" && s.config.Git["remote.origin.url"] != "" {
		if tip, _ := s.Repo.Git().Resolve(ctx, git.Origin+r.Branch); tip != "" { // as git switch would
			r.Base, s.start = "origin/"+r.Branch, tip
		}
	}
	s.begin(ctx, o)
	r.Path, r.OwnsDir = task.FreePath(s.Repo.WorktreeDir(), r.Name, s.taken), true
	if s.Beside != "" {
		r.Path = task.FreePath(s.Beside, path.Base(r.Name), s.taken)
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
