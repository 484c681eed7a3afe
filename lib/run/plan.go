package run

import (
	"context"
	"fmt"
	"os"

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
	planner, err := agent.Planner(c, kind)
	if err != nil {
		return "", err
	}
	planner = planner.InHomeOf(&t, state.Conversation{})
	t.ID = "" // the planner has no business with the task's holder
	if err := ChooseConfinement(c, &t); err != nil {
		return "", err
	}
	folder := f.Store.CacheFile("plan-" + state.NewID())
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", fmt.Errorf("make a folder for the planner: %w", err)
	}
	defer os.RemoveAll(folder)

	invocation, err := planInvocation(f.Store, &t, planner, folder)
	if err != nil {
		return "", err
	}
	environment := append(planner.InItsHome(task.EnvironmentIn(&t, t.Path)), invocation.Env...)
	made, err := plan.Make(ctx, invocation.Argv, environment, startDir(&t), prompt)
	if err != nil {
		return "", err
	}
	return task.CleanPrompt(made)
}

// planInvocation returns how the planner is run, inside the task's wrapper and sandbox.
func planInvocation(store state.Store, t *state.Task, planner agent.Kind, folder string) (agent.Invocation, error) {
	launch := launchIn(t, folder)
	if planner.Continues(t) {
		launch.Args = t.AgentArgs
	}
	invocation, err := planner.PlanInvocation(launch)
	if err != nil {
		return agent.Invocation{}, err
	}
	if err := writeFiles(planner, invocation); err != nil {
		return agent.Invocation{}, err
	}
	invocation.Argv, err = confineAgent(store, t, planner, sandbox.Readable, folder, invocation.Argv)
	return invocation, err
}
