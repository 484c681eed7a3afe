package spawn

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/layout"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/trash"
)

// CreatedFrom starts the first line in the reflog of a branch that fl made.
const CreatedFrom = "fl: created from "

// register names and records a batch, and makes its branches and empty worktrees. If it fails, it has made nothing.
// Otherwise the caller must end the intent, and what went wrong for a single task is in that task's err.
// Next is called with each task in turn, and must not block.
func register(ctx context.Context, batch []*spawning, next func(*spawning)) (*state.Intent, error) {
	for _, s := range firstOfEachRepo(batch) {
		unlock, err := s.lockNames(ctx)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	if err := placeAll(ctx, batch); err != nil {
		return nil, err
	}
	for _, s := range batch {
		if s.record.OwnsDir && !s.record.Untrusted {
			s.findInstructions(ctx) // now, while the steps that follow leave a processor idle
		}
	}
	if err := enqueueAll(ctx, batch); err != nil {
		return nil, err
	}
	intent, err := saveIntent(batch)
	if err != nil {
		return nil, err
	}
	if err := saveRecords(ctx, batch); err != nil {
		intent.End(true)
		return nil, errors.Join(err, removeTaskFiles(batch))
	}
	for _, s := range batch {
		s.err = s.createBranchAndWorktree(ctx)
		next(s)
	}
	return intent, nil
}

// firstOfEachRepo returns one task for each repository of a batch. They are sorted by git directory,
// so that two batches cannot each hold a lock that the other waits for.
func firstOfEachRepo(batch []*spawning) []*spawning {
	byGitDir := map[string][]*spawning{}
	for _, s := range batch {
		byGitDir[s.record.GitDir] = append(byGitDir[s.record.GitDir], s)
	}
	var firsts []*spawning
	for _, gitDir := range slices.Sorted(maps.Keys(byGitDir)) {
		firsts = append(firsts, byGitDir[gitDir][0])
	}
	return firsts
}

// lockNames keeps other processes from taking a name, a branch or a path in the task's repository.
func (s *spawning) lockNames(ctx context.Context) (unlock func(), err error) {
	if s.Repo == nil {
		return state.Lock(ctx, filepath.Join(s.Store.Dir, "names.lock"), time.Minute)
	}
	return trash.LockWorktrees(ctx, s.Fleet, s.Repo)
}

// saveIntent notes the commit that each task starts at, which Recover needs if the spawn is cut short.
func saveIntent(batch []*spawning) (*state.Intent, error) {
	startCommits := map[string]string{}
	for _, s := range batch {
		startCommits[s.record.ID] = s.startCommit
	}
	intent, err := batch[0].Store.Intend(state.Intent{Op: task.OpSpawn, Tasks: startCommits})
	if err != nil {
		return nil, fmt.Errorf("record the spawn: %w", err)
	}
	return intent, nil
}

// saveRecords claims each task and saves its prompt, and then adds all of the records in one write.
func saveRecords(ctx context.Context, batch []*spawning) error {
	for _, s := range batch {
		var err error
		s.releaseClaim, err = s.Store.Claim(s.record.ID, state.ToStart)
		if err != nil {
			return fmt.Errorf("claim %s: %w", s.record.Name, err)
		}
		if err := task.SetPrompt(s.Store, s.record.ID, s.Prompt); err != nil {
			return err
		}
	}
	return batch[0].Store.Update(ctx, func(records *state.Records) error {
		for _, s := range batch {
			task.AssignPort(records, &s.record)
			s.joinGroup(records)
			records.Tasks = append(records.Tasks, &s.record)
			if parent := records.Task(s.parentID); parent != nil {
				parent.Lent = append(parent.Lent, s.startCommit)
			}
		}
		return nil
	})
}

func removeTaskFiles(batch []*spawning) error {
	var errs []error
	for _, s := range batch {
		errs = append(errs, fsutil.RemoveTree(s.Store.TaskFile(s.record.ID, "")))
	}
	return errors.Join(errs...)
}

// createBranchAndWorktree makes the task's branch and its empty worktree, or takes over those that it reuses.
func (s *spawning) createBranchAndWorktree(ctx context.Context) error {
	if s.Here {
		return nil
	}
	r := &s.record
	if r.OwnsDir {
		if err := layout.MakeRoom(ctx, s.Repo, r.Path); err != nil {
			r.OwnsBranch = false // it has not been made
			return err
		}
	}
	if r.OwnsBranch {
		// The branch is made from a commit, so it tracks nothing that a push could go to.
		create := "create " + git.Heads + r.Branch + " " + s.startCommit
		if err := s.Repo.Git().UpdateRefs(ctx, CreatedFrom+r.Base, create); err != nil {
			r.OwnsBranch = false // a branch of that name is someone else's, and a rollback must leave it
			return fmt.Errorf("create branch %s: %w", r.Branch, err)
		}
	}
	if !r.OwnsDir {
		if err := s.worktree.SetOwner(r.ID); err != nil {
			return fmt.Errorf("take over the worktree of %s: %w", r.Branch, err)
		}
		return nil
	}
	var err error
	s.worktree, err = s.Repo.Add(ctx, r.Path, r.Branch, r.ID)
	if err != nil {
		return fmt.Errorf("add the worktree of %s: %w", r.Name, err)
	}
	return nil
}
