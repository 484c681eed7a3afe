package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"fl/lib/compose"
	"fl/lib/fleet"
)

// editing is a command's --edit.
type editing struct {
	wanted    bool
	isMessage bool     // the text is each task's commit message, which a dry run proposes
	notBeside []string // flags that leave no text to write
}

// editFlag adds the flag by which the words that end a command line are written in an editor.
func (c *command) editFlag(what string, notBeside ...string) {
	c.editing.notBeside = notBeside
	c.FlagSet.BoolVar(&c.editing.wanted, "edit", false,
		"write the "+what+" in VISUAL or EDITOR, starting from any that is given; an empty one cancels")
}

// editOn is editAndRun for a command line that --on sends to a host, and reports whether that had --edit.
func (a *app) editOn(ctx context.Context, host string, args []string) (edited bool, err error) {
	_, dirs, args, err := leading(args)
	if err != nil || len(args) == 0 {
		return false, nil //nolint:nilerr // fl there says what is wrong
	}
	c, parsed, err := a.read(args)
	if err != nil || !c.editing.wanted {
		return false, nil //nolint:nilerr // fl there may know it
	}
	return true, a.editAndRun(ctx, c, append([]string{"--on", host}, dirs...), parsed)
}

// editAndRun has the user write a command's text, and runs the command with that as its stdin.
// So the editor is this machine's, wherever the task is. Options are those that go before the command.
func (a *app) editAndRun(ctx context.Context, c *command, options, parsed []string) error {
	if i := slices.IndexFunc(c.editing.notBeside, c.given); i >= 0 {
		return c.misuse("give --edit or --%s, not both", c.editing.notBeside[i])
	}
	if err := a.openFleet(ctx, ""); err != nil {
		return err
	}
	if c.editing.isMessage {
		return a.editMessagesAndRun(ctx, c, options, parsed)
	}
	_, names, words := c.takes.split(c.FlagSet.Args())
	if c.takes.nameTasks() {
		var err error
		if names, err = a.namesToWriteFor(ctx, c, names, len(options) > 0); err != nil || len(names) == 0 {
			return err
		}
	}
	initial, err := a.text(words)
	if err != nil {
		return err
	}
	draft, err := compose.Edit(a.Store, initial)
	if err != nil {
		return err
	}
	if a.stdin, err = os.Open(draft.Path); err != nil {
		return draft.Finish(fmt.Errorf("read the text: %w", err))
	}
	defer a.stdin.Close()
	flags := c.flagsBesideEdit(parsed)
	ctx = untilInterrupted(ctx) // only now, since Ctrl+C was the editor's
	for _, name := range eachOrNone(names) {
		if err := a.runPart(ctx, "", slices.Concat(options, []string{c.Name}, flags, name, []string{"-"}), a.stdout); err != nil {
			return draft.Finish(err)
		}
		if _, err := a.stdin.Seek(0, 0); err != nil {
			return draft.Finish(fmt.Errorf("read the text again: %w", err))
		}
	}
	return draft.Finish(nil)
}

// flagsBesideEdit returns the flags of a parsed command line, less --edit.
func (c *command) flagsBesideEdit(parsed []string) []string {
	return slices.DeleteFunc(slices.Clone(parsed[:len(parsed)-c.FlagSet.NArg()]), isEditFlag)
}

func isEditFlag(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return name == "--edit" || name == "-edit"
}

// eachOrNone returns the operands of each run: one name, or for a command that takes none nothing.
func eachOrNone(names []string) [][]string {
	if len(names) == 0 {
		return [][]string{nil}
	}
	return slices.Collect(slices.Chunk(names, 1))
}

// namesToWriteFor checks the names of this machine's tasks first, so that nobody writes to a task that is not there.
func (a *app) namesToWriteFor(ctx context.Context, c *command, args []string, onHost bool) ([]string, error) {
	names, err := a.names(args)
	if err != nil {
		return nil, err
	}
	if onHost && len(args) == 0 {
		return nil, c.misuse("%s needs the name of a task", c.Name)
	}
	if onHost || strings.Contains(strings.Join(names, " "), fleet.HostSeparator) {
		return names, nil
	}
	tasks, err := a.tasks(ctx, c, args)
	if err != nil {
		return nil, err
	}
	return fleet.Refs(tasks), nil
}
