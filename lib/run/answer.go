package run

import (
	"context"
	"errors"
	"time"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/hold"
	"fl/lib/state"
	"fl/lib/task"
)

// Answer answers the dialog of a task's agent: with yes, no, always, an option's number, or text.
// With a question's id it answers only that question.
func Answer(ctx context.Context, _ *fleet.Fleet, t *fleet.Task, choice, questionID string) error {
	choice, err := task.CleanPrompt(choice)
	if err != nil {
		return err
	}
	if choice == "" {
		return fault.New(fault.Usage, "the answer is empty").Hint("see the question: fl status %s", t.Ref)
	}
	err = t.Holder.Answer(ctx, choice, questionID)
	if errors.Is(err, hold.ErrTooOld) {
		return fault.New(fault.Refused, "%s was started by an older fl, which cannot read its dialogs", t.Ref).
			Hint("answer it with: fl attach %[1]s; for later ones, restart it: fl stop %[1]s && fl resume %[1]s", t.Ref).
			Offer(fault.ShowTerminal, t.ID)
	}
	if errors.Is(err, hold.ErrGone) && !runsByHand(t) {
		return fault.New(fault.Refused, "%s is not running, so it is not asking anything", t.Ref).
			Hint("fl resume %s", t.Ref).Offer(fault.Resume, t.ID)
	}
	return Explain(t, err)
}

// AwaitQuestion brings up to date a task that has only just begun to wait, since its dialog is read a moment later.
func AwaitQuestion(ctx context.Context, t *fleet.Task) {
	const readTime = 2 * time.Second
	lacksQuestion := func(s state.Status) bool { return s.State == state.Waiting && s.QuestionID == "" }
	if !t.Status.Held || !lacksQuestion(t.Status) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, min(readTime, readTime-time.Since(t.Status.Since)))
	defer cancel()
	if t.Holder.Watch(ctx, lacksQuestion) == nil {
		t.Status = t.Holder.Store.Status(t.ID)
	}
}
