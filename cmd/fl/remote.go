package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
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

// forward runs a command that names tasks on other machines, each part where its tasks are, and reports whether it was one.
func (a *app) forward(ctx context.Context, c *command, parsed []string) (forwarded bool, err error) {
	flags, names, rest := parsed[:len(parsed)-c.FlagSet.NArg()], c.FlagSet.Args(), []string(nil)
	switch {
	case len(names) == 0 || !strings.Contains(c.args, "NAME") || strings.HasPrefix(c.Name, "_"):
		return false, nil
	case c.Name == "plans" && len(names) > 1 && (names[0] == "list" || names[0] == "show"):
		flags, names, rest = append(slices.Clip(flags), names[0]), names[1:2], names[2:]
	case !strings.Contains(c.args, "NAME...") && c.Name != "diff":
		names, rest = names[:1], names[1:]
	}
	if !slices.Contains(rest, "-") {
		if names, err = a.names(names); err != nil {
			return false, err
		}
	}
	if !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, fleet.HostSeparator) }) {
		return false, nil
	}
	known, err := remote.Hosts(ctx, a.Fleet)
	byHost := map[string][]string{}
	for _, name := range names {
		if host, there, found := strings.Cut(name, fleet.HostSeparator); found && slices.Contains(known, host) {
			byHost[host] = append(byHost[host], there)
		} else {
			byHost[""] = append(byHost[""], name)
		}
	}
	hosts := slices.Sorted(maps.Keys(byHost))
	switch {
	case err != nil || len(byHost[""]) == len(names):
		return false, err
	case len(hosts) == 1:
		return true, a.runOn(hosts[0], hosts[0], slices.Concat([]string{c.Name}, flags, byHost[hosts[0]], rest))
	case c.Name == "diff" || c.given("any") || !strings.Contains(c.args, "NAME...") && c.Name != "send":
		return true, c.misuse("for this, the tasks must be on one machine")
	}
	for _, host := range hosts { // as here, all names must be known before any is acted on
		if err == nil && c.Name != "undo" {
			err = a.runPart(ctx, host, append([]string{findCommand, "--"}, byHost[host]...), io.Discard)
		}
	}
	if err != nil {
		return true, err
	}
	var results []json.RawMessage
	for _, host := range hosts {
		var part bytes.Buffer
		out := io.Writer(a.stdout)
		if c.given("json") {
			out = &part
		}
		err = errors.Join(err, a.runPart(ctx, host, slices.Concat([]string{c.Name}, flags, byHost[host], rest), out))
		var list []json.RawMessage
		_ = json.Unmarshal(part.Bytes(), &list) // one that failed has said so
		results = append(results, list...)
	}
	if c.given("json") {
		err = errors.Join(err, a.printJSON(append([]json.RawMessage{}, results...)))
	}
	return true, err
}

// runPart runs a command on a host or, with none, here.
func (a *app) runPart(ctx context.Context, host string, args []string, out io.Writer) error {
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
	cmd.Stdin, cmd.Stdout, cmd.Stderr = a.stdin, out, a.stderr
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
	c := newCommand(remote.FeedCommand, "", "", "")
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
	c := newCommand(findCommand, "NAME...", "", "")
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
