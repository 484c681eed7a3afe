package main

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"fl/lib/fault"
	"fl/lib/hooks"
	"fl/lib/small"
	"fl/lib/task"
	"fl/lib/ui"
)

func (a *app) hooks() *command {
	c := newCommand("hooks", "[install | remove] [HOOK...]", "install or remove hooks", `
		With no arguments, lists the hooks and whether each is installed.

		post-commit and post-merge, which are the default, are this repository's Git hooks. They run fl merge
		--committed --keep, so that each commit in a task lands at once. They do nothing outside a task, or for fl's
		own commits. They go where core.hooksPath says, and a hook that is there already goes on running.`,
		`fl hooks install post-commit`)
	return c.runs(func(ctx context.Context, args []string) error {
		verb, names := "list", hooks.Git
		if len(args) > 0 {
			verb = args[0]
		}
		if len(args) > 1 {
			names = args[1:]
		}
		if verbs := []string{"list", "install", "remove"}; !slices.Contains(verbs, verb) {
			return c.misuse("hooks can install or remove, not %q", verb).Suggest(verb, verbs)
		}
		for _, name := range names {
			if !slices.Contains(hooks.Git, name) {
				return c.misuse("there is no hook %q; there are %s", name, fault.List(hooks.Git)).Suggest(name, hooks.Git)
			}
		}
		return a.gitHooks(ctx, verb, names)
	})
}

func (a *app) gitHooks(ctx context.Context, verb string, names []string) error {
	place, err := a.Place()
	if err != nil {
		return err
	} else if place.Repo == nil {
		return fault.New(fault.Failed, "%s is not in a git repository", a.Dir).Hint("change to the one that the hooks are for")
	}
	dir, err := place.Repo.Hooks(ctx, place.Repo.Root)
	self, selfErr := task.Self()
	if err = errors.Join(err, selfErr); err != nil {
		return err
	}
	if small.Within(dir, place.Repo.Root) && !small.Within(dir, place.Repo.Common) {
		if self = "fl"; verb == "install" { // the file may be shared with other machines
			a.note("core.hooksPath is inside the checkout, so a task has these hooks only once they are committed")
		}
	}
	var rows [][]string
	for _, name := range names {
		path := filepath.Join(dir, name)
		switch verb {
		case "install":
			err = hooks.InstallGit(path, self)
		case "remove":
			err = hooks.RemoveGit(path)
		}
		if err != nil {
			return err
		}
		rows = append(rows, []string{name, map[bool]string{true: "installed", false: "absent"}[hooks.GitInstalled(path)], ui.Text(path)})
	}
	return a.print(ui.Style{Terminal: a.out.Terminal}.Table(nil, rows)...)
}
