package main

import (
	"context"
	"os"

	"fl/lib/env"
	"fl/lib/fleet"
	"fl/lib/hold"
	"fl/lib/run"
	"fl/lib/state"
	"fl/lib/text"
)

func (a *app) notify() *command {
	c := newCommand("notify", "[MESSAGE | -]", "report a state, and tell the user", `
		Sends a message in the ways that the notify and notify-cmd settings give. It is about the task that it runs
		in, unless --task names another.

		With --state it sets that task's state, and the user is told if that is waiting, done or failed. This is how a
		script or an agent with no support of its own reports. An agent that sends OSC 7501 keeps its own state.`,
		`make test; fl notify "the tests have ended"`,
		`fl notify --state waiting "Which database should I use?"`)
	name := c.FlagSet.String("task", "", "the `NAME` of the task that it is about")
	states := list(c, "state", "the task's `STATE`: working, waiting, done, failed or idle",
		[]state.State{state.Working, state.Waiting, state.Done, state.Failed, state.Idle})
	c.needs = needs{takes: anyWords, worksInSandbox: true}
	return c.runs(func(ctx context.Context, args []string) error {
		message, err := a.text(args)
		if err != nil {
			return err
		}
		var t *fleet.Task
		switch id := os.Getenv(env.TaskID); {
		case *name != "":
			t, err = a.Find(ctx, *name)
		case os.Getenv(env.Sandboxed) != "": // it can reach only its holder, which tells the user of a change of state
			if len(*states) != 1 {
				return c.misuse("in a sandbox, notify needs one --state")
			}
			_, err := hold.Client{Store: state.Store{Dir: os.Getenv(env.TaskState)}, ID: id}.Report(ctx, (*states)[0], text.Headline(message, text.MaxMessage))
			return err
		case id != "": // wherever its agent has changed directory to
			t, err = a.ByID(ctx, id)
		default:
			t, err = a.Current(ctx)
		}
		switch {
		case err != nil:
			return err
		case len(*states) > 1:
			return c.misuse("give one state")
		case len(*states) == 1 && t == nil:
			return c.misuse("--state needs a task; outside one, name it with --task")
		case len(*states) == 1:
			return run.Report(ctx, a.Fleet, t, (*states)[0], message)
		case message == "":
			return c.misuse("notify needs a message or --state")
		}
		a.present()
		return run.Report(ctx, a.Fleet, t, "", message)
	})
}
