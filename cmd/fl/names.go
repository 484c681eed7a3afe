package main

import (
	"context"
	"errors"
	"strings"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/ui/dashboard"
)

// tasks resolves names. All must be known before any is acted on. With none, it is the task that fl runs in,
// else the user's pick.
func (a *app) tasks(ctx context.Context, c *command, args []string) ([]*fleet.Task, error) {
	if len(args) == 0 {
		return a.unnamed(ctx, c)
	}
	names, err := a.names(args)
	if err != nil {
		return nil, err
	}
	return a.FindAll(ctx, names)
}

// names replaces a dash with the first field of each line of stdin, so that the output of fl ls will do.
func (a *app) names(args []string) (names []string, err error) {
	for _, arg := range args {
		if arg != "-" {
			names = append(names, arg)
			continue
		}
		content, err := a.namesIn()
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(strings.TrimPrefix(string(content), "\ufeff")) {
			if name, _, _ := strings.Cut(strings.TrimSpace(line), "\t"); name != "" {
				names = append(names, strings.TrimSpace(name))
			}
		}
	}
	return names, nil
}

func (a *app) unnamed(ctx context.Context, c *command) ([]*fleet.Task, error) {
	t, err := a.Current(ctx)
	if t != nil || err != nil {
		return []*fleet.Task{t}, err
	}
	if !a.interactive() {
		return nil, c.misuse("%s needs the name of a task", c.Name)
	}
	return dashboard.Pick(ctx, a.Fleet, c.Name, c.takes.count == anyNumber)
}

// withTask runs a command that takes one name. An empty list on stdin does nothing.
func (a *app) withTask(ctx context.Context, c *command, args []string, do func(*fleet.Task) error) error {
	tasks, err := a.tasks(ctx, c, args)
	switch {
	case err != nil || len(tasks) == 0:
		return err
	case len(tasks) > 1:
		return c.misuse("%s takes one task", c.Name)
	}
	return do(tasks[0])
}

// withEach runs a command on each named task. One that fails does not stop the rest.
func (a *app) withEach(ctx context.Context, c *command, args []string, do func(*fleet.Task) error) error {
	tasks, err := a.tasks(ctx, c, args)
	if err != nil {
		return err
	}
	return each(ctx, tasks, do)
}

func each(ctx context.Context, tasks []*fleet.Task, do func(*fleet.Task) error) error {
	var failures []error
	for _, t := range tasks {
		if failures = append(failures, do(t)); ctx.Err() != nil {
			break
		}
	}
	return errors.Join(failures...)
}

// deliberate resolves names for a command that takes work away. An empty $(...) must not mean "this task".
func (a *app) deliberate(ctx context.Context, c *command, args []string) ([]*fleet.Task, error) {
	if len(args) == 0 && !a.interactive() {
		return nil, fault.New(fault.Usage, "%s needs the name of a task", c.Name).Hint("for the task that you are in: fl %s .", c.Name)
	}
	tasks, err := a.tasks(ctx, c, args)
	if len(args) > 0 || err != nil {
		return tasks, err
	}
	if !a.confirm(ctx, c.Name+" "+fault.List(fleet.Refs(tasks))+"?") {
		return nil, context.Canceled
	}
	return tasks, nil
}
