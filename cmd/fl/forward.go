package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"fl/lib/fleet"
	"fl/lib/remote"
)

// route is a command line whose tasks are on other machines.
type route struct {
	before, after []string            // the words around the names
	names         map[string][]string // by host, which is "" for this machine
}

func (r route) hosts() []string { return slices.Sorted(maps.Keys(r.names)) }

// commandLine returns the part that is for one host.
func (r route) commandLine(host string) []string {
	return slices.Concat(r.before, r.names[host], r.after)
}

// forward runs a command that names tasks on other machines, each part where its tasks are, and reports whether it was one.
func (a *app) forward(ctx context.Context, c *command, parsed []string) (forwarded bool, err error) {
	if !c.takes.nameTasks() {
		return false, nil
	}
	flags := parsed[:len(parsed)-c.FlagSet.NArg()]
	verb, names, rest := c.takes.split(c.FlagSet.Args())
	if !slices.Contains(rest, "-") { // or else stdin holds text
		names, err = a.names(names)
		if err != nil {
			return false, err
		}
	}
	byHost, err := a.namesByHost(ctx, names)
	if err != nil || len(byHost[""]) == len(names) {
		return false, err
	}
	r := route{before: slices.Concat([]string{c.Name}, flags, verb), names: byHost, after: rest}
	if hosts := r.hosts(); len(hosts) == 1 {
		return true, a.runOn(hosts[0], hosts[0], r.commandLine(hosts[0]))
	}
	keptTogether := c.oneMachine != nil && *c.oneMachine
	if keptTogether || !c.takes.separable {
		return true, c.misuse("for this, the tasks must be on one machine")
	}
	return true, a.runOnEach(ctx, c, r)
}

// namesByHost sorts names by the machine that they are on, and takes its prefix off each.
func (a *app) namesByHost(ctx context.Context, names []string) (map[string][]string, error) {
	hasPrefix := func(name string) bool { return strings.Contains(name, fleet.HostSeparator) }
	if !slices.ContainsFunc(names, hasPrefix) { // the settings need not be read
		return map[string][]string{"": names}, nil
	}
	known, err := remote.Hosts(ctx, a.Fleet)
	if err != nil {
		return nil, err
	}
	byHost := map[string][]string{}
	for _, name := range names {
		host, there, found := strings.Cut(name, fleet.HostSeparator)
		if found && slices.Contains(known, host) {
			byHost[host] = append(byHost[host], there)
		} else {
			byHost[""] = append(byHost[""], name)
		}
	}
	return byHost, nil
}

// runOnEach runs each machine's part in turn. One that fails does not stop the rest.
func (a *app) runOnEach(ctx context.Context, c *command, r route) (err error) {
	if c.takes.kind == taskName { // as on one machine, all names must be known before any is acted on
		for _, host := range r.hosts() {
			if err := a.runPart(ctx, host, append([]string{findCommand, "--"}, r.names[host]...), io.Discard); err != nil {
				return err
			}
		}
	}
	if !c.given("json") {
		for _, host := range r.hosts() {
			err = errors.Join(err, a.runPart(ctx, host, r.commandLine(host), a.stdout))
		}
		return err
	}
	results := []json.RawMessage{}
	for _, host := range r.hosts() {
		var printed bytes.Buffer
		err = errors.Join(err, a.runPart(ctx, host, r.commandLine(host), &printed))
		var list []json.RawMessage
		_ = json.Unmarshal(printed.Bytes(), &list) // a part that failed has said so
		results = append(results, list...)
	}
	return errors.Join(err, a.printJSON(results))
}
