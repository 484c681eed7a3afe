package spawn

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"fl/lib/agent"
	"fl/lib/diag"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/include"
	"fl/lib/plan"
	"fl/lib/run"
	"fl/lib/spare"
	"fl/lib/state"
	"fl/lib/task"
)

// start does the slow part of a spawn, which needs no lock: the checkout, the plan and the start of the agent.
// A task that is not alone in its batch leaves the other processors to the rest.
func (s *spawning) start(ctx context.Context, alone bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r := &s.record
	run.ConfineGit(ctx, r, s.worktree)
	if r.OwnsDir {
		if err := s.populateWorktree(ctx, alone); err != nil {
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
	}
	if s.Dormant {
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

// populateWorktree gives a new worktree its files, tracked and ignored.
func (s *spawning) populateWorktree(ctx context.Context, alone bool) error {
	if err := s.workStart.Save(s.worktree); err != nil {
		return fmt.Errorf("record where %s starts: %w", s.record.Name, err)
	}
	if err := s.checkOut(ctx, alone); err != nil {
		return err
	}
	if err := s.runPostCheckoutHook(ctx); err != nil {
		return err
	}
	if s.record.Untrusted {
		return nil
	}
	source := s.includeSource()
	sparePays, err := include.CopyUsingSpare(ctx, s.Repo, source, s.worktree)
	if err != nil {
		return err
	}
	if sparePays {
		s.spareSource = source
	}
	awaitInstructions := s.findInstructions(ctx)
	files, err := awaitInstructions()
	if err != nil {
		return err
	}
	if err := include.CopyMissing(ctx, source, s.worktree, files); err != nil {
		return err
	}
	return include.CopyHooks(ctx, s.Repo, source, s.worktree)
}

// findInstructions begins the search for the user's ignored instruction files, unless it has begun, and returns what waits for it.
// It reads every folder of their checkout, so a batch does it once, and beside the checkouts.
func (s *spawning) findInstructions(ctx context.Context) func() ([]string, error) {
	source := s.includeSource()
	search := sync.OnceValues(func() ([]string, error) {
		if source == s.Repo.Common { // a bare repository has no files
			return nil, nil
		}
		return include.FindInstructions(ctx, source, agent.InstructionFiles())
	})
	first, _ := s.inventory.instructions.LoadOrStore(source, search)
	search = first.(func() ([]string, error))
	go func() { _, _ = search() }() // the caller gets the result
	return search
}

// checkOut gives a new worktree its tracked files, from the repository's spare checkout if it has one.
func (s *spawning) checkOut(ctx context.Context, alone bool) error {
	populate := func() error { return s.Repo.Populate(ctx, s.worktree, alone) }
	tookSpare, err := spare.Take(ctx, s.Repo, s.worktree, s.startCommit, populate)
	if err != nil {
		return err
	}
	if tookSpare {
		diag.Tracef("spawn %s: took the spare checkout", s.record.Name)
		return nil
	}
	return populate()
}

// runPostCheckoutHook runs the hook with which a whole git worktree add would end.
func (s *spawning) runPostCheckoutHook(ctx context.Context) error {
	const hook = "post-checkout"
	hooksDir, err := s.Repo.Hooks(ctx, s.Repo.Root)
	if err != nil {
		return fmt.Errorf("find the repository's hooks: %w", err)
	}
	if !s.Repo.MayRunHook(ctx, hooksDir, hook) {
		return nil
	}
	r := &s.record
	g := git.In(r.Path).
		Inheriting(task.EnvironmentIn(r, s.worktree.Path)).
		Within(run.Confined(s.Store, r, s.worktree.Path, hooksDir)).
		Config("core.hooksPath=" + hooksDir)
	noCommit := strings.Repeat("0", len(s.startCommit))
	err = g.RunHook(ctx, hook, noCommit, s.startCommit, "1")
	if err != nil && r.Sandbox { // the hook may need to write the git directory, as that of LFS does
		s.Note("the post-checkout hook failed in the sandbox: %v", err)
		return nil
	}
	return err
}

// includeSource returns the user's checkout that ignored files are copied from: the current one, unless it is a task's.
func (s *spawning) includeSource() string {
	inTask := slices.ContainsFunc(s.inventory.tasks, func(t *fleet.Task) bool { return t.OwnsDir && t.Path == s.Top })
	if s.Top == "" || inTask {
		return s.Repo.Root
	}
	return s.Top
}

// makePlan puts a plan in the place of the task's prompt.
func (s *spawning) makePlan(ctx context.Context) error {
	made, err := run.MakePlan(ctx, s.Fleet, s.config, s.kind.Name, s.record, s.Prompt)
	if err != nil {
		return err
	}
	s.Prompt = made
	if err := plan.Save(s.worktree, made); err != nil {
		return err
	}
	return task.SetPrompt(s.Store, s.record.ID, made)
}
