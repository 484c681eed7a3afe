package main

import (
	"context"
	"errors"
	"flag"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"fl/lib/env"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/queue"
	"fl/lib/recovery"
	"fl/lib/remote"
)

// leading takes off the options that come before a command. Dirs is each -C, with its value.
func leading(args []string) (host string, dirs, rest []string, err error) {
	for len(args) > 0 && host == "" {
		if name, joined := strings.CutPrefix(args[0], "--on="); joined {
			args = append([]string{"--on", name}, args[1:]...)
		}
		switch {
		case args[0] != "-C" && args[0] != "--on":
			return host, dirs, args, nil
		case len(args) == 1 || args[0] == "--on" && args[1] == "":
			return "", nil, nil, fault.New(fault.Usage, "%s needs a value", args[0]).Hint("see: fl help")
		case args[0] == "--on":
			host = args[1]
		default:
			dirs = append(dirs, args[:2]...)
		}
		args = args[2:]
	}
	return host, dirs, args, nil
}

func (a *app) dispatch(ctx context.Context, args []string) (err error) {
	var alias string
	if len(args) == 2 && args[0] == remote.Command {
		if alias, args, err = remote.Unpack(args[1]); err != nil {
			return err
		}
		ctx = a.untilUnread(ctx) // with no terminal, nothing else says that the user has pressed Ctrl-C
	}
	host, dirs, args, err := leading(args)
	if err != nil {
		return err
	} else if host != "" {
		return a.runOn(host, "", append(dirs, args...))
	}
	for dir := range slices.Chunk(dirs, 2) {
		if err := os.Chdir(dir[1]); err != nil {
			return fault.New(fault.Failed, "-C: %w", err)
		}
	}
	if len(args) == 0 {
		args = []string{a.bareCommand()}
	}
	c, err := a.find(strings.NewReplacer("--help", "help", "--version", "version", "-h", "help").Replace(args[0]), args[0])
	if err != nil {
		return err
	}
	args, err = c.flagsFirst(args[1:])
	if errors.Is(err, flag.ErrHelp) {
		return a.print(c.help()...)
	} else if err != nil {
		return err
	}
	if err := c.Parse(args); err != nil {
		return c.misuse("%s", strings.Replace(errors.Unwrap(err).Error(), "flag -", "flag --", 1))
	}
	if c.args == "" && c.FlagSet.NArg() > 0 {
		return c.misuse("%s takes no arguments", c.Name)
	}
	if a.Fleet, err = fleet.Open(ctx); err != nil && !onlyPrints(c.Name) {
		return err
	} else if err == nil {
		a.Flags, a.Note, a.Alias = a.settings, a.note, alias
	}
	return a.execute(ctx, c, args)
}

// execute runs a command that has been parsed, with all that goes before and after any.
func (a *app) execute(ctx context.Context, c *command, args []string) error {
	if os.Getenv(env.Sandboxed) != "" && !onlyPrints(c.Name) && c.Name != "notify" {
		return fault.New(fault.Failed, "fl %s does not work inside a sandbox", c.Name).Hint("leave your work in the worktree; it need not be committed")
	}
	if forwarded, err := a.forward(ctx, c, args); forwarded || err != nil {
		return err
	}
	if !onlyPrints(c.Name) && !strings.HasPrefix(c.Name, "_") {
		undone := recovery.Run(ctx, a.Fleet, !c.changesWork)
		another := slices.ContainsFunc(c.FlagSet.Args(), func(name string) bool { return !slices.Contains(undone, name) })
		if c.Name == "undo" && len(undone) > 0 && !another && !c.given("list") { // the user is only trying again
			return nil
		}
	}
	if c.Name == "ls" || c.Name == "conflicts" || c.Name == "diff" { // they soon end, and a cold count makes much garbage
		debug.SetGCPercent(400)
	}
	defer a.progress.stop()
	if slices.Contains([]string{"stop", "merge", "rm", "undo", "gc"}, c.Name) { // last, so that none starts only to be stopped
		defer queue.Advance(ctx, a.Fleet)
	}
	return c.Run(ctx)
}

func (a *app) find(spellings ...string) (*command, error) {
	for _, g := range a.groups() {
		if i := slices.IndexFunc(g.commands, func(c *command) bool { return slices.Contains(spellings, c.Name) }); i >= 0 {
			return g.commands[i], nil
		}
	}
	var names []string
	for _, c := range a.public() {
		names = append(names, c.Name)
	}
	typed := spellings[len(spellings)-1]
	return nil, fault.New(fault.Usage, "unknown command %q", typed).Hint("see: fl help").Suggest(typed, names)
}
