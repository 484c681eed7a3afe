package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/remote"
)

func (a *app) usage() *command {
	c := newCommand("usage", "[NAME...]", "show the tokens and dollars spent", `
		Shows what each of this repository's tasks has spent, removed ones too, over all of its conversations and
		their subagents. A fork counts only what it has added. Input leaves out what was read from a cache.
		A pipe gets ref, agent, input, output, cached and dollars, separated by tabs.

		Dollars are shown only where the agent gives them: fl knows no prices. Below the tasks are the accounts' limit
		windows, as last reported. Claude Code tells its windows, and its dollars before it exits, only to a status line.
		fl listens in on yours if you have one, and otherwise adds one that names the task, in place of Claude Code's hints.
		A change to your status line shows when the agent is next started.

		The counts outlast the trash and the agents' transcripts. They are in the folder usage of fl's state, which you may delete.`,
		`fl usage --since 8h`,
		`fl usage --all --json | jq '[.tasks[].cost_usd] | add'`)
	since := c.sinceFlag("count only what was spent")
	all := c.FlagSet.Bool("all", false, "show every repository's tasks, and those of the remotes")
	asJSON := c.jsonFlag()
	c.setting(a, config.Remotes)
	c.needs = needs{takes: operands{kind: taskName, count: anyNumber}, makesGarbage: true}
	return c.runs(func(ctx context.Context, args []string) error {
		names, err := a.names(args)
		if err != nil {
			return err
		}
		ever, err := a.Ever(ctx)
		if err != nil {
			return err
		}
		var shown []*fleet.Task
		if len(names) > 0 || len(args) == 0 { // an empty list on stdin names none
			shown, err = a.Among(ctx, ever, names, *all)
		}
		if err != nil {
			return err
		}
		var hosts []string
		if len(args) == 0 {
			hosts = a.hostsInScope(ctx, *all)
		}
		theirs := remote.Ask[fleet.Spending](ctx, a.Fleet, hosts, func(string) []string { return usageOnRemote(*since) })
		done := a.busy("reading transcripts")
		spending, countErr := a.Spending(ctx, ever, shown, *since)
		done()
		answers, down := theirs()
		a.tellDown(down, nil)
		for _, answer := range answers {
			spending.Join(answer)
		}
		if len(args) == 0 {
			spending.Tasks = slices.DeleteFunc(spending.Tasks, func(t fleet.TaskUsage) bool { return t.Usage == fleet.Usage{} })
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case *asJSON:
			return errors.Join(countErr, a.printJSON(spending))
		case len(spending.Tasks) == 0 && a.out.Terminal:
			a.note("no task has spent anything")
		}
		return errors.Join(countErr, a.print(a.out.Spending(spending)...))
	})
}

func usageOnRemote(since time.Time) []string {
	args := []string{"usage", "--all", "--json"}
	if !since.IsZero() {
		args = append(args, "--since="+since.Format(time.RFC3339))
	}
	return args
}

// hostsInScope returns the remotes if a command is about every repository, unless another machine has asked.
func (a *app) hostsInScope(ctx context.Context, all bool) []string {
	place, _ := a.Place() // reading the tasks has reported that
	everywhere := all || place.Repo == nil
	if !everywhere || a.Alias != "" {
		return nil
	}
	hosts, _ := remote.Hosts(ctx, a.Fleet) // commands that act report a bad config file; a listing goes on
	return hosts
}
