package hold

import (
	"time"

	"fl/lib/state"
)

// What the tracker concludes from the input box of an agent whose hooks leave gaps: see agent.Kind.ViewCompletesHooks.
// Only a hook makes a turn done.

// drawTime is how long an agent usually takes to draw what a key or a hook has led to.
const drawTime = time.Second

// hookLagTime is how far the hooks and the screen may be apart on a busy machine.
const hookLagTime = 2 * time.Second

// followsScreen reports whether the agent's input box counts.
func (t *tracker) followsScreen() bool { return t.kind.ViewCompletesHooks() && t.source <= fromHooks }

// seeWork notices work that no hook has told of. It runs at each output, since a spinner never lets the screen settle.
func (t *tracker) seeWork(s sight) {
	mayBeAnswered := t.said.state == state.Waiting && t.now.Sub(t.since) > hookLagTime
	mayHaveBegun := !t.hooked && t.said.state != state.Working
	if !mayBeAnswered && !mayHaveBegun {
		return
	}
	shown := t.kind.View(s.Lines()).State
	if shown == state.Working {
		t.active(condition{state: state.Working})
	}
	if shown == state.Starting && t.said.state == state.Starting {
		t.since = t.now // it has not stalled
	}
}

// seeRest notices that the agent has started, or that its turn has ended with no hook.
func (t *tracker) seeRest(lines []string) {
	t.restAt = time.Time{}
	drawnSinceHook := t.lastOutput.After(t.lastHook)
	mayHaveEnded := drawnSinceHook || t.lastError != ""
	if !t.said.state.Busy() || !mayHaveEnded || t.kind.View(lines).State != state.Idle {
		return
	}
	isUnexplained := t.hooked && t.said.state == state.Working && t.lastError == ""
	if believedAt := t.lastOutput.Add(hookLagTime); isUnexplained && t.now.Before(believedAt) {
		t.restAt = believedAt
		return
	}
	clear(t.subagents)
	if t.lastError != "" {
		t.active(condition{state: state.Failed, message: t.lastError})
		t.lastError = ""
		return
	}
	if t.inTurn && !t.hooked { // there is no telling how it ended
		t.last.Guessed, t.inTurn = true, false
	}
	t.rest()
}
