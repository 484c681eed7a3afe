package spawn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/include"
	"fl/lib/plan"
	"fl/lib/run"
	"fl/lib/spare"
	"fl/lib/state"
	"fl/lib/task"
)

// finish fills a task or else undoes it, and reports whether it could do either.
func (s *spawning) finish(ctx context.Context, alone bool) bool {
	defer s.release()
	if s.err = cmp.Or(s.err, ctx.Err()); s.err == nil {
		s.err = s.fill(ctx, alone)
	}
	if s.err == nil {
		return true
	}
	stuck := s.rollBack(context.WithoutCancel(ctx))
	if s.err = errors.Join(s.err, stuck); !alone {
		s.err = fmt.Errorf("%s was not started: %w", s.record.Name, s.err)
	}
	return stuck == nil
}

// fill does the slow part of a spawn, which needs no lock. One that is not alone leaves the other processors to the rest.
func (s *spawning) fill(ctx context.Context, alone bool) error {
	r := &s.record
	run.ConfineGit(ctx, r, s.worktree)
	if r.OwnsDir {
		if err := s.furnish(ctx, alone); err != nil {
			return err
		}
	}
	if s.Plan {
		if err := s.makePlan(ctx); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	} else if s.Dormant {
		task.LogEvent(s.Fleet, r, "spawn", state.Dormant, r.Summary)
		return nil
	}
	return run.Start(ctx, s.Fleet, r, run.Launch{
		Kind:     s.kind,
		Settings: s.config,
		Last:     state.Status{Conversation: s.Conversation},
		Prompt:   s.Prompt,
		File:     task.PromptFile,
		Terminal: s.Terminal,
		Event:    "spawn",
	})
}

// furnish gives a new worktree its files, tracked and ignored.
func (s *spawning) furnish(ctx context.Context, alone bool) error {
	if err := s.begins.Save(s.worktree); err != nil {
		return fmt.Errorf("record where %s starts: %w", s.record.Name, err)
	}
	if err := s.checkOut(ctx, alone); err != nil || s.record.Untrusted {
		return err
	}
	if err := include.Copy(ctx, s.includeSource(), s.worktree); err != nil {
		return err
	}
	return include.CopyHooks(ctx, s.Repo, s.includeSource(), s.worktree)
}

// checkOut gives a new worktree its files, from the repository's spare if it has one.
func (s *spawning) checkOut(ctx context.Context, alone bool) error {
	populate := func() error { return s.Repo.Populate(ctx, s.worktree, alone) }
	taken, err := spare.Take(ctx, s.Repo, s.worktree, s.start, populate)
	if err == nil && !taken {
		err = populate()
	}
	if err != nil {
		return err
	}
	r := &s.record
	hooks, err := s.Repo.Hooks(ctx, s.Repo.Root)
	if err != nil || !s.Repo.MayRunHook(ctx, hooks, "post-checkout") { // with which git worktree add ends
		return err
	}
	g := git.In(r.Path).Inheriting(task.EnvironmentIn(r, s.worktree.Path)).Within(run.Confined(s.Store, r, s.worktree.Path, hooks))
	err = g.Config("core.hooksPath="+hooks).RunHook(ctx, "post-checkout", strings.Repeat("0", len(s.start)), s.start, "1")
	if err != nil && r.Sandbox { // it may need to write the git directory, as that of LFS does
		s.Note("the post-checkout hook failed in the sandbox: %v", err)
		return nil
	}
	return err
}

// makePlan puts a plan in the place of the task's prompt.
func (s *spawning) makePlan(ctx context.Context) (err error) {
	if s.Prompt, err = run.MakePlan(ctx, s.Fleet, s.config, s.kind.Name, s.record, s.Prompt); err != nil {
		return err
	}
	if err := plan.Save(s.worktree, s.Prompt); err != nil {
		return err
	}
	return task.SetPrompt(s.Store, s.record.ID, s.Prompt)
}

// includeSource returns the user's checkout that ignored files are copied from: this one, unless it is a task's.
func (s *spawning) includeSource() string {
	if s.Top == "" || slices.ContainsFunc(s.tasks, func(t *fleet.Task) bool { return t.OwnsDir && t.Path == s.Top }) {
		return s.Repo.Root
	}
	return s.Top
}
