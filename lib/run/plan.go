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

// MakePlan has an agent turn a prompt into a plan for the code in a task. The agent is of the given kind if that kind
// can plan. It is confined as the task is, and a sandbox lets it only read the code.
func MakePlan(ctx context.Context, f *fleet.Fleet, c config.Config, kind string, t state.Task, prompt string) (string, error) {
	planner, argv, err := agent.Planner(c, kind)
	if err != nil {
		return "", err
	}
	t.ID = "" // the planner has no business with the task's holder
	if err := ChooseConfinement(c, &t); err != nil {
		return "", err
	}
	argv, err = confineAgent(f.Store, &t, planner, sandbox.Readable, argv)
	if err != nil {
		return "", err
	}
	environment := append(task.EnvironmentIn(&t, t.Path), planner.Environment()...)
	made, err := plan.Make(ctx, argv, environment, startDir(&t), prompt)
	if err != nil {
		return "", err
	}
	return task.CleanPrompt(made)
}
