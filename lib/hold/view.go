package hold

import (
	"time"

	"fl/lib/agent"
	"fl/lib/state"
)

// Some agents signal a state but not its reason, or not whether a turn ended well. Such a report is held until the
// screen has been drawn, and is then completed from the kind's View.

// heldReport is a report that waits for the screen.
type heldReport struct {
	said     condition
	unsure   bool      // its done may as well be a failure or an Esc
	guessed  bool      // the agent signals nothing, and only its screen has changed
	lookAt   time.Time // when to read the screen; zero until there is more output
	giveUpAt time.Time // when to take the report as it is; zero at start-up, when the input box must be seen
}

// holdForView holds a report that the screen must complete, and reports whether it has.
func (t *tracker) holdForView(c condition, unsure bool) bool {
	t.held = nil
	atFirstRest := c.state == state.Idle && !t.ready
	lacksReason := c.state == state.Waiting || c.state == state.Done || c.state == state.Failed
	needsView := atFirstRest || lacksReason
	if !t.kind.ViewCompletesSignals() || !needsView {
		return false
	}
	t.held = &heldReport{said: c, unsure: unsure, lookAt: t.now.Add(settleTime)}
	if t.ready || c.state == state.Waiting {
		t.held.giveUpAt = t.now.Add(briefTime)
	}
	t.said.dialog = t.said.dialog || c.dialog // Enter is unsafe from this moment
	return true
}

// watchView takes output from an agent whose View completes its signals.
func (t *tracker) watchView(s sight) {
	if t.said.state == state.Starting {
		t.since = t.now // it has not stalled
	}
	if t.source != fromTerminal {
		t.guessFromView(t.kind.View(s.Lines()))
	}
	if t.held == nil {
		return
	}
	// At start-up the screen must be still, since the input box is drawn for a moment before a dialog replaces it.
	if t.held.lookAt.IsZero() || !t.ready {
		t.held.lookAt = t.now.Add(settleTime)
	}
}

// guessFromView follows an agent whose signals the user has turned off.
func (t *tracker) guessFromView(v agent.View) {
	if v.State == state.Working {
		t.held = nil
		if t.said.state != state.Working {
			t.active(condition{state: state.Working})
		}
		return
	}
	expectsRest := !t.ready || t.said.state == state.Working
	if t.held == nil && expectsRest {
		t.held = &heldReport{said: condition{state: state.Done}, unsure: true, guessed: true}
	}
}

// completeReport reads the screen for the report that is held. If that does not agree yet, the report stays held.
func (t *tracker) completeReport(v agent.View, givesUp bool) {
	held := *t.held
	atInputBox := v.State == state.Done || v.State == state.Failed || v.State == state.Idle
	agrees := atInputBox
	if held.said.state == state.Waiting {
		agrees = v.State == state.Waiting
	}
	if v.State == state.Waiting && !agrees { // how the turn ended is behind a menu
		t.held.lookAt, t.held.giveUpAt = time.Time{}, time.Time{}
		t.onScreen = condition{state: state.Waiting, message: v.Message, dialog: true}
		return
	}
	if !agrees && !givesUp {
		t.held.lookAt = time.Time{}
		return
	}
	t.held = nil
	if !agrees {
		v = agent.View{State: held.said.state}
		held.guessed = held.unsure
	}
	if held.said.state == state.Failed {
		v.State, v.Local = state.Failed, false
	}
	if v.Message == "" {
		v.Message = held.said.message
	}
	t.takeView(v, held.guessed)
}

func (t *tracker) takeView(v agent.View, guessed bool) {
	t.onScreen = condition{}
	switch {
	case v.State == state.Waiting:
		t.active(condition{state: state.Waiting, message: v.Message, dialog: true})
	case v.Local:
		t.inTurn = false
		t.rest()
	case v.State == state.Idle, !t.inTurn:
		t.rest()
	case v.State == state.Failed:
		t.active(condition{state: state.Failed, message: v.Message})
	case guessed:
		t.guessIdle()
	default:
		t.finish()
	}
}

// readView looks for a dialog in any state, since a View tells one from output, and one dialog may follow another.
func (t *tracker) readView(s sight) {
	t.onScreen = t.findDialog(s.Lines())
	if t.said.state == state.Waiting && t.onScreen.dialog {
		t.said.message = t.onScreen.message
	}
}
