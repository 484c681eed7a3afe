package main

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"fl/lib/checkpoint"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/state"
	"fl/lib/ui"
)

func (a *app) wait() *command {
	c := newCommand("wait", "[NAME...]", "wait until agents stop working", `
		Prints each task's ref and state as its wait ends. The exit code is 0 if the agent finished, 5 if it needs an
		answer, 1 if it failed or was ended in mid-turn, and 124 on a timeout. Of several tasks, the first in the list
		that did not finish decides. A task that a usage limit has paused is waited for until it has gone on.

		A task that is verified is waited for through its checks and hand-backs. If it is then stuck, the exit code is
		3 for a conflict, 4 for the check, and 1 if the verification was cut short. See fl-landing(7).

		After fl spawn or fl send it waits for that very turn. With --for it waits for one of those states, and then exits 0.`,
		`fl wait fix-login && fl merge fix-login`,
		`fl ls -q --state working | fl wait --any --timeout 10m -`)
	states := list(c, "for", "wait for one of these `STATES`", state.States)
	first := c.FlagSet.Bool("any", false, "return as soon as the wait for one task ends")
	asJSON := c.jsonFlag()
	var timeout time.Duration
	c.FlagSet.Func("timeout", "give up after `DURATION`, such as 30s or 5m", func(value string) (err error) {
		if _, bare := strconv.ParseFloat(value, 64); bare == nil {
			value += "s"
		}
		if timeout, err = time.ParseDuration(value); err != nil || timeout < 0 {
			return errors.New("give a duration, such as 30s or 5m")
		}
		return nil
	})
	c.needs = needs{takes: manyTasks, oneMachine: first}
	return c.runs(func(ctx context.Context, args []string) error {
		tasks, err := a.tasks(ctx, c, args)
		if err != nil {
			return err
		}
		if timeout > 0 {
			var cancel func()
			ctx, cancel = context.WithTimeout(ctx, timeout)
			defer cancel()
		}
		defer a.busy("waiting for %s", strings.Join(fleet.Refs(tasks), ", "))()
		var ended []*fleet.Task
		err = a.WaitAll(ctx, tasks, *states, *first, func(t *fleet.Task) {
			_ = checkpoint.PinTurn(ctx, a.Fleet, t) // the holder's own attempt logs a failure
			if ended = append(ended, t); !*asJSON {
				_ = a.print(ui.Text(t.Ref) + "\t" + string(t.Status.State)) // the exit code is the result that counts
			}
		})
		if errors.Is(err, context.DeadlineExceeded) {
			err = fault.New(fault.TimedOut, "timed out after %v", timeout)
		}
		if *asJSON {
			return errors.Join(err, a.printJSON(fleet.Rows(ended)))
		}
		return err
	})
}
