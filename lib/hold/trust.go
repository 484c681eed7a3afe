package hold

import (
	"context"
	"time"

	"fl/lib/diag"
	"fl/lib/proc"
	"fl/lib/state"
)

// An agent reads the user's trust only as it starts, and its command line may depend on that trust too. So when the user
// trusts the repository somewhere else, an agent that is still asking is started again, in the same holder: it keeps its
// viewers and its environment, and nobody presses Enter for it.

const (
	trustPollTime = 500 * time.Millisecond
	restartGrace  = 3 * time.Second // for the agent to end, before it is killed
)

// trustWatch is what a holder knows while its agent may be asking about trust.
type trustWatch struct {
	poll       *time.Timer
	distrusted time.Time       // when the repository was last seen not to be trusted
	lastKey    time.Time       // when the user last pressed a key in this agent
	ended      <-chan struct{} // set for a restart, and closed once all of the old agent has gone
}

// answeredHere reports whether trust that has just been given followed a key in this very agent.
func (w trustWatch) answeredHere() bool {
	return !w.lastKey.IsZero() && w.lastKey.After(w.distrusted.Add(-trustPollTime))
}

// mayAskAboutTrust reports whether the agent was started without trust, and waits at a dialog before its first turn.
func (h *holder) mayAskAboutTrust() bool {
	if h.Recipe == nil || h.Trusted || h.stopping || h.tracker.preparing {
		return false
	}
	return h.state() == state.Waiting && !h.tracker.hasBeenPrompted()
}

// watchTrust has trust read again in a moment, if the agent may be asking about it. The lock must be held.
func (h *holder) watchTrust() {
	if h.trust.poll == nil && h.mayAskAboutTrust() {
		h.trust.poll = time.AfterFunc(trustPollTime, h.pollTrust)
	}
}

func (h *holder) pollTrust() {
	trusted := h.kind.TrustsTask(&h.Task)
	h.locked(func() {
		h.trust.poll = nil
		switch {
		case !trusted:
			h.trust.distrusted = h.tracker.now
		case h.trust.answeredHere():
			h.Trusted = true
		case h.mayAskAboutTrust():
			h.endForRestart()
		}
	})
}

// endForRestart ends an agent that has not taken its prompt. What it says on its way out does not count.
func (h *holder) endForRestart() {
	h.Plan.Paste = ""
	h.tracker = newTracker(h.kind, h.Prompt, h.LastTurn, h.tracker.now)
	h.tracker.preparing = true
	h.trust.ended = h.endProcesses()
}

// endProcesses starts to end the agent and all below it, and returns a channel that is closed once they have gone.
func (h *holder) endProcesses() <-chan struct{} {
	ended := make(chan struct{})
	processes := proc.Tree{Root: h.process}
	go func() {
		defer close(ended)
		if _, err := processes.End(context.Background(), restartGrace); err != nil {
			diag.Errorf("end the agent, to start it again: %v", err)
		}
	}()
	return ended
}

// restart starts the agent again if that is why it has ended, and reports whether it was. Begun then says how that went.
func (h *holder) restart() bool {
	var ended <-chan struct{}
	h.locked(func() { ended, h.trust.ended = h.trust.ended, nil })
	if ended == nil {
		return false
	}
	<-ended
	err := h.remakePlan(true)
	h.locked(func() {
		_ = h.terminal.Close() // nothing more is to be read from it
		h.terminal = nil
		h.Prepare = "" // that has been done
		h.reporter = proc.ID{}
		h.beginLate(err)
	})
	return true
}

// release starts a queued agent, with the trust that the user has given by now.
func (h *holder) release() {
	var dependsOnTrust, wasTrusted bool
	h.locked(func() { dependsOnTrust, wasTrusted = h.Queued && h.Recipe != nil, h.Trusted })
	var err error
	if dependsOnTrust && h.kind.TrustsTask(&h.Task) != wasTrusted {
		err = h.remakePlan(!wasTrusted)
	}
	h.locked(func() { h.leaveQueue(err) })
}

// remakePlan works out the agent's command line again, after a change of trust.
func (h *holder) remakePlan(trusted bool) error {
	var spec Spec
	h.locked(func() { spec = h.Spec })
	plan, err := h.launcher.Remake(spec)
	if err != nil {
		return err
	}
	h.locked(func() {
		h.Plan, h.Trusted = plan, trusted
		h.next.Conversation = plan.Conversation
	})
	return nil
}
