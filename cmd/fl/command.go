package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/peterbourgon/ff/v3/ffcli"

	"fl/lib/config"
	"fl/lib/fault"
)

// command is the one definition from which dispatch, help, the manual and completions all come.
type command struct {
	*ffcli.Command
	needs
	examples []string
	editing  editing
}

// newCommand begins a definition. Help is paragraphs, separated by blank lines.
func newCommand(name, args, summary, help string, examples ...string) *command {
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return &command{
		Command: &ffcli.Command{
			Name: name, ShortUsage: strings.TrimSpace("fl " + name + " " + args), ShortHelp: summary, LongHelp: help, FlagSet: flags,
			UsageFunc: func(*ffcli.Command) string { return "" }, // help.go prints it, to the right stream
		},
		examples: examples,
	}
}

// newInternal begins the definition of a command by which fl calls itself. It has no help.
func newInternal(name string, e effect, takes operands) *command {
	c := newCommand(name, "", "", "")
	c.needs = needs{effect: e, takes: takes}
	return c
}

// runs ends a definition.
func (c *command) runs(exec func(ctx context.Context, args []string) error) *command {
	c.Exec = exec
	return c
}

func (c *command) jsonFlag() *bool { return c.FlagSet.Bool("json", false, "print JSON") }

// expectFlag adds the flag by which an action names the work that the user has read.
func (c *command) expectFlag(ids *[]string) {
	c.FlagSet.Func("expect", "exit 5 unless review.snapshot is still `ID`; give it once for each task", func(id string) error {
		if id = strings.ToLower(strings.TrimSpace(id)); id == "" || id == "null" { // as jq gives for a task that was not counted
			return errors.New("it needs the review.snapshot of fl status --json")
		}
		*ids = append(*ids, id)
		return nil
	})
}

// includeFlag adds the flag by which the user asks for what would be held back.
func (c *command) includeFlag(paths *[]string) {
	const usage = "take `PATH`, from the top of the worktree, although it is held back or would undo earlier work; may be repeated"
	c.FlagSet.Func("include", usage, func(path string) error {
		if !filepath.IsLocal(path) {
			return errors.New("give a path from the top of the task's worktree, as fl status shows it")
		}
		*paths = append(*paths, filepath.Clean(path))
		return nil
	})
}

// setting adds the flag for a setting.
func (c *command) setting(a *app, s config.Setting) {
	set := func(value string) error {
		a.settings[s.Name] = value
		return nil
	}
	if s.Value == "" {
		c.FlagSet.BoolFunc(s.Name, s.Help, set)
	} else {
		c.FlagSet.Func(s.Name, "`"+s.Value+"`"+valueMark+s.Help, set)
	}
}

// given reports whether a flag was on the command line.
func (c *command) given(name string) (found bool) {
	c.FlagSet.Visit(func(f *flag.Flag) { found = found || f.Name == name })
	return found
}

// positive adds a flag that takes a number above zero.
func (c *command) positive(n *int, name, usage string) {
	c.FlagSet.Func(name, usage, func(value string) (err error) {
		if *n, err = strconv.Atoi(value); err != nil || *n < 1 {
			return errors.New("give a whole number above zero")
		}
		return nil
	})
}

// list adds a flag that takes a comma-separated list of known words, and may be repeated.
func list[T ~string](c *command, name, usage string, known []T) *[]T {
	var chosen []T
	c.FlagSet.Func(name, usage, func(value string) error {
		for word := range strings.SplitSeq(strings.ToLower(value), ",") {
			if word = strings.TrimSpace(word); !slices.Contains(known, T(word)) {
				return errors.New("it can be " + strings.Join(words(known), ", "))
			}
			chosen = append(chosen, T(word))
		}
		return nil
	})
	return &chosen
}

func words[T ~string](values []T) []string {
	out := make([]string, len(values))
	for i, value := range values {
		out[i] = string(value)
	}
	return out
}

func isSwitch(f *flag.Flag) bool {
	value, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok && value.IsBoolFlag()
}

func (c *command) misuse(format string, args ...any) *fault.Error {
	return fault.New(fault.Usage, format, args...).Hint("see: fl help %s", c.Name)
}

// isFlag reports whether an argument is written as a flag. A prompt that starts with a dash is not.
func isFlag(arg string) bool {
	name, _ := splitFlag(arg)
	return arg != "-" && arg != "--" && strings.HasPrefix(arg, "-") && !strings.ContainsAny(name, " \n")
}

// splitFlag returns the name in a flag, and whether a value is joined to it.
func splitFlag(arg string) (name string, valued bool) {
	name, _, valued = strings.Cut(strings.TrimLeft(arg, "-"), "=")
	return name, valued
}

func asksForHelp(name string) bool { return name == "h" || name == "help" }

// unknownFlagError is an argument that looks like a flag, and is none of its command's.
type unknownFlagError struct{ arg string }

func (e unknownFlagError) Error() string { return "unknown flag " + e.arg }

// flagsFirst moves the flags ahead of the arguments, since package flag stops at the first argument.
func (c *command) flagsFirst(args []string) ([]string, error) {
	var flags, rest []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, valued := splitFlag(arg)
		switch known := c.FlagSet.Lookup(name); {
		case arg == "--":
			return slices.Concat(flags, []string{"--"}, rest, args[i+1:]), nil
		case !isFlag(arg):
			rest = append(rest, arg)
		case known == nil && asksForHelp(name):
			return nil, flag.ErrHelp
		case known == nil:
			return nil, unknownFlagError{arg: arg}
		case valued || isSwitch(known):
			flags = append(flags, arg)
		case i+1 == len(args):
			return nil, c.misuse("%s needs a value", arg)
		default:
			flags, i = append(flags, arg, args[i+1]), i+1
		}
	}
	return slices.Concat(flags, []string{"--"}, rest), nil
}
