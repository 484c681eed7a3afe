package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/run"
)

func (a *app) resume() *command {
	c := newCommand("resume", "[NAME...]", "start a task's agent again, in its conversation", `
		Reopens the conversation that the task was last in, or starts one if it has none. A --cmd program is run
		again. A sleeping agent is woken with the
		permissions that it had, and an agent that is running is left alone.

		After a reboot, --all also tells each agent that was working, waiting or paused to continue its turn. One that
		was done and unread is done again.

		A worktree that fl did not make has no agent yet. On a terminal fl asks which, and remembers the answer.`,
		`fl ls -q --state dormant | fl resume -`)
	c.setting(a, config.Agent)
	c.setting(a, config.Yolo)
	c.setting(a, config.Sandbox)
	c.setting(a, config.Wrap)
	now := c.FlagSet.Bool("now", false, "start a queued task without waiting any longer")
	all := c.FlagSet.Bool("all", false, "resume every agent that was running until a reboot or a crash")
	c.needs = needs{takes: manyTasks, runsPrograms: true}
	return c.runs(func(ctx context.Context, args []string) error {
		if *all && len(args) > 0 {
			return c.misuse("give names or --all, not both")
		}
		if *all {
			return a.resumeLost(ctx)
		}
		return a.withEach(ctx, c, args, func(t *fleet.Task) error {
			if *now {
				if started, err := run.StartNow(ctx, a.Fleet, t); err != nil {
					return err
				} else if started {
					a.note("started %s in %s", t.Agent, t.Ref)
					return nil
				}
			}
			started, err := a.wake(ctx, t)
			switch {
			case err != nil:
				return err
			case t.IsQueued():
				a.note("%s is queued (%s); to start it now: fl resume --now %[1]s", t.Ref, t.Status.Message)
			case t.Status.Asleep:
				a.note("%s was asleep, and wakes with the agent and the permissions that it had", t.Ref)
			case !started:
				a.note("%s is already running", t.Ref)
			}
			return nil
		})
	})
}

// resumeLost resumes the agents that a reboot or a crash has ended, and has those that were in mid-turn go on.
func (a *app) resumeLost(ctx context.Context) error {
	tasks, listErr := run.Lost(ctx, a.Fleet)
	err := each(ctx, tasks, func(t *fleet.Task) error {
		if !run.LostMidTurn(t) {
			_, err := a.wake(ctx, t)
			return err
		}
		started, err := run.Continue(ctx, a.Fleet, t, a.terminal())
		if started {
			a.note("resumed %s in %s, to continue its turn", t.Agent, t.Ref)
		}
		return err
	})
	return errors.Join(listErr, err)
}

// wake resumes a task, after asking which agent if it has none and there is a choice.
func (a *app) wake(ctx context.Context, t *fleet.Task) (started bool, err error) {
	view := a.Fleet
	var settings config.Config
	if t.Agent == "" {
		if settings, err = a.Config(ctx, t.Git); err != nil {
			return false, err
		}
	}
	if t.Agent == "" && settings.Get(config.Agent) == "" && a.interactive() {
		installed := agent.Installed(settings)
		answer, err := a.ask(ctx, fmt.Sprintf("which agent for %s? %s [%s]", t.Ref, strings.Join(installed, ", "), installed[0]))
		if err != nil {
			return false, err
		}
		view = a.With(config.Agent, cmp.Or(answer, installed[0]))
	}
	var terminal run.Terminal
	if t.Status.Held { // nothing starts, so the terminal need not be asked for its colours
		a.present()
	} else {
		terminal = a.terminal()
	}
	started, err = run.Resume(ctx, view, t, terminal)
	if started && !t.IsQueued() {
		a.note("resumed %s in %s", t.Agent, t.Ref)
	}
	return started, err
}
