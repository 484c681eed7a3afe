package hold

import (
	"errors"
	"time"

	"fl/lib/agent"
	"fl/lib/state"
)

// The rules for when an agent may be put to sleep. They do no I/O and read no clock.

// idleness is what a holder knows, without looking further, of whether its agent is needed.
type idleness struct {
	state    state.State
	attended bool // it has a viewer, or a message or keys are on their way to it

	told       bool // the state is the agent's own word
	background int  // shells and subagents
	scheduled  bool
	switched   bool // it may have turned to a conversation that fl has not heard of
}

// counts reports whether time counts towards idle-stop.
func (i idleness) counts() bool { return isAtRest(i.state) && !i.attended }

func isAtRest(s state.State) bool { return s == state.Idle || s == state.Done }

// obstacle returns why an agent that has been idle for long enough stays awake, or nil.
func (i idleness) obstacle() error {
	switch {
	case !i.told:
		return errors.New("it does not report its state")
	case i.background > 0:
		return errors.New("it has work in the background")
	case i.scheduled:
		return agent.ErrScheduled
	case i.switched:
		return errors.New("a command may have changed its conversation")
	}
	return nil
}

// recollection is what an agent's hooks have said that bears on its sleep.
type recollection struct {
	choices    *agent.Choices
	choseModel bool
	accounted  bool // see agent.Resting
	scheduled  bool
	commanded  bool // something has been entered that was no prompt
}

func (r *recollection) hook(hook agent.Hook) {
	if hook.Choices != nil {
		changed := r.choices != nil && r.choices.Model != hook.Choices.Model
		r.choices, r.choseModel = hook.Choices, r.choseModel || changed
	}
	if hook.Subagent != "" {
		return
	}
	switch hook.Event {
	case "SessionStart":
		r.accounted = r.accounted && hook.Source == "compact"
	case "UserPromptSubmit":
		r.accounted, r.commanded = false, false
	case "Stop":
		r.accounted, r.scheduled = true, hook.Scheduled
	}
}

// enter takes an Enter, in the state that the agent is in.
func (r *recollection) enter(now state.State) {
	r.commanded = r.commanded || now != state.Waiting
}

// wokenBy has the tracker of an agent that has slept go on with the new process, whose start-up has been followed by fresh.
// It returns the tracker that counts from now on.
func (t *tracker) wokenBy(fresh *tracker) *tracker {
	unread := t.current().state == state.Done
	if !isAtRest(fresh.current().state) {
		fresh.wasUnread = unread
		return fresh
	}
	t.set(condition{state: state.Idle})
	t.lastSaid, t.wasUnread = fresh.lastSaid, unread
	t.children, t.lastOutput, t.unread = fresh.children, fresh.lastOutput, true
	return t
}

// hasStarted reports whether a new agent has settled at its input box, or is doing something that the user must see.
func (t *tracker) hasStarted() bool {
	const patience = time.Second // for a screen that is never still
	switch t.current().state {
	case state.Idle, state.Done:
		return !t.unread || t.now.Sub(t.since) > patience
	case state.Waiting, state.Failed:
		return true
	}
	return t.prompts > 0 // it has begun a turn by itself
}
