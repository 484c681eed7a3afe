package main

import (
	"context"
	"maps"
	"slices"
	"strings"

	"fl/lib/agent"
	"fl/lib/fleet"
	"fl/lib/hooks"
	"fl/lib/state"
	"fl/lib/ui"
	"fl/shell"
)

// complete prints what the last of the words could be, one a line, with a description after a tab.
// The files in completions/ only call it, so they cannot fall behind the commands.
func (a *app) complete() *command {
	return newInternal("_complete", servesFl, anyWords).runs(func(ctx context.Context, typed []string) error {
		for len(typed) > 2 && typed[0] == "-C" {
			a.Fleet, typed = fleet.At(ctx, a.Store, typed[1]), typed[2:]
		}
		if len(typed) == 0 || typed[0] == "-C" || typed[0] == "--on" {
			return nil
		}
		word := typed[len(typed)-1]
		return a.print(slices.DeleteFunc(a.candidates(ctx, typed[:len(typed)-1], word), func(line string) bool {
			return !strings.HasPrefix(line, word)
		})...)
	})
}

func (a *app) candidates(ctx context.Context, before []string, word string) (lines []string) {
	if len(before) == 0 {
		return a.values(ctx, "COMMAND")
	}
	before, err := a.commandFirst(before)
	if err != nil {
		return nil
	}
	c, err := a.find(before[0])
	if err != nil {
		return nil
	}
	valueOf := func(name string) string {
		if i := slices.IndexFunc(c.options(), func(o option) bool { return o.name == name }); i >= 0 {
			return c.options()[i].value
		}
		return ""
	}
	kind, stem := valueOf(before[len(before)-1]), ""
	if name, _, valued := strings.Cut(word, "="); valued && valueOf(name) != "" {
		kind, stem = valueOf(name), name+"="
	}
	switch {
	case kind != "":
		if i := strings.LastIndexByte(word, ','); i >= 0 {
			stem = word[:i+1]
		}
	case strings.HasPrefix(word, "-"):
		for _, o := range c.options() {
			lines = append(lines, o.name+"\t"+o.help)
		}
		return lines
	default:
		parsed, _ := c.flagsFirst(before[1:]) // a mistake offers what no operands would
		given := parsed[slices.Index(parsed, "--")+1:]
		if len(given) == 0 && len(c.takes.verbs) > 0 {
			return c.takes.verbs
		}
		if _, values, _ := c.takes.split(given); len(values) == c.takes.count {
			return nil
		}
		kind = c.takes.kind
	}
	for _, value := range a.values(ctx, kind) {
		lines = append(lines, stem+value)
	}
	return lines
}

// values returns what a placeholder in a usage line can be. What cannot be read offers nothing.
func (a *app) values(ctx context.Context, placeholder string) (values []string) {
	place, _ := a.Place()
	switch placeholder {
	case "COMMAND":
		for _, c := range a.public() {
			values = append(values, c.Name+"\t"+c.ShortHelp)
		}
	case taskName, "TASK":
		tasks, _ := a.List(ctx, true)
		for _, t := range tasks {
			values = append(values, ui.Text(t.Ref)+"\t"+string(t.Status.State)+" "+ui.Text(t.Title()))
		}
	case "GROUP":
		tasks, _ := a.List(ctx, false)
		for _, group := range fleet.Groups(tasks) {
			values = append(values, ui.Text(group))
		}
	case "HOOK":
		values = slices.Concat(hooks.Git, hooks.Agents())
	case stepName:
		if records, err := a.Store.Load(); err == nil {
			for _, step := range records.Steps {
				values = append(values, ui.Text(step.Task.Name)+"\t"+step.Kind())
			}
		}
	case "KIND":
		settings, _ := a.Config(ctx, place.Repo)
		for _, kind := range agent.Kinds(settings) {
			values = append(values, kind.Name)
		}
	case "BRANCH", "REF":
		if place.Repo != nil {
			refs, _ := place.Repo.Refs(ctx)
			values = slices.Sorted(maps.Keys(refs.Tips))
		}
	case "STATE", "STATES":
		values = words(state.States)
	case "TYPES":
		values = slices.Concat(state.EventTypes, words(state.States))
	case "MUX":
		values = []string{"auto", "none", "tmux", "zellij"}
	case "STAGES":
		values = words(fleet.Stages)
	case "SHELL", "PROGRAM":
		values = shell.Names
	}
	return values
}
