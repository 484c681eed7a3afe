package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"fl/lib/env"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/message"
	"fl/lib/remote"
	"fl/lib/state"
)

// sshArgv returns the command line that runs one of fl's on a host. Stdin goes along only if it is wanted, or a loop that reads it would lose the rest.
func (a *app) sshArgv(host, alias string, args []string, terminal bool) ([]string, error) {
	store, err := state.Open()
	if err != nil {
		return nil, err
	}
	h, err := remote.Dial(store, host)
	h.MessagesAsJSON = a.messagesAsJSON
	reads := slices.ContainsFunc(args, func(arg string) bool { return arg == "-" || arg == "--file=-" || strings.HasSuffix(arg, "/dev/stdin") })
	switch {
	case terminal && a.interactive() && a.out.Terminal: // one terminal would join stderr to stdout
		return h.Argv(remote.OnTerminal, alias, args), err
	case reads:
		return h.Argv(remote.WithInput, alias, args), err
	}
	return h.Argv(remote.NoInput, alias, args), err
}

// runOn becomes ssh, so that the terminal, signals and the exit code are the remote command's.
func (a *app) runOn(host, alias string, args []string) error {
	argv, err := a.sshArgv(host, alias, args, true)
	if err != nil {
		return err
	}
	if err = syscall.Exec(argv[0], argv, os.Environ()); errors.Is(err, syscall.E2BIG) {
		return fault.New(fault.Usage, "the arguments are over the limit of 90 KiB for another machine").Hint("give the text on stdin, with -")
	}
	return err
}

// runPart runs a command on a host or, with none, here.
func (a *app) runPart(ctx context.Context, host string, args []string, out io.Writer) error {
	return a.runPartTo(ctx, host, args, out, a.stderr)
}

// runPartTo is runPart with somewhere else for its messages.
func (a *app) runPartTo(ctx context.Context, host string, args []string, out, stderr io.Writer) error {
	var err error
	argv := append([]string{env.Self()}, args...)
	if a.messagesAsJSON {
		argv = slices.Insert(argv, 1, message.Option)
	}
	if host != "" {
		argv, err = a.sshArgv(host, host, args, false)
	}
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = a.stdin, out, stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	if exit, ok := errors.AsType[*exec.ExitError](cmd.Run()); ok {
		return cmp.Or(ctx.Err(), error(reported{fault.New(fault.Code(exit.ExitCode()), "%w", exit)}))
	} else if cmd.ProcessState == nil {
		return cmp.Or(ctx.Err(), errors.New("cannot run "+argv[0]))
	}
	return nil
}

// tellDown says which hosts are down, other than those that were already.
func (a *app) tellDown(down, before map[string]string) {
	for _, host := range slices.Sorted(maps.Keys(down)) {
		if why := down[host]; why != remote.Connecting && cmp.Or(before[host], remote.Connecting) == remote.Connecting {
			a.note("%s is down, so its tasks are not listed: %s", host, why)
		}
	}
}

// feed is what another machine's fl asks of this one.
func (a *app) feed() *command {
	c := newInternal(remote.FeedCommand, servesFl, operands{})
	once, noGit, exact := c.FlagSet.Bool("once", false, ""), c.FlagSet.Bool("no-git", false, ""), c.FlagSet.Bool("exact", false, "")
	return c.runs(func(ctx context.Context, _ []string) error {
		if err := a.print("null"); err != nil {
			return err
		} else if !*once {
			printRows := a.changedRows()
			return a.Watch(a.whileRead(ctx), fleet.Watching{All: true, Exact: *exact}, func(update fleet.Update) error { return printRows(fleet.Rows(update.Tasks)) })
		}
		tasks, err := a.List(ctx, true)
		if err != nil {
			return err
		} else if !*noGit {
			a.Count(ctx, tasks)
		}
		return a.printJSON(fleet.Rows(tasks))
	})
}

const findCommand = "_find"

func (a *app) findNames() *command {
	c := newInternal(findCommand, servesFl, anyWords)
	return c.runs(func(ctx context.Context, args []string) error {
		_, err := a.tasks(ctx, c, args)
		return err
	})
}

// undoHint returns the command that takes back what has just been done to a task.
func (a *app) undoHint(ref string) string {
	if a.Alias == "" {
		return "fl undo"
	}
	return "fl undo " + ref
}
