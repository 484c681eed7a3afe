package run

import (
	"context"
	"fmt"
	"time"

	"fl/lib/agent"
	"fl/lib/checkpoint"
	"fl/lib/diag"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/hold"
	"fl/lib/proc"
	"fl/lib/queue"
	"fl/lib/state"
	"fl/lib/task"
)

// messageFile is the task's file that holds the message with which its agent is resumed.
const messageFile = "message"

// Resume starts a task's agent again, in its recorded conversation if it has one, and reports whether it had to.
// A task that has no agent yet, or is to change it, gets the one that the settings name.
// An agent that is asleep counts as running: it is woken, with the agent and the permissions that it had.
func Resume(ctx context.Context, f *fleet.Fleet, t *fleet.Task, terminal Terminal) (started bool, err error) {
	return resumeUnlessHeld(ctx, f, t, "", terminal)
}

func resumeUnlessHeld(ctx context.Context, f *fleet.Fleet, t *fleet.Task, message string, terminal Terminal) (bool, error) {
	if t.Status.Held {
		diag.Tracef("resume %s: its holder is running", t.Name)
		if err := checkSameConfinement(f, t); err != nil {
			return false, err
		}
		return false, wakeIfAsleep(ctx, t)
	}
	if err := task.CheckUnclaimed(ctx, t); err != nil {
		return false, err
	}
	return resume(ctx, f, t, message, terminal)
}

// StartNow takes a task out of the queue, and reports whether that has started its agent.
func StartNow(ctx context.Context, f *fleet.Fleet, t *fleet.Task) (started bool, err error) {
	t.Refresh()
	if !t.IsQueued() {
		return false, nil
	}
	if err := checkSameConfinement(f, t); err != nil {
		return false, err
	}
	return queue.Expedite(ctx, f, t)
}

// Tell gives a task's agent a message. An agent that is not running is resumed with the message.
// So is one at rest to which no message is safe to type, after it has been stopped.
func Tell(ctx context.Context, f *fleet.Fleet, t *fleet.Task, message string, terminal Terminal) error {
	t.Refresh()
	atRest := t.Status.Held && !t.Status.State.Busy()
	if atRest && agent.Of(&t.Task).HidesDialogs() {
		if _, err := Stop(ctx, f, t); err != nil {
			return err
		}
		t.Refresh()
	}
	if t.Status.Held {
		return Send(ctx, f, t, message)
	}
	_, err := resume(ctx, f, t, message, terminal)
	return err
}

// resume starts the agent of a task that has no holder. The message may be "".
func resume(ctx context.Context, f *fleet.Fleet, t *fleet.Task, message string, terminal Terminal) (started bool, err error) {
	if runsByHand(t) {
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
	kind, err := reconfigure(ctx, f, t, c)
	if err != nil {
		return false, err
	}
	if err := stopOrphan(ctx, f, t); err != nil {
		return false, err
	}
	if err := takeFromServer(ctx, t, kind); err != nil {
		return false, err
	}
	prompt, file, err := promptForResume(f.Store, t, message)
	if err != nil {
		return false, err
	}
	diag.Tracef("resume %s: agent %s (recorded conversation: %t, had its first prompt: %t, with a message: %t)",
		t.Name, kind.Name, t.Status.Conversation.ID != "", t.Status.Prompted, message != "")

	err = startOrEnqueue(ctx, f, t, Launch{
		Kind:     kind,
		Settings: c,
		Last:     t.Status,
		Prompt:   prompt,
		File:     file,
		Terminal: terminal,
		Event:    "resume",
	})
	if fault.CodeOf(err) == fault.Refused && awaitHolder(ctx, t) {
		diag.Tracef("resume %s: another resume was quicker", t.Name)
		return false, nil
	}
	t.Refresh()
	return err == nil, err
}

// stopOrphan stops an agent that has lost its holder, since two agents must not share a conversation.
func stopOrphan(ctx context.Context, f *fleet.Fleet, t *fleet.Task) error {
	if !t.Status.Process.Alive() {
		return nil
	}
	diag.Tracef("resume %s: stopping process %d, which has lost its holder", t.Name, t.Status.Process.PID)
	_, err := Stop(ctx, f, t)
	return err
}

// promptForResume returns what a resumed agent is told, if anything, and which of the task's files holds that.
func promptForResume(store state.Store, t *fleet.Task, message string) (prompt, file string, err error) {
	if message != "" {
		if err := fsutil.Replace(store.TaskFile(t.ID, messageFile), []byte(message)); err != nil {
			return "", "", fmt.Errorf("save the message for %s: %w", t.Ref, err)
		}
		return message, messageFile, nil
	}
	if t.Status.Prompted {
		return "", task.PromptFile, nil
	}
	// The agent never got past its set-up, or a start-up dialog.
	return task.FirstPrompt(store, t.ID), task.PromptFile, nil
}

// startOrEnqueue starts a task's holder. A task that is still queued takes its place in the queue again.
func startOrEnqueue(ctx context.Context, f *fleet.Fleet, t *fleet.Task, l Launch) error {
	if !t.IsQueued() {
		t.Queue = nil
	}
	if err := Start(ctx, f, &t.Task, l); err != nil {
		return err
	}
	if t.Queue == nil {
		return nil
	}
	return queue.AdvanceNow(ctx, f)
}

// awaitHolder reports whether the task has a holder, or gets one in a moment.
func awaitHolder(ctx context.Context, t *fleet.Task) bool {
	return proc.Await(ctx, 2*time.Second, func() bool {
		t.Refresh()
		return t.Status.Held
	})
}
