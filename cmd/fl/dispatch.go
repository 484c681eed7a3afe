package main

import (
	"context"
	"errors"
	"flag"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"fl/lib/diag"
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

// dispatch runs the command that a command line names, here or on another machine.
func (a *app) dispatch(ctx context.Context, args []string) (err error) {
	var alias string
	overSSH := len(args) == 2 && args[0] == remote.Command
	if overSSH {
		alias, args, err = remote.Unpack(args[1])
		if err != nil {
			return err
		}
		ctx = a.untilUnread(ctx) // with no terminal, nothing else says that the user has pressed Ctrl-C
	}
	host, dirs, args, err := leading(args)
	if err != nil {
		return err
	}
	if host != "" {
		if edited, err := a.editOn(ctx, host, slices.Concat(dirs, args)); edited {
			return err
		}
		return a.runOn(host, "", append(dirs, args...))
	}
	for dir := range slices.Chunk(dirs, 2) {
		if err := os.Chdir(dir[1]); err != nil {
			return fault.New(fault.Failed, "-C: %w", err)
		}
	}
	c, args, err := a.read(args)
	if errors.Is(err, flag.ErrHelp) {
		return a.print(c.help()...)
	}
	if err != nil {
		return err
	}
	if c.effect == onlyPrints { // to catch signals takes two threads, which a shell prompt would wait for
		_ = a.openFleet(ctx, alias) // it needs no home
		return c.Run(ctx)
	}
	if c.editing.wanted {
		return a.editAndRun(ctx, c, nil, args)
	}
	ctx = untilInterrupted(ctx)
	addProcessorsForGit()
	if overSSH && c.runsPrograms {
		_ = os.Setenv("PATH", env.LoginPath(ctx)) // it holds no NUL
	}
	if err := a.openFleet(ctx, alias); err != nil {
		return err
	}
	return a.execute(ctx, c, args)
}

// read returns the command that a command line names, with its flags set, and its arguments with the flags first.
func (a *app) read(args []string) (*command, []string, error) {
	args, err := a.commandFirst(args)
	if err != nil {
		return nil, nil, err
	}
	c, err := a.find(args[0])
	if err != nil {
		return nil, nil, err
	}
	args, err = c.parse(args[1:])
	if unknown, ok := errors.AsType[unknownFlagError](err); ok {
		return nil, nil, a.unknownFlag(c, unknown.arg)
	}
	return c, args, err
}

// commandFirst returns a command line that starts with its command. Bare fl is the dashboard, so the dashboard's flags
// may come first: alone they open it, and before another command they are that command's.
func (a *app) commandFirst(args []string) ([]string, error) {
	if len(args) == 0 {
		return []string{a.bareCommand()}, nil
	}
	if !isFlag(commandName(args[0])) {
		return args, nil
	}
	dashboard := a.watch()
	for i := 0; i < len(args); i++ {
		if !isFlag(args[i]) {
			return slices.Concat(args[i:i+1], args[:i], args[i+1:]), nil
		}
		name, valued := splitFlag(args[i])
		if asksForHelp(name) {
			break
		}
		known := dashboard.FlagSet.Lookup(name)
		if known == nil {
			return nil, a.unknownLeadingFlag(args[i], args[i+1:])
		}
		if !valued && !isSwitch(known) {
			i++
		}
	}
	return append([]string{dashboard.Name}, args...), nil
}

// parse reads a command's flags, and returns its arguments with the flags first.
func (c *command) parse(args []string) ([]string, error) {
	args, err := c.flagsFirst(args)
	if err != nil {
		return nil, err
	}
	if err := c.Parse(args); err != nil {
		return nil, c.misuse("%s", strings.Replace(errors.Unwrap(err).Error(), "flag -", "flag --", 1))
	}
	if c.takes.areNone() && c.FlagSet.NArg() > 0 {
		return nil, c.misuse("%s takes no arguments", c.Name)
	}
	return args, nil
}

// openFleet gives the app its fleet. Alias is this machine's name on the one that the user is at, if that is another.
func (a *app) openFleet(ctx context.Context, alias string) (err error) {
	a.Fleet, err = fleet.Open(ctx)
	if err != nil {
		return err
	}
	a.Overrides = a.settings
	a.Note = a.note
	a.Alias = alias
	return nil
}

// execute runs a command that has been parsed, with all that it needs before and after.
func (a *app) execute(ctx context.Context, c *command, args []string) error {
	if os.Getenv(env.Sandboxed) != "" && !c.worksInSandbox {
		return fault.New(fault.Failed, "fl %s does not work inside a sandbox", c.Name).
			Hint("leave your work in the worktree; it need not be committed")
	}
	if c.effect == inBackground {
		a.inBackground = true
		diag.LogTo(a.Store.ErrorLog(), strings.Join(append([]string{c.Name}, c.FlagSet.Args()...), " "))
	}
	if forwarded, err := a.forward(ctx, c, args); forwarded || err != nil {
		return err
	}
	if !c.effect.isInternal() {
		a.finishedUndos = recovery.Run(ctx, a.Fleet, c.effect != changesWork)
	}
	if c.makesGarbage {
		debug.SetGCPercent(400)
	}
	defer a.progress.stop()
	if c.freesQueue { // last, so that no task starts only to be stopped
		defer queue.Advance(ctx, a.Fleet)
	}
	return c.Run(ctx)
}

// commandName returns the command that a word stands for: two are also spelt as flags.
func commandName(typed string) string {
	switch typed {
	case "--help", "-h":
		return "help"
	case "--version":
		return "version"
	}
	return typed
}

// find returns the command that the user has typed.
func (a *app) find(typed string) (*command, error) {
	name := commandName(typed)
	for _, g := range a.groups() {
		for _, c := range g.commands {
			if c.Name == name {
				return c, nil
			}
		}
	}
	return nil, a.unknownCommand(typed)
}
