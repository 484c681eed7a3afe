package hold

import (
	"time"

	"fl/lib/agent"
	"fl/lib/state"
)

// The tracker's rules for a usage limit. An agent reports one as any other failure, and is paused until a turn gets going.

const (
	resetMargin  = time.Second     // after a reset, since it is given in whole seconds
	firstRetry   = 5 * time.Minute // for a limit that has no reset ahead; it doubles with each refusal
	longestRetry = time.Hour
)

// pause is a usage limit that has stopped a turn.
type pause struct {
	message  string
	resets   time.Time // zero if that is unknown
	tryAt    time.Time // when the turn is worth continuing, by the wall clock
	obstacle string    // why fl could not continue it then
}

// meetLimit takes the last failure for a usage limit.
func (t *tracker) meetLimit(failure agent.TurnFailure) *pause {
	t.pause = &pause{message: failure.Message, resets: failure.Resets, tryAt: failure.Resets.Add(resetMargin)}
	if !failure.Resets.After(t.now) {
		t.pause.tryAt = t.now.Add(retryDelay(t.refusals)).Round(0) // Round drops the clock that stops while a laptop sleeps
		t.refusals++
	}
	t.last = state.Turn{Unfinished: state.Limited}
	return t.pause
}

func retryDelay(refusals int) time.Duration {
	const enoughToBeLongest = 8
	return min(firstRetry<<min(refusals, enoughToBeLongest), longestRetry)
}

// endPauseAt ends a pause if a hook shows that the agent is in a turn. Its reports cannot: a local command looks like work.
func (t *tracker) endPauseAt(h agent.Hook) {
	if h.Subagent != "" {
		return
	}
	switch h.Event {
	case "UserPromptSubmit":
		if t.pause != nil && !t.said.state.Busy() { // the hook may come before the report, and the old failure must not show
			t.set(condition{state: state.Working})
		}
		t.pause = nil
	case "PostToolUse", "Stop": // the model has answered
		t.pause, t.refusals = nil, 0
	}
}

// whilePaused returns what to show of an agent that a limit has stopped, given what it seems to be doing.
func (t *tracker) whilePaused(seems condition) condition {
	askedByHook := seems.state == state.Waiting && t.asked != "" // a subagent's request, and not a menu about the limit
	if askedByHook {
		return seems
	}
	if t.pause.obstacle != "" {
		return condition{state: state.Waiting, message: t.pause.obstacle, dialog: seems.dialog}
	}
	return condition{state: state.Paused, message: t.pause.message, dialog: seems.dialog}
}

// resumesAt returns when the limit that has paused the agent resets, or the zero time.
func (t *tracker) resumesAt() time.Time {
	if t.current().state != state.Paused {
		return time.Time{}
	}
	return t.pause.resets
}
