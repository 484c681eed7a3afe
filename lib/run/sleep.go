package run

import (
	"context"
	"fmt"
	"time"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/hold"
	"fl/lib/state"
)

// idleStop returns how long a launch's agent may be idle before it is put to sleep, or 0 if it never is.
func (l Launch) idleStop() (time.Duration, error) {
	limit, err := l.Settings.Duration(config.IdleStop)
	if err != nil || !l.Kind.Sleeps() {
		return 0, err
	}
	return limit, nil
}

// wakeIfAsleep has a task's agent start again in its holder. A holder from before idle-stop is never asked.
func wakeIfAsleep(ctx context.Context, t *fleet.Task) error {
	if !t.Status.Asleep {
		return nil
	}
	return Explain(t, t.Holder.Wake(ctx))
}

// Reopen works out the launch of an agent that has slept.
func (Launcher) Reopen(spec hold.Spec, wakeup agent.Wakeup) (agent.Invocation, error) {
	kind := agent.Of(&spec.Task)
	kind.AgentSpec = wakeup.Table
	if kind.Transcript(wakeup.Conversation) == "" { // the launch would begin another
		return agent.Invocation{}, fmt.Errorf("its conversation is no longer in %s", wakeup.Conversation.Transcript)
	}
	spec.Task.AgentArgs = wakeup.Args
	last := state.Status{Prompted: true, Conversation: wakeup.Conversation}
	return Launch{Kind: kind, Last: last}.invocation(spec.Store, &spec.Task)
}

// IsVerifying reports whether a task's last turn is being verified, or may be.
// It takes the status from the holder, which would drop its own lock by reading that.
func (Launcher) IsVerifying(store state.Store, id string, status state.Status) bool {
	records, err := store.Load()
	if err != nil {
		return true
	}
	record := records.Task(id)
	if record == nil {
		return false
	}
	t := fleet.Task{Task: *record, Status: status}
	return t.IsVerifying()
}
