package agent

import (
	"os"
	"path/filepath"

	"fl/lib/fsutil"
	"fl/lib/proc"
	"fl/lib/state"
)

// A variable chooses an agent's home, and with it the account and the conversations. A task keeps the home that its agent
// began in, whatever that variable says in the shell from which it is later resumed, forked or read.

// homeValue returns the value that the kind's homeVariable has for its agent, where no table gives a home.
func (k Kind) homeValue() string {
	if k.keptHome != nil {
		return *k.keptHome
	}
	return os.Getenv(k.profile.homeVariable)
}

// homeToRecord returns what a task must remember of its agent's homeVariable, or nil.
func (k Kind) homeToRecord() *string {
	if k.profile.homeVariable == "" || k.Home != "" {
		return nil
	}
	return new(k.homeValue())
}

// RecordHomeValue is the part of Record by which a task keeps its home.
func (k Kind) RecordHomeValue(t *state.Task) { t.AgentHomeValue = k.homeToRecord() }

func sameValue(a, b *string) bool {
	if a == nil || b == nil {
		return a == b
	}
	return *a == *b
}

// InHomeOf returns the kind with the home in which a task's agent has had a conversation, if the kind continues that task.
func (k Kind) InHomeOf(t *state.Task, c state.Conversation) Kind {
	if k.homeToRecord() == nil || !k.Continues(t) {
		return k
	}
	if t.AgentHomeValue == nil {
		return k.whereItWasHad(c)
	}
	hasGone := filepath.IsAbs(*t.AgentHomeValue) && !fsutil.Exists(*t.AgentHomeValue)
	if hasGone && k.homeValue() != "" { // the user has moved the folder, and the variable with it
		return k
	}
	k.keptHome = t.AgentHomeValue
	return k
}

// whereItWasHad works out the home from the path of a transcript, for a task that has none on record.
func (k Kind) whereItWasHad(c state.Conversation) Kind {
	if k.profile.transcripts.pattern == nil || !fsutil.Exists(c.Transcript) {
		return k
	}
	home := homeAbove(c.Transcript, k.profile.transcripts.pattern(c.ID))
	for _, value := range []string{k.homeValue(), "", home, filepath.Dir(home)} { // a variable may name the folder above
		candidate := k
		candidate.keptHome = &value
		if candidate.locate(state.Conversation{ID: c.ID}) == c.Transcript {
			return candidate
		}
	}
	return k
}

// InItsHome returns an environment in which the kind's homeVariable has the value that the task keeps, or none.
func (k Kind) InItsHome(entries []string) []string {
	if k.keptHome == nil || k.homeToRecord() == nil {
		return entries
	}
	entries = proc.Without(entries, k.profile.homeVariable)
	if *k.keptHome == "" { // to name the usual folder is not the same: an agent then keeps its login elsewhere
		return entries
	}
	return append(entries, k.profile.homeVariable+"="+*k.keptHome)
}
