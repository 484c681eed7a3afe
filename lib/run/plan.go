package run

import (
	"context"
	"fmt"
	"os"
	"time"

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
	made, err := runOnce(f, c, planner, t, func(a plan.Agent) (string, error) { return plan.Make(ctx, a, prompt) })
	if err != nil {
		return "", err
	}
	return task.CleanPrompt(made)
}

// AskForMessage has a task's own kind of agent answer a request for a commit message, as cheaply as it can.
// It has the task's account, and is confined as the task is.
func AskForMessage(ctx context.Context, f *fleet.Fleet, c config.Config, t state.Task, request string) (string, error) {
	const limit = time.Minute
	kind, err := agent.OneShot(c, &t)
	if err != nil {
		return "", err
	}
	if kind.KeepsTools() { // in the worktree it would come upon the files that are held back
		empty := f.Store.CacheFile("plan-" + state.NewID())
		if err := os.MkdirAll(empty, 0o700); err != nil {
			return "", fmt.Errorf("make a folder for the agent: %w", err)
		}
		defer os.RemoveAll(empty)
		t.Path = empty
		t.Subdir = ""
	}
	return runOnce(f, c, kind, t, func(a plan.Agent) (string, error) { return a.Ask(ctx, "message", request, limit) })
}

// runOnce gives ask a planner that is ready to run in a task.
func runOnce(f *fleet.Fleet, c config.Config, planner agent.Kind, t state.Task, ask func(plan.Agent) (string, error)) (string, error) {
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
	return ask(plan.Agent{Argv: invocation.Argv, Env: environment, Dir: startDir(&t)})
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
