package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"fl/lib/agent"
	"fl/lib/diag"
	"fl/lib/env"
	"fl/lib/fleet"
	"fl/lib/hold"
	"fl/lib/pr"
	"fl/lib/queue"
	"fl/lib/run"
	"fl/lib/spawn"
	"fl/lib/state"
	"fl/lib/trash"
	"fl/lib/ui"
	"fl/lib/ui/dashboard"
)

// The commands by which fl calls itself.

// passHookOn hands an agent's hook to its holder. The agent of a global hook may have none.
// It prints nothing and cannot fail, because the agents show a hook's output to the model, and take exit code 2 as an order.
func passHookOn(argument string) {
	defer func() {
		if crash := recover(); crash != nil {
			logHookFailure(fmt.Errorf("panic: %v: %s", crash, debug.Stack()))
		}
	}()
	kind, hook, err := agent.ReceiveHook(argument, os.Stdin)
	if err != nil {
		return
	}
	hook.Reporter = os.Getppid()
	holder := hold.Client{Store: state.Store{Dir: os.Getenv(env.TaskState)}, ID: os.Getenv(env.TaskID)}
	taken := holder.ID != "" && holder.Hook(context.Background(), hook)
	if taken || !hook.Global || agent.Unattended() {
		return
	}
	if store, err := state.Open(); err == nil {
		logHookFailure(run.ByHand(context.Background(), store, kind, hook))
	}
}

// logHookFailure opens the log only when there is an error, since agents wait for their hooks.
func logHookFailure(failure error) {
	if failure == nil {
		return
	}
	if store, err := state.Open(); err == nil {
		diag.LogTo(store.ErrorLog(), agent.HookCommand)
		diag.Errorf("%v", failure)
	}
}

func (a *app) hold() *command {
	return newInternal(hold.Command, inBackground, anyWords).runs(func(context.Context, []string) error {
		var follower run.Follower
		defer follower.Flush()
		return hold.Serve(a.stdin, a.stdout, follower.Follow, run.Launcher{})
	})
}

func (a *app) tidy() *command {
	return newInternal(trash.TidyCommand, inBackground, operands{}).runs(func(ctx context.Context, _ []string) error { return trash.Tidy(ctx, a.Fleet) })
}

func (a *app) changed() *command {
	return newInternal(run.ChangedCommand, inBackground, operands{}).runs(func(ctx context.Context, _ []string) error {
		var change run.Change
		if err := json.NewDecoder(a.stdin).Decode(&change); err != nil {
			return err
		}
		run.Changed(ctx, a.Fleet, change)
		return nil
	})
}

func (a *app) preview() *command {
	c, style := newInternal(dashboard.PreviewCommand, servesFl, anyWords), ui.Style{Terminal: true}
	view := c.FlagSet.String("view", "", "")
	c.FlagSet.IntVar(&style.Width, "width", 0, "")
	c.FlagSet.BoolVar(&style.Colour, "colour", ui.ColourWanted(), "")
	return c.runs(func(ctx context.Context, args []string) error {
		lines, err := dashboard.Preview(ctx, a.Fleet, style, strings.Join(args, ""), *view)
		return errors.Join(err, a.print(lines...))
	})
}

// pick prints the names that the user picks.
func (a *app) pick() *command {
	return newInternal("_pick", servesFl, operands{}).runs(func(ctx context.Context, _ []string) error {
		tasks, err := dashboard.Pick(ctx, a.Fleet, "", true)
		if err != nil {
			return err
		}
		return a.print(fleet.Refs(tasks)...)
	})
}

func (a *app) refreshPRs() *command {
	return newInternal(pr.RefreshCommand, inBackground, anyWords).runs(func(ctx context.Context, ids []string) error { return pr.Refresh(ctx, a.Fleet, ids) })
}

func (a *app) advance() *command {
	return newInternal(hold.AdvanceCommand, inBackground, operands{}).runs(func(ctx context.Context, _ []string) error {
		queue.Advance(ctx, a.Fleet)
		pr.RefreshAwaited(ctx, a.Fleet)
		return nil
	})
}

func (a *app) warm() *command {
	return newInternal(spawn.WarmCommand, inBackground, anyWords).runs(func(ctx context.Context, args []string) error {
		spawn.WarmCaches(ctx, a.Fleet, args)
		return nil
	})
}
