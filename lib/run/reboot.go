package run

import (
	"context"
	"slices"

	"fl/lib/agent"
	"fl/lib/fleet"
	"fl/lib/state"
)

// afterReboot is what an agent is told when its turn was cut short. It must not pass for the answer to a question.
const afterReboot = "Your last turn was cut short by a restart, which also ended any commands that you had running. " +
	"Continue from where you left off. If you were waiting for an answer or for permission, ask again."

// Lost returns the tasks whose agents were running until a reboot or a crash.
// Queued tasks come last, so that those which were at work take their slots again first.
func Lost(ctx context.Context, f *fleet.Fleet) ([]*fleet.Task, error) {
	tasks, err := f.Recorded(ctx)
	var started, queued []*fleet.Task
	for _, t := range tasks {
		switch {
		case !t.Status.WasRunning || t.Removed:
		case t.IsQueued():
			queued = append(queued, t)
		default:
			started = append(started, t)
		}
	}
	return slices.Concat(started, queued), err
}

// Continue is Resume for a task that was lost in mid-turn: its agent is also told to go on.
// One that a usage limit had paused is refused again if the limit still holds, and so is paused again.
func Continue(ctx context.Context, f *fleet.Fleet, t *fleet.Task, terminal Terminal) (started bool, err error) {
	return resumeUnlessHeld(ctx, f, t, afterReboot, terminal)
}

// LostMidTurn reports whether a reboot or a crash has cut short a turn that the task's agent can be told to continue.
func LostMidTurn(t *fleet.Task) bool {
	s := t.Status
	if !s.WasRunning || !s.Prompted || !agent.Of(&t.Task).Reports() {
		return false
	}
	if s.Was == state.Idle { // its turn was cut short earlier, and has been left so since
		return false
	}
	interrupted := s.LastTurn.Unfinished == state.Interrupted && !s.LastTurn.ByUser
	return interrupted || s.Was == state.Paused
}
