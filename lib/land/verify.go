package land

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"fl/lib/checkpoint"
	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/run"
	"fl/lib/snapshot"
	"fl/lib/state"
)

// HandBacks is how often an agent is asked to mend its work.
const HandBacks = handBacks

// IsTargetsFault reports whether a check has failed on the target alone.
func IsTargetsFault(problem error) bool { return errors.Is(problem, errTargetFails) }

// Trial tries a task's work as a merge would, and lands nothing.
type Trial struct{ m *merging }

// NewTrial returns the trial of a task whose agent is at rest.
func NewTrial(f *fleet.Fleet, t *fleet.Task) Trial { return Trial{m: &merging{f: f, t: t}} }

// Run returns a Conflict or a CheckFailed if the work could not land, unless its target is at fault.
func (trial Trial) Run(ctx context.Context) error {
	m := trial.m
	if err := m.conclude(ctx); err != nil {
		return err
	}
	s, err := m.t.Snapshot(ctx)
	if err != nil {
		return err
	}
	merged, err := s.Merge(ctx)
	if err != nil {
		return err
	}
	if len(merged.Conflicts) > 0 {
		m.result.Files = merged.Conflicts
		return conflictError(m.t, merged.Conflicts)
	}
	if err := m.refuseMarkers(ctx, snapshot.Diff{Work: s.Work, From: s.Tip, To: merged.Tree}); err != nil {
		return err
	}
	c, err := m.f.Config(ctx, m.t.Git)
	if err != nil {
		return err
	}
	if c.Get(config.Check) == "" {
		return errNoCheck()
	}
	_, failure := check(ctx, m.f, m.t, c, s, merged.Tree)
	if fault.CodeOf(failure) != fault.CheckFailed {
		return failure
	}
	if err := trial.checkTarget(ctx, c, s.Tip); err != nil {
		return err
	}
	return failure
}

// checkTarget runs the check that the task has just failed on its target alone.
func (trial Trial) checkTarget(ctx context.Context, c config.Config, tip string) error {
	f, t := trial.m.f, trial.m.t
	tree, err := t.Git.Git().Output(ctx, "rev-parse", tip+"^{tree}")
	if err != nil {
		return err
	}
	result, err := checkTree(ctx, f, t, c, tip, tree)
	result.endRun()
	if err != nil || result.failure == nil {
		return err
	}
	return fmt.Errorf("%s %w; see %s", t.Target, errTargetFails, result.record.Log)
}

// HandBack starts the agent on the problem that Run has returned, and does not wait for its turn.
func (trial Trial) HandBack(ctx context.Context, problem error) error {
	m := trial.m
	unlock, err := state.Lock(ctx, m.f.Store.TaskFile(m.t.ID, "merge.lock"), 5*time.Second) // the last hand-back may just be ending
	if err != nil {
		return err
	}
	defer unlock()
	if err := m.t.CheckOwnBranch(ctx); err != nil {
		return err
	}
	_ = checkpoint.PinTurn(ctx, m.f, m.t) // the holder's own attempt logs a failure
	prompt, err := m.setProblem(ctx, problem)
	if err != nil {
		return err
	}
	return run.Tell(ctx, m.f, m.t, prompt, run.Terminal{})
}

// Headline returns the first line of a problem, without the output that it introduces.
func Headline(problem error) string { return strings.TrimSuffix(firstLine(problem.Error()), ":") }
