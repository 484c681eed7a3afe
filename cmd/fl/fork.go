package main

import (
	"context"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/spawn"
)

func (a *app) fork() *command {
	c := newCommand("fork", "[NAME [PROMPT | -]]", "start a new task from a task's work and conversation", `
		The new task has the other's commits, edits and untracked files, its target, its agent and a copy of its
		conversation, and then gets PROMPT if there is one. The other goes on undisturbed. It prints the new name.

		Only `+agent.ThatFork()+` can copy a conversation. Any other program starts on PROMPT, or on the first one.`,
		`fl fork fix-login "Try it with a cookie instead"`,
		`fl diff fix-login fix-login-fork`)
	var req spawn.Request
	c.FlagSet.StringVar(&req.Branch, "branch", "", "the new task's name and `BRANCH`; by default the other's, with -fork")
	c.setting(a, config.Yolo)
	c.setting(a, config.Sandbox)
	c.setting(a, config.Mux)
	c.editFlag("prompt")
	asJSON := c.jsonFlag()
	c.needs = needs{takes: taskAndWords, effect: changesWork, runsPrograms: true}
	return c.runs(func(ctx context.Context, args []string) error {
		name := args[:min(1, len(args))]
		return a.withTask(ctx, c, name, func(t *fleet.Task) (err error) {
			if req.Prompt, err = a.text(args[len(name):]); err != nil {
				return err
			}
			req.Terminal = a.terminal()
			order, err := spawn.Fork(ctx, a.Fleet, t, req)
			if err != nil {
				return err
			}
			return a.start(ctx, []spawn.Order{order}, *asJSON)
		})
	})
}
