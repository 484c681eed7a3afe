package main

import (
	"context"
	"errors"
	"os"

	"fl/lib/env"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/hold"
	"fl/lib/mux"
	"fl/lib/run"
	"fl/lib/session"
	"fl/lib/ui"
)

func (a *app) attach() *command {
	c := newCommand("attach", "[NAME]", "show an agent's terminal here; Ctrl-] detaches", `
		Shows the agent's own screen and passes it every key but Ctrl-] (or Ctrl-5), which detaches. The detach-key setting names another key. A sleeping agent is woken. The agent goes on running
		when you detach or close the terminal. Several terminals can be attached at once; the one that was last
		typed in sets the size, and a smaller one meanwhile shows the screen wrapped to fit.`)
	c.needs = needs{takes: oneTask}
	return c.runs(func(ctx context.Context, args []string) error {
		return a.withTask(ctx, c, args, func(t *fleet.Task) error { return a.view(ctx, t) })
	})
}

// view attaches this terminal to a task.
func (a *app) view(ctx context.Context, t *fleet.Task) error {
	switch err := a.needTerminal(t); {
	case err != nil:
		return err
	case os.Getenv(env.TaskID) == t.ID:
		return fault.New(fault.Usage, "this terminal is %s", t.Ref).Hint("name another task")
	case !t.Status.Held:
		return run.Explain(t, hold.ErrGone)
	}
	key, err := session.DetachKey(ctx, a.Fleet, t.Git)
	if err != nil { // an agent that waits must be reachable all the same
		a.note("%v", err)
	}
	a.present(t.ID)
	greeting := key.String() + " detaches"
	a.note("attached to %s; %s", t.Ref, greeting)
	err = t.Holder.Attach(ctx, a.stdin, a.stdout, hold.View{Looking: mux.InView(ctx), Greeting: greeting, DetachKey: key})
	switch {
	case errors.Is(err, hold.ErrGone):
		a.note("%s has ended; to start it again: fl resume %[1]s", t.Ref)
	case err != nil:
		return err
	default:
		a.note("detached from %s, which is still running", t.Ref)
	}
	return nil
}

func (a *app) needTerminal(t *fleet.Task) error {
	if !ui.IsTerminal(a.stdin) || !a.out.Terminal {
		return fault.New(fault.Usage, "attaching needs a terminal").Hint("from a script, use fl peek %[1]s and fl send %[1]s", t.Ref)
	}
	return nil
}
