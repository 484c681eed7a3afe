package run

import (
	"cmp"
	"context"
	"os"
	"time"

	"fl/lib/agent"
	"fl/lib/checkpoint"
	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/hold"
	"fl/lib/proc"
	"fl/lib/queue"
	"fl/lib/state"
	"fl/lib/task"
)

// Resume starts a task's agent again, in its recorded conversation if it has one, and reports whether it had to.
// A task that has no agent yet, or is to change it, gets the one that the settings name.
func Resume(ctx context.Context, f *fleet.Fleet, t *fleet.Task, terminal Terminal) (started bool, err error) {
	if t.Status.Held {
		return false, checkConfined(f, t)
	}
	if err := task.CheckUnclaimed(ctx, t); err != nil {
		return false, err
	}
	return resume(ctx, f, t, "", terminal)
}

// StartNow takes a task out of the queue, and reports whether that has started its agent.
func StartNow(ctx context.Context, f *fleet.Fleet, t *fleet.Task) (started bool, err error) {
	t.Refresh()
	if !t.IsQueued() {
		return false, nil
	}
	if err := checkConfined(f, t); err != nil {
		return false, err
	}
	return queue.Expedite(ctx, f, t)
}

// Tell gives a task's agent a message, resuming it with that if it is not running.
func Tell(ctx context.Context, f *fleet.Fleet, t *fleet.Task, message string, terminal Terminal) error {
	if t.Refresh(); t.Status.Held {
		return Send(ctx, f, t, message)
	}
	_, err := resume(ctx, f, t, message, terminal)
	return err
}

func resume(ctx context.Context, f *fleet.Fleet, t *fleet.Task, message string, terminal Terminal) (started bool, err error) {
	if t.Status.ByHand && t.Status.Process.PID != 0 {
		return false, Explain(t, hold.ErrGone)
	}
	if err := t.CheckPresent(); err != nil {
		return false, err
	}
	_ = checkpoint.PinTurn(ctx, f, t) // the holder's own attempt logs a failure
	c, err := f.Config(ctx, t.Git)
	if err != nil {
		return false, err
	}
	kind, err := chooseAgain(ctx, f, t, c)
	if err != nil {
		return false, err
	}
	if t.Status.Process.Alive() { // it lost its holder, and two must not share a conversation
		if _, err := Stop(ctx, f, t); err != nil {
			return false, err
		}
	}
	l := Launch{kind, c, t.Status, message, task.PromptFile, terminal, "resume"}
	if message != "" {
		l.File = "message"
		if err := fsutil.Replace(f.Store.TaskFile(t.ID, l.File), []byte(message)); err != nil {
			return false, err
		}
	} else if !t.Status.Prompted { // it never got past its setup, or a start-up dialog
		prompt, _ := os.ReadFile(f.Store.TaskFile(t.ID, task.PromptFile))
		l.Prompt = string(prompt)
	}
	if !t.IsQueued() {
		t.Queue = nil
	}
	if err = Start(ctx, f, &t.Task, l); err == nil && t.Queue != nil {
		err = queue.AdvanceNow(ctx, f)
	}
	held := func() bool { t.Refresh(); return t.Status.Held }
	if fault.CodeOf(err) == fault.Refused && proc.Await(ctx, 2*time.Second, held) {
		return false, nil // another resume was quicker
	}
	t.Refresh()
	return err == nil, err
}

func chooseAgain(ctx context.Context, f *fleet.Fleet, t *fleet.Task, c config.Config) (kind agent.Kind, err error) {
	name := cmp.Or(c.Flags[config.Agent.Name], t.Agent, c.Get(config.Agent))
	if kind = agent.ForCommand(t.Command); name != agent.Program {
		if kind, err = agent.Choose(c.Or(config.Wrap, t.Wrap), name); err != nil {
			return kind, err
		}
	}
	yolo := t.Yolo
	if _, given := c.Flags[config.Yolo.Name]; given || t.Agent == "" {
		if yolo, err = c.On(config.Yolo); err != nil {
			return kind, err
		}
	}
	was := t.Task
	if err := ChooseConfinement(c, &t.Task); err != nil {
		return kind, err
	}
	if kind.IsRecorded(&t.Task) && yolo == t.Yolo && was.Sandbox == t.Sandbox && was.Wrap == t.Wrap {
		return kind, nil
	}
	if err := task.Adopt(ctx, f, t); err != nil {
		return kind, err
	}
	if !kind.Continues(&t.Task) { // one agent's arguments and conversation mean nothing to another
		t.AgentArgs, t.Forked, t.Status.Conversation = nil, nil, state.Conversation{}
	}
	kind.Record(&t.Task)
	t.Yolo = yolo
	return kind, f.Store.UpdateTask(ctx, t.ID, func(r *state.Task) {
		kind.Record(r)
		r.AgentArgs, r.Forked, r.Yolo, r.Sandbox, r.Wrap = t.AgentArgs, t.Forked, t.Yolo, t.Sandbox, t.Wrap
	})
}
