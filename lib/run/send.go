package run

import (
	"context"
	"errors"

	"fl/lib/checkpoint"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/hold"
	"fl/lib/task"
)

// Send types a message to a task's agent and submits it.
func Send(ctx context.Context, f *fleet.Fleet, t *fleet.Task, text string) error {
	text, err := task.CleanPrompt(text)
	if err != nil {
		return err
	}
	if text == "" {
		return fault.New(fault.Usage, "the message is empty").Hint("to answer a dialog: fl answer %s CHOICE", t.Ref)
	}
	if err := renewTries(ctx, f, t); err != nil {
		return err
	}
	_ = checkpoint.PinTurn(ctx, f, t) // the holder's own attempt logs a failure
	return Explain(t, t.Holder.Send(ctx, text))
}

// Explain turns hold.ErrGone into an error that names the task and the next step. It returns any other error as it is.
func Explain(t *fleet.Task, err error) error {
	if !errors.Is(err, hold.ErrGone) {
		return err
	}
	if runsByHand(t) {
		return fault.New(fault.Refused, "%s was started by hand, in a terminal that fl does not hold", t.Ref).
			Hint("go to it there, or exit it and run: fl resume %s", t.Ref)
	}
	return fault.New(fault.Failed, "%s is not running", t.Ref).Hint("fl resume %s", t.Ref).Offer(fault.Resume, t.ID)
}

// runsByHand reports whether the task's agent is running in a terminal where the user started it.
func runsByHand(t *fleet.Task) bool { return t.Status.ByHand && t.Status.Process.PID != 0 }
