package main

import (
	"context"

	"fl/lib/fault"
)

func (a *app) cd() *command {
	c := newCommand("cd", "[NAME]", "change to a task's directory", "Only a shell can change its own directory, so this needs fl init.")
	c.needs = needs{takes: oneTask}
	return c.runs(func(context.Context, []string) error {
		return fault.New(fault.Failed, "fl cd needs the shell set-up").Hint(`add this to your shell's start-up file: eval "$(fl init bash)"; see: fl help init`)
	})
}
