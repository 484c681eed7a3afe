package hold

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"fl/lib/agent"
	"fl/lib/state"
)

// source is where a state comes from. Once an agent has used one, those below it no longer count.
type source int

const (
	fromScreen source = iota
	fromHooks
	fromScript // fl notify --state
	fromTerminal
)

const (
	settleTime  = 300 * time.Millisecond // without output, before the screen is read
	silenceTime = 30 * time.Second       // without output, before an agent that says nothing counts as idle
	promiseTime = 10 * time.Second       // for a first prompt to start its turn
	briefTime   = 3 * time.Second        // the same where it may well start none; and for a first report to follow a hook
	stallTime   = 15 * time.Second       // at start-up with no report, before a dialog is assumed
)

// firstSignal is added to the number of a signal, to make the exit code of a process that it has killed.
const firstSignal = 128

// condition is a state with its reason.
type condition struct {
	state   state.State
	message string
	dialog  bool // Enter would choose something
}

// tracker works out an agent's state from all that it says and does. It does no I/O and reads no clock.
type tracker struct {
	kind      agent.Kind
	reports   bool // the agent is of a kind that tells its own state
	isShell   bool
	preparing bool      // the agent has not been started yet; a new tracker takes over when it is
	queued    condition // why not, if it waits for its turn
	now       time.Time

	said     condition
	since    time.Time
	source   source
	lastSaid agent.Signal         // the last report about the agent itself
	children map[string]condition // subagents, background shells and start-up dialogs
	onScreen condition            // a dialog that the agent does not report
	held     *heldReport          // a report that waits for the screen
	asked    string               // what the last hook said the agent wants

	shells    map[string]bool // those that outlasted the turn
	subagents map[string]bool

	ready      bool          // it has been at its input box
	promise    time.Duration // how long an idle agent is still expected to start on its first prompt
	idleAt     time.Time     // when to conclude that it is idle
	lastOutput time.Time
	unread     bool // there has been output since the screen was read
	showsText  bool // see seeFirstText
	flow       flow

	dialogMissedAt time.Time // the first output since which the screen has lacked the dialog in onScreen

	turnBegan time.Time
	last      state.Turn // how the last turn ended, in this launch or an earlier one
	inTurn    bool       // a turn has begun since. Local commands such as /rename are reported as work, but are no turns

	failures int    // counts the turns that have ended in an error
	pause    *pause // set while a usage limit has stopped the agent
	refusals int    // counts the limits in a row that had no reset ahead

	wasUnread bool // a turn of an earlier launch has finished, and the user has yet to look

	lastHook  time.Time
	lastError string    // what that hook said, if it was an Error
	restAt    time.Time // when to believe an input box at rest that no hook has explained

	hooked  bool // its hooks work
	stopped bool // they have marked the end of this turn
	turns   int  // counts reports of activity
	prompts int  // counts prompts that its hooks have seen
}

func newTracker(kind agent.Kind, prompt string, last state.Turn, now time.Time) *tracker {
	t := &tracker{
		kind:    kind,
		reports: kind.Reports(), isShell: kind.Name == agent.Shell, now: now, since: now, lastOutput: now, unread: true, last: last,
		said: condition{state: state.Working}, children: map[string]condition{}, shells: map[string]bool{}, subagents: map[string]bool{},
	}
	if t.reports || t.isShell {
		t.said.state = state.Starting
	}
	if prompt != "" {
		t.promise = briefTime
		if t.reports && !agent.IsCommand(prompt) {
			t.promise = promiseTime
		}
	}
	return t
}

// current returns the state to show.
func (t *tracker) current() condition {
	c := t.apparent()
	if t.pause != nil {
		return t.whilePaused(c)
	}
	if t.wasUnread && c.state == state.Idle {
		return condition{state: state.Done}
	}
	return c
}

// apparent returns the state by what the agent says and shows now.
func (t *tracker) apparent() condition {
	c := t.said
	if t.queued.state != "" {
		return t.queued
	}
	if t.preparing && c.state != state.Waiting {
		return condition{state: state.Starting, message: "setting up"}
	}
	for _, id := range slices.Sorted(maps.Keys(t.children)) {
		if child := t.children[id]; c.state != state.Waiting && child.state == state.Waiting {
			c = child
		}
	}
	if c.state != state.Waiting && t.onScreen.state != "" {
		return t.onScreen
	}
	if c.state == state.Waiting {
		c.message = cmp.Or(c.message, t.asked, t.onScreen.message, "needs an answer")
	}
	return c
}

// hasBeenPrompted reports whether the agent has taken any prompt that it was started with.
func (t *tracker) hasBeenPrompted() bool {
	if !t.reports && !t.preparing { // there is no telling
		return true
	}
	if t.prompts > 0 {
		return true
	}
	return t.ready && t.turns > 0 && t.promise == 0
}

func (t *tracker) set(c condition) {
	if c.state != t.said.state {
		t.since = t.now
	}
	t.said, t.idleAt = c, time.Time{}
}

// active records a sign that a turn has begun, paused or ended.
func (t *tracker) active(c condition) {
	if c.state != state.Waiting {
		t.ready, t.promise, t.onScreen = true, 0, condition{}
	}
	if t.said.state == state.Waiting && c.state != state.Waiting {
		t.asked = ""
	}
	switch c.state {
	case state.Working:
		if !t.inTurn {
			t.turnBegan = t.now
		}
		t.inTurn = t.inTurn || !t.hooked
		t.wasUnread = false
	case state.Failed:
		if t.inTurn {
			t.failures++
		}
		t.inTurn = true
		t.endTurn(c.state)
	case state.Done, state.Idle:
		t.endTurn(c.state)
	}
	t.turns++
	t.set(c)
}

// endTurn records the state in which the turn under way, if there is one, has ended.
func (t *tracker) endTurn(now state.State) {
	correctsGuess := t.last.Guessed && now == state.Done
	hasEnded := t.inTurn || correctsGuess
	if hasEnded && t.pause == nil { // a paused agent reports its failure again when a menu closes
		t.last = t.last.After(state.Working, now)
	}
	t.inTurn = false
}

// rest records that the agent is at its input box, which it also is for a moment before its first prompt.
func (t *tracker) rest() {
	t.ready, t.asked = true, ""
	if t.promise == 0 {
		t.endTurn(state.Idle)
		t.set(condition{state: state.Idle})
		return
	}
	if t.said.state == state.Waiting {
		t.set(condition{state: state.Starting})
	}
	t.idleAt = t.now.Add(t.promise)
}

func (t *tracker) finish() {
	// Claude Code reports a turn for local commands such as /rename, but runs no Stop hook.
	local := t.hooked && !t.stopped && t.said.state == state.Working && t.now.Sub(t.since) < time.Second
	t.stopped = false
	t.active(condition{state: state.Done})
	if local {
		t.said.state = state.Idle
	}
}

// report takes the body of an OSC 7501.
func (t *tracker) report(body string) { t.signal(agent.Signal{Body: body}) }

// signal takes a title or an OSC 7501, and reports whether that told a state.
func (t *tracker) signal(s agent.Signal) bool {
	r := t.kind.ReadSignal(s)
	if r.State == "" {
		return false
	}
	takesWords := r.Question && !t.reports // the agents that report ask their questions with menus too
	c := condition{state: r.State, message: r.Message, dialog: r.State == state.Waiting && !takesWords}
	switch {
	case r.Child != "":
		t.reportChild(r.Child, c)
	case s != t.lastSaid:
		t.lastSaid, t.source = s, fromTerminal
		if !t.holdForView(c, r.Unsure) {
			t.reportSelf(c, r.OnlyShells)
		}
	}
	return true
}

func (t *tracker) reportChild(id string, c condition) {
	const most = 256
	if c.state == state.Dormant {
		delete(t.children, id)
		delete(t.shells, id)
	} else if _, known := t.children[id]; known || len(t.children) < most {
		t.children[id] = c
	}
	if t.said.state == state.Starting {
		t.since = t.now // it has not stalled
	}
}

func (t *tracker) reportSelf(c condition, onlyShells bool) {
	switch {
	case c.state == state.Idle && t.kind.IdlesTooEarly() && !t.ready && !t.hooked:
		t.set(condition{state: state.Starting})
		t.idleAt = t.now.Add(promiseTime) // in case its hooks cannot reach fl
	case c.state == state.Idle:
		t.rest()
	case c.state == state.Done:
		t.inTurn = t.inTurn || !t.hooked // a program need not have said that it was working
		t.finish()
	case c.state == state.Dormant: // sent on exit, and after a start-up dialog
		clear(t.children)
		if t.source = fromScreen; !t.reports && t.said.state == state.Waiting {
			t.set(condition{state: state.Working})
		} else if !t.ready {
			t.set(condition{state: state.Starting})
		}
	case onlyShells, c.state == state.Working && t.countsOnlyShells(c.message):
		for id := range t.children {
			t.shells[id] = true
		}
		if t.said.state.Busy() {
			t.finish()
		}
	default:
		t.active(c)
	}
}

// countsOnlyShells reports whether a message starts with the number of shells that the turn's last hook left running.
func (t *tracker) countsOnlyShells(message string) bool {
	return t.stopped && len(t.shells) > 0 && strings.HasPrefix(message, strconv.Itoa(len(t.shells))+" ")
}

// hook takes one of the agent's hooks.
func (t *tracker) hook(h agent.Hook) {
	t.hooked, t.lastHook, t.lastError = true, t.now, ""
	t.endPauseAt(h)
	if h.Message != "" && h.Event != "StopFailure" && h.Event != "Error" {
		t.asked = h.Message
	}
	switch h.Event {
	case "Error":
		t.lastError = h.Message
	case "SessionStart":
		if t.kind.IdlesTooEarly() && t.said.state == state.Starting {
			t.rest()
		}
	case "SubagentStart":
		t.subagents[h.Subagent] = true
	case "SubagentStop":
		delete(t.subagents, h.Subagent)
	case "UserPromptSubmit":
		if h.Subagent == "" {
			t.prompts++
			t.inTurn = true
		}
	case "PostCompact":
		t.stopped = true
		t.inTurn = t.inTurn && t.prompts > 0 // a resumed Codex runs no hook before this, so /compact has looked like a turn
	case "Stop":
		t.stopped, t.inTurn = true, true
		clear(t.shells)
		for _, id := range h.Shells {
			if h.Pending == 0 {
				t.shells[id] = true
			}
		}
	}
	// A subagent's late events must not wake its parent, but its requests need an answer all the same.
	if t.source != fromTerminal && (h.Subagent == "" || h.Event == "PermissionRequest") {
		t.followHook(h)
	}
}

// followHook sets the state of an agent that sends no OSC 7501.
func (t *tracker) followHook(h agent.Hook) {
	t.source = fromHooks
	switch said := h.State(); {
	case h.Event == "SessionStart" && !t.ready:
		t.idleAt = t.now.Add(briefTime) // it comes a little before the input box, and before any report
	case said == "", h.Event == "UserPromptSubmit" && t.said.state == state.Waiting: // that one is only queued
	case said == state.Idle:
		t.rest()
	case said == state.Done && t.followsScreen() && len(t.subagents) > 0: // it goes on when they end, or the screen says not
	case said == state.Done:
		t.finish()
	default:
		t.active(condition{said, h.Message, said == state.Waiting})
	}
}

// script takes a state from fl notify.
func (t *tracker) script(s state.State, message string) {
	if t.source != fromTerminal {
		t.source = fromScript
		t.inTurn = t.inTurn || s == state.Done
		t.active(condition{state: s, message: message})
	}
}

// explainFailure gives a reason to a failure that has none.
func (t *tracker) explainFailure(reason string) {
	if t.said.state == state.Failed && t.said.message == "" {
		t.said.message = reason
	}
}

// look records that the user has seen the agent.
func (t *tracker) look() {
	t.wasUnread = false
	if t.said.state == state.Done {
		t.set(condition{state: state.Idle})
	}
}

// submitted records that a message or an answer was entered. An agent with no better way to say so is then at work.
func (t *tracker) submitted() {
	if t.source == fromScript || t.source == fromHooks && t.said.state == state.Waiting || t.source == fromScreen && !t.reports {
		t.lastOutput, t.unread = t.now, true
		t.active(condition{state: state.Working})
	}
}

// ended returns the state in which an exit leaves the task.
func (t *tracker) ended(exitCode int, seen bool) condition {
	switch s := t.said.state; {
	case exitCode != 0:
		return condition{state: state.Failed}
	case t.pause != nil:
		return condition{state: state.Dormant}
	case s == state.Failed:
		return t.said
	case seen, s == state.Idle && (t.source != fromScreen || t.reports || t.isShell):
		return condition{state: state.Dormant}
	}
	return condition{state: state.Done}
}

// turnAtExit returns the last turn once the agent has exited by itself.
func (t *tracker) turnAtExit(exitCode int) state.Turn {
	unsure := t.said.state.Busy() || t.last.Guessed
	switch {
	case t.preparing:
		return t.last
	case t.reports && exitCode == 0 && t.inTurn: // it was told to quit
		return state.Turn{Unfinished: state.Interrupted, ByUser: true}
	case t.reports && !t.inTurn && t.promise == 0, !unsure:
		return t.last
	case exitCode > firstSignal:
		return state.Turn{Unfinished: state.Interrupted}
	case exitCode != 0:
		return state.Turn{Unfinished: state.Errored}
	}
	return state.Turn{}
}
