package run

import (
	"cmp"
	"context"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/diag"
	"fl/lib/fleet"
	"fl/lib/state"
	"fl/lib/task"
)

// reconfigure chooses the agent, the permissions and the confinement that a task is resumed with, and records any change.
func reconfigure(ctx context.Context, f *fleet.Fleet, t *fleet.Task, c config.Config) (agent.Kind, error) {
	kind, err := kindForResume(t, c)
	if err != nil {
		return agent.Kind{}, err
	}
	yolo, err := yoloForResume(t, c)
	if err != nil {
		return agent.Kind{}, err
	}
	before := t.Task
	if err := ChooseConfinement(c, &t.Task); err != nil {
		return agent.Kind{}, err
	}
	if kind.IsRecorded(&t.Task) && yolo == t.Yolo && sameConfinement(&before, &t.Task) {
		return kind, nil
	}

	if err := task.Adopt(ctx, f, t); err != nil {
		return agent.Kind{}, err
	}
	if !kind.Continues(&t.Task) { // one agent's arguments and conversation mean nothing to another
		diag.Tracef("resume %s: the agent changes from %q to %q", t.Name, t.Agent, kind.Name)
		t.AgentArgs = nil
		t.Forked = nil
		t.Status.Conversation = state.Conversation{}
	}
	kind.Record(&t.Task)
	t.Yolo = yolo
	return kind, f.Store.UpdateTask(ctx, t.ID, func(r *state.Task) {
		kind.Record(r)
		r.AgentArgs = t.AgentArgs
		r.Forked = t.Forked
		r.Yolo = t.Yolo
		r.Sandbox = t.Sandbox
		r.Wrap = t.Wrap
	})
}

// kindForResume returns the agent that a flag names, else the task's own, else that of the settings.
func kindForResume(t *fleet.Task, c config.Config) (agent.Kind, error) {
	name := cmp.Or(c.Overrides[config.Agent.Name], t.Agent, c.Get(config.Agent))
	if name == agent.Program {
		return agent.ForCommand(t.Command), nil
	}
	kind, err := agent.Choose(c.Or(config.Wrap, t.Wrap), name)
	if err != nil {
		return agent.Kind{}, err
	}
	return kind.InHomeOf(&t.Task, t.Status.Conversation), nil
}

// yoloForResume keeps what the task has, unless a flag is given or the task has had no agent yet.
func yoloForResume(t *fleet.Task, c config.Config) (bool, error) {
	_, overridden := c.Overrides[config.Yolo.Name]
	if overridden || t.Agent == "" {
		return c.On(config.Yolo)
	}
	return t.Yolo, nil
}
