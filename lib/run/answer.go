package run

import (
	"context"

	"fl/lib/fault"
	"fl/lib/fleet"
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
	return Explain(t, t.Holder.Answer(ctx, choice, questionID))
}
