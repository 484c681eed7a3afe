package spawn

import (
	"context"
	"fmt"
	"os"
	"slices"

	"fl/lib/config"
	"fl/lib/diag"
	"fl/lib/env"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/state"
	"fl/lib/task"
)

// enqueueAll puts in the record of each task of a batch what it is to wait for, if anything.
func enqueueAll(ctx context.Context, batch []*spawning) error {
	batchID := state.NewID()
	for _, s := range batch {
		if s.sharesTrustQuestion(batch) {
			s.record.Batch = batchID
		}
		s.err = s.enqueue(ctx)
	}
	refuseCycle(batch)
	return failures(batch)
}

// sharesTrustQuestion reports whether the task's agent, and another of the batch, would both ask to trust one repository.
func (s *spawning) sharesTrustQuestion(batch []*spawning) bool {
	hasPeer := slices.ContainsFunc(batch, func(other *spawning) bool {
		return other != s && other.record.Repo == s.record.Repo && other.kind.Name == s.kind.Name
	})
	return hasPeer && !s.kind.Trusts(s.record.Repo)
}

func (s *spawning) enqueue(ctx context.Context) error {
	r := &s.record
	after, err := s.prerequisites(ctx)
	if err != nil {
		return err
	}
	if len(after) == 0 && s.MaxRunning <= 0 && r.Batch == "" {
		return nil
	}
	r.Queue = &state.Queue{After: after, MaxRunning: s.MaxRunning, Spawner: os.Getenv(env.TaskID)}
	diag.Tracef("spawn %s: queued (after: %v, max running: %d, waits for trust: %t)", r.Name, after, s.MaxRunning, r.Batch != "")
	if len(after) == 0 || s.Here {
		return nil
	}
	return s.followTarget()
}

// followTarget has the queue move the task's branch to its target, once the merges that it waits for have landed.
func (s *spawning) followTarget() error {
	r := &s.record
	if !r.OwnsBranch {
		s.Note("branch %s exists, so it will start from where it is and not from the new %s", r.Branch, r.Target)
		return nil
	}
	if s.Base != "" && r.Base != r.Target && !slices.Contains(s.After, s.Base) {
		return fault.New(fault.Usage, "a task that waits for a merge starts from its target, not from %s", s.Base).
			Hint("leave out the base")
	}
	r.Queue.Start = s.startCommit
	return nil
}

// prerequisites returns the tasks that --after names, less those that have merged and gone.
func (s *spawning) prerequisites(ctx context.Context) ([]state.Prerequisite, error) {
	var after []state.Prerequisite
	for _, name := range s.After {
		t, err := s.findPrerequisite(ctx, name)
		if err != nil {
			return nil, err
		}
		if t == nil {
			continue
		}
		if t.Here {
			return nil, fault.New(fault.Usage, "%s was started with --here, so it will never merge", name).
				Hint("wait for it instead: fl wait %s", name)
		}
		if err := task.Adopt(ctx, s.Fleet, t); err != nil {
			return nil, err
		}
		if err := s.checkSameTarget(name, t); err != nil {
			return nil, err
		}
		after = append(after, state.Prerequisite{ID: t.ID, Name: t.Name})
	}
	return after, nil
}

// findPrerequisite returns the task that a name in --after means, or nil if that task has merged and gone.
func (s *spawning) findPrerequisite(ctx context.Context, name string) (*fleet.Task, error) {
	t := task.FindByName(s.inventory.tasks, name)
	if t != nil && t.Name == name {
		return t, nil
	}
	t, err := s.Find(ctx, name)
	if err == nil {
		return t, nil
	}
	steps, _ := task.LastSteps(ctx, s.Fleet, name) // the error of Find says more
	if len(steps) == 1 && steps[0].Landing != nil {
		return nil, nil
	}
	return nil, fmt.Errorf("after: %w", err)
}

// checkSameTarget refuses a prerequisite that lands on another branch, unless the user chose the base or the target.
func (s *spawning) checkSameTarget(name string, prerequisite *fleet.Task) error {
	r := &s.record
	chosen := s.Base != "" || s.Overrides[config.Target.Name] != ""
	if chosen || s.Here || prerequisite.Repo != r.Repo || prerequisite.Target == r.Target {
		return nil
	}
	const problem = "%s lands on %s, so a task that starts from %s would lack its work"
	return fault.New(fault.Usage, problem, name, prerequisite.Target, r.Target).
		Hint("say which you mean, as in: --target %s", prerequisite.Target)
}
