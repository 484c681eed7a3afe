package main

import (
	"flag"
	"fmt"
	"slices"
	"strings"

	"fl/lib/fault"
)

// otherName is a word of inklit, clave or agentrix, and the command line of fl's that does the same.
// It is only ever a hint: fl has one name for each thing.
type otherName struct {
	typed   string
	before  string // an option that goes before any command
	command string // gives way to the command that was typed, if that takes the flag or the option
	flag    string
	remark  string
}

// otherNames leaves out the flags that fl has under the same name: a hint for those comes from the commands' definitions.
func otherNames() []otherName {
	const noTmux = "agents keep running without tmux, which only shows them"
	const noWorktree = "a task gets a worktree unless you give --here"
	const noPrompts = "permission prompts stay on unless you skip them"
	return []otherName{
		// inklit, with the words of worktrunk and of the agents that it passes on
		{typed: "apply", command: "merge"},
		{typed: "kill", command: "rm", remark: "fl stop ends only the agent, and fl rm removes the task too"},
		{typed: "remove", command: "rm"},
		{typed: "list", command: "ls"},
		{typed: "new", command: "spawn"},
		{typed: "switch", command: "focus"},
		{typed: "files", command: "diff", flag: "--name-status"},
		{typed: "--main", command: "watch", flag: "--target BRANCH"},
		{typed: "--format", command: "ls", flag: "--json"},
		{typed: "--cwd", before: "-C DIR", command: "spawn"},
		{typed: "--permission-mode", command: "spawn", flag: "--yolo", remark: noPrompts},
		{typed: "--ask-for-approval", command: "spawn", flag: "--yolo", remark: noPrompts},
		{typed: "--continue", command: "resume"},

		// clave
		{typed: "add", command: "spawn", remark: noWorktree},
		{typed: "--worktree", command: "spawn", remark: noWorktree},

		// agentrix
		{typed: "delete", command: "rm"},
		{typed: "--default-branch", command: "serve", flag: "--target BRANCH"},
		{typed: "--terminal-session-mode", command: "spawn", flag: "--mux MUX", remark: noTmux},
		{typed: "--force-tmux", command: "up", flag: "--mux tmux", remark: noTmux},
		{typed: "--no-tmux", command: "spawn", flag: "--mux none", remark: noTmux},
		{typed: "-v", command: "version"},
		{typed: "--version", command: "version"},

		// fl's own, when they come too late
		{typed: "-C", before: "-C DIR", command: "watch"},
		{typed: "--on", before: "--on HOST", command: "watch"},
	}
}

// line returns the command line to offer, without "fl". Typed is the command that the user gave, or nil.
func (n otherName) line(typed *command) []string {
	name := n.command
	if typed != nil && n.suits(typed) {
		name = typed.Name
	}
	return slices.Concat(strings.Fields(n.before), []string{name}, strings.Fields(n.flag))
}

func (n otherName) suits(c *command) bool {
	if n.flag == "" {
		return n.before != ""
	}
	name, _ := splitFlag(strings.Fields(n.flag)[0])
	return c.FlagSet.Lookup(name) != nil
}

// otherNameHint returns the hint for a word of another tool, or "".
func otherNameHint(word string, typed *command) string {
	for _, n := range otherNames() {
		if n.typed != word {
			continue
		}
		hint := "use: fl " + strings.Join(n.line(typed), " ")
		if n.remark != "" {
			return n.remark + "; " + hint
		}
		return hint
	}
	return ""
}

func (a *app) unknownCommand(typed string) error {
	err := fault.New(fault.Usage, "unknown command %q", typed)
	if hint := otherNameHint(typed, nil); hint != "" {
		return err.HintAsIs(hint)
	}
	var names []string
	for _, c := range a.public() {
		names = append(names, c.Name)
	}
	return err.Hint("see: fl help").Suggest(typed, names)
}

// unknownFlag explains an argument that a command does not take.
func (a *app) unknownFlag(c *command, arg string) error {
	typed := spellFlag(arg)
	err := c.misuse("%s has no flag %s", c.Name, typed)
	if hint := otherNameHint(typed, c); hint != "" {
		return err.HintAsIs(hint)
	}
	own := c.flagNames()
	cutShort := len(typed) > 2 && slices.ContainsFunc(own, func(name string) bool { return strings.HasPrefix(name, typed) })
	owners := a.commandsWithFlag(typed)
	const mostWorthNaming = 3
	if cutShort || len(owners) == 0 || len(owners) > mostWorthNaming {
		return err.Suggest(typed, own)
	}
	return err.HintAsIs(fmt.Sprintf("%s is a flag of fl %s; see: fl help %s", typed, strings.Join(owners, " and fl "), c.Name))
}

// unknownLeadingFlag explains a flag that comes before any command, and is not the dashboard's. Rest is what follows it.
func (a *app) unknownLeadingFlag(arg string, rest []string) error {
	typed, later := spellFlag(arg), a.firstCommandIn(rest)
	if hint := otherNameHint(typed, later); hint != "" {
		return fault.New(fault.Usage, "unknown flag %s", typed).HintAsIs(hint)
	}
	owners := a.commandsWithFlag(typed)
	if len(owners) == 0 {
		known := append(a.watch().flagNames(), "--help", "--version")
		return fault.New(fault.Usage, "unknown flag %s", typed).Hint("see: fl help").Suggest(typed, known)
	}
	owner := owners[0]
	if later != nil && slices.Contains(owners, later.Name) {
		owner = later.Name
	}
	return fault.New(fault.Usage, "%s goes after a command", typed).Hint("use: fl %s %s", owner, typed)
}

// firstCommandIn returns the first command that one of the words names, or nil.
func (a *app) firstCommandIn(words []string) *command {
	commands := a.public()
	for _, word := range words {
		if i := slices.IndexFunc(commands, func(c *command) bool { return c.Name == word }); i >= 0 {
			return commands[i]
		}
	}
	return nil
}

func (a *app) commandsWithFlag(typed string) (names []string) {
	for _, c := range a.public() {
		if slices.Contains(c.flagNames(), typed) {
			names = append(names, c.Name)
		}
	}
	return names
}

func (c *command) flagNames() (names []string) {
	c.FlagSet.VisitAll(func(f *flag.Flag) { names = append(names, flagName(f)) })
	return names
}

// spellFlag returns an argument's flag as help spells it. It leaves out the value, which may be a password.
func spellFlag(arg string) string {
	name, _ := splitFlag(arg)
	return flagName(&flag.Flag{Name: name})
}
