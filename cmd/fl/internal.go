package main

import (
	"context"
	"os"

	"fl/lib/agent"
	"fl/lib/hold"
	"fl/lib/state"
	"fl/lib/task"
)

// The commands by which fl calls itself.

// passHookOn hands an agent's hook to its holder. It prints nothing and cannot fail, because
// the agents show a hook's output to the model, and take exit code 2 as an order.
func passHookOn() {
	defer func() { _ = recover() }()
	hook, err := agent.ReadHook(os.Stdin)
	if id := os.Getenv(hold.EnvID); err == nil && id != "" {
		hook.Reporter = os.Getppid()
		_ = hold.Client{Store: state.Store{Dir: os.Getenv(hold.EnvState)}, ID: id}.Hook(context.Background(), hook)
	}
}

func (a *app) hold() *command {
	return newCommand(hold.Command, "NAME", "", "").runs(func(context.Context, []string) error {
		return hold.Serve(a.stdin, a.stdout, func(state.Task, state.Status, bool) {})
	})
}

func (a *app) tidy() *command {
	return newCommand(task.TidyCommand, "", "", "").runs(func(ctx context.Context, _ []string) error { return task.Tidy(ctx, a.Fleet) })
}
