package hold

import (
	"slices"
	"time"

	"fl/lib/agent"
	"fl/lib/state"
	"fl/lib/text"
)

// What the tracker concludes from the screen, the clock and the process, where the agent says nothing.

// sight is what can be seen of an agent without its help.
type sight interface {
	Lines() []string
	// AtPrompt reports whether the agent's own process has the terminal, rather than a job that it started.
	AtPrompt() bool
	// AwaitsInput reports whether anything is ready to take keys from the terminal.
	AwaitsInput() bool
}

// output records that the agent wrote something. A redraw is output that a resize asked for.
func (t *tracker) output(s sight, redraw bool) {
	t.lastOutput, t.unread = t.now, true
	t.glanceUnlessFlooded(s)
	outputMeansWork := t.source == fromScreen && !t.reports && !redraw
	if !outputMeansWork || t.said.state == state.Working {
		return
	}
	if !t.isShell || !s.AtPrompt() {
		t.set(condition{state: state.Working})
	}
}

// glance looks for what cannot wait until the screen has settled.
func (t *tracker) glance(s sight) {
	t.flow.glanceAt = time.Time{}
	if t.stalling() {
		t.seeFirstText(s.Lines())
	}
	if t.onScreen.state != "" {
		t.followDialog(s.Lines())
	}
	if t.kind.ViewCompletesSignals() {
		t.watchView(s)
	}
	if t.followsScreen() {
		t.seeWork(s)
	}
}

// seeFirstText times a stall from when text appears on a blank screen. On a busy machine that can be long after the launch.
func (t *tracker) seeFirstText(lines []string) {
	if !t.showsText {
		t.since = t.now
	}
	t.showsText = len(lines) > 0
}

// followDialog reads again a dialog that the agent does not report. One that is missing from a frame may only be half
// drawn, so it has gone only once it stays away.
func (t *tracker) followDialog(lines []string) {
	found := t.findDialog(lines)
	if found.state != "" {
		t.onScreen, t.dialogMissedAt = found, time.Time{}
		return
	}
	if t.dialogMissedAt.IsZero() {
		t.dialogMissedAt = t.now
	}
	if t.now.Sub(t.dialogMissedAt) >= settleTime {
		t.onScreen, t.dialogMissedAt = found, time.Time{}
	}
}

// guessing reports whether silence should end the agent's turn. Hooks miss an Esc, so it does for them too.
func (t *tracker) guessing() bool {
	return t.said.state == state.Working && (t.source == fromHooks || t.source == fromScreen && !t.isShell)
}

func (t *tracker) stalling() bool {
	return t.reports && t.said.state == state.Starting && !t.ready && t.onScreen.state == ""
}

// deadline returns when tick should next be called, or the zero time if nothing depends on the clock.
func (t *tracker) deadline() (next time.Time) {
	consider := func(applies bool, at time.Time) {
		if applies && t.queued.state == "" && (next.IsZero() || at.Before(next)) {
			next = at
		}
	}
	consider(!t.flow.glanceAt.IsZero(), t.flow.glanceAt)
	consider(t.unread, t.lastOutput.Add(settleTime))
	consider(t.guessing(), t.lastOutput.Add(silenceTime))
	consider(t.stalling(), t.since.Add(stallTime))
	consider(!t.idleAt.IsZero(), t.idleAt)
	consider(!t.restAt.IsZero(), t.restAt)
	if t.held != nil {
		consider(!t.held.lookAt.IsZero(), t.held.lookAt)
		consider(!t.held.giveUpAt.IsZero(), t.held.giveUpAt)
	}
	return next
}

// tick draws the conclusions that are due.
func (t *tracker) tick(s sight) {
	due := func(at time.Time) bool { return !at.IsZero() && !t.now.Before(at) }
	if due(t.flow.glanceAt) {
		t.glance(s)
	}
	if t.unread && due(t.lastOutput.Add(settleTime)) {
		t.unread = false
		t.readScreen(s)
	}
	if due(t.restAt) {
		t.seeRest(s.Lines())
	}
	if t.held != nil {
		if givesUp := due(t.held.giveUpAt); givesUp || due(t.held.lookAt) {
			t.completeReport(t.kind.View(s.Lines()), givesUp)
		}
	}
	if t.guessing() && due(t.lastOutput.Add(silenceTime)) {
		t.takeSilence(s)
	}
	if t.stalling() && due(t.since.Add(stallTime)) {
		if t.since = t.now; len(s.Lines()) > 0 {
			t.onScreen = condition{state.Waiting, "start-up has not finished: see its screen", true}
		}
	}
	if due(t.idleAt) {
		if t.idleAt = (time.Time{}); t.ready {
			t.promise = 0
		}
		t.rest()
	}
}

// takeSilence guesses that a silent program is idle, but only if it waits at its terminal. Any other works until it exits.
func (t *tracker) takeSilence(s sight) {
	if !s.AwaitsInput() {
		t.lastOutput = t.now // so it is asked again after as long
		return
	}
	t.guessIdle()
}

// guessIdle ends a turn without knowing how it went.
func (t *tracker) guessIdle() {
	t.last.Guessed, t.inTurn = true, false
	t.set(condition{state: state.Idle})
}

func (t *tracker) readScreen(s sight) {
	t.dialogMissedAt = time.Time{}
	switch {
	case t.kind.ViewCompletesSignals():
		t.readView(s)
	case t.followsScreen():
		t.onScreen = t.findDialog(s.Lines())
		t.seeRest(s.Lines())
	case t.reports:
		// No agent reports all of its menus.
		if t.said.state != state.Working {
			t.onScreen = t.findDialog(s.Lines())
		}
	case t.source != fromScreen:
	case t.isShell && s.AtPrompt():
		t.endTurn(state.Done)
		t.set(condition{state: state.Idle})
	default:
		if question := t.findQuestion(s.Lines()); question.state != "" {
			t.set(question)
		} else if t.isShell || t.said.state == state.Waiting {
			t.set(condition{state: state.Working})
		}
	}
}

// These are compiled on first use: only a holder needs them, and every command pays for start-up.
var (
	menuChoice = text.LazyRegexp(`^[│ ]*[❯›●>→] ?\d\. `)
	endsAsking = text.LazyRegexp(`(?i)(\?|[(\[]y(es)?/no?(/\w+)*[)\]][:?]?|\b(password|passphrase)\b.*:|press (enter|return|any key)\b.*)$`)
)

// findDialog recognises a dialog as the agent's kind draws it.
func (t *tracker) findDialog(lines []string) condition {
	asked := t.kind.Dialog(lines)
	if asked == "" {
		return condition{}
	}
	return condition{state: state.Waiting, message: asked, dialog: true}
}

// findQuestion looks only at the tail of the screen, so that old text and an ever-present prompt mean nothing.
func (t *tracker) findQuestion(lines []string) condition {
	const menuRows = 7
	if len(lines) == 0 {
		return condition{}
	}
	if last := agent.Unframed(lines[len(lines)-1]); endsAsking().MatchString(last) {
		return condition{state: state.Waiting, message: last}
	}
	if slices.ContainsFunc(lines[max(0, len(lines)-menuRows):], menuChoice().MatchString) {
		return condition{state: state.Waiting, message: agent.MenuHeading(lines), dialog: true}
	}
	return t.findDialog(lines)
}
