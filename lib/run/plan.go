package run

import (
	"context"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/plan"
	"fl/lib/sandbox"
	"fl/lib/state"
	"fl/lib/task"
)

// MakePlan has an agent, that of the given kind if it can, turn a prompt into a plan for the code in a task, confined as that is.
func MakePlan(ctx context.Context, f *fleet.Fleet, c config.Config, kind string, reader state.Task, prompt string) (string, error) {
	chosen, planner, err := agent.Planner(c, kind)
	if err != nil {
		return "", err
	}
	reader.ID = "" // it has no business with the holder
	if err := ChooseConfinement(c, &reader); err != nil {
		return "", err
	}
	planner, err = confine(f.Store, &reader, chosen, sandbox.Readable, planner)
	if err != nil {
		return "", err
	}
	entries := append(task.EnvironmentIn(&reader, reader.Path), chosen.Environment()...)
	made, err := plan.Make(ctx, planner, entries, reader.Path, prompt)
	if err != nil {
		return "", err
	}
	return task.CleanPrompt(made)
}
