package hold

import (
	"time"

	"fl/lib/state"
)

// What the tracker concludes from the input box of an agent whose hooks leave gaps: see agent.Kind.ViewCompletesHooks.
// Only a hook makes a turn done.

// drawTime is how long a dialog may take to appear after its hook.
const drawTime = time.Second

// followsScreen reports whether the agent's input box counts.
func (t *tracker) followsScreen() bool { return t.kind.ViewCompletesHooks() && t.source <= fromHooks }

// seeWork notices work that no hook has told of. It runs at each output, since a spinner never lets the screen settle.
func (t *tracker) seeWork(s sight) {
	mayBeAnswered := t.said.state == state.Waiting && t.now.Sub(t.since) > drawTime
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
	drawnSinceHook := t.lastOutput.After(t.lastHook)
	if !t.said.state.Busy() || !drawnSinceHook || t.kind.View(lines).State != state.Idle {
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
