package queue

import (
	"context"
	"fmt"

	"fl/lib/diag"
	"fl/lib/fleet"
	"fl/lib/state"
)

// pass carries out the scheduler's decisions, in one walk over the queue.
type pass struct {
	started []string // the ids of the tasks whose agents it has started

	// A holder that is killed tells nobody, so one waiting holder has the queue advanced now and then.
	hasPoller bool
}

// runPass decides about each queued task in turn, and returns the ids of those that it started.
// It takes all tasks, oldest first.
func runPass(ctx context.Context, tasks []*fleet.Task, probes probes) []string {
	all := make([]*facts, len(tasks))
	for i, t := range tasks {
		all[i] = factsOf(t)
	}
	scheduler := newScheduler(all, probes)

	var p pass
	for i, t := range tasks {
		if !t.IsQueued() {
			continue
		}
		d := scheduler.decide(all[i])
		// A task whose spawn has yet to start its holder takes its turn now, and is started by that spawn's own pass.
		if d.verdict == start && t.Status.Held {
			d = p.startAgent(ctx, t)
		}
		diag.Tracef("queue: %s %s", t.Name, d)
		switch d.verdict {
		case start:
			scheduler.admit(all[i])
		case wait:
			p.keepQueued(ctx, t, state.Starting, d.reason)
		case needsUser:
			p.keepQueued(ctx, t, state.Waiting, d.reason+"; to start it now: fl resume --now "+t.Name)
		}
	}
	return p.started
}

// startAgent brings a task up to date and has its holder start the agent. It returns the decision that then stands.
func (p *pass) startAgent(ctx context.Context, t *fleet.Task) decision {
	if err := catchUp(ctx, t); err != nil {
		return decision{verdict: needsUser, reason: fmt.Sprintf("cannot start from the new %s: %v", t.Target, err)}
	}
	if err := t.Holder.Release(ctx); err != nil {
		diag.Errorf("queue: release %s: %v", t.Name, err) // it stays queued on record, so a later pass tries again
	} else {
		p.started = append(p.started, t.ID)
	}
	return decision{verdict: start}
}

// keepQueued has a task's holder show why it waits. The first holder to answer becomes the poller.
func (p *pass) keepQueued(ctx context.Context, t *fleet.Task, s state.State, message string) {
	alreadyShown := s == t.Status.State && message == t.Status.Message
	if alreadyShown && p.hasPoller {
		return
	}
	if err := t.Holder.Hold(ctx, s, message, !p.hasPoller); err != nil {
		diag.Tracef("queue: tell the holder of %s: %v", t.Name, err)
		return
	}
	p.hasPoller = true
}
