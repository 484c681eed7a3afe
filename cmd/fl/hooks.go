package main

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"fl/lib/env"
	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/hooks"
	"fl/lib/ui"
)

func (a *app) hooks() *command {
	c := newCommand("hooks", "[install | remove] [HOOK...]", "install or remove hooks", `
		With no arguments, lists the hooks and whether each is installed.

		post-commit and post-merge, which are the default, are this repository's Git hooks. They run fl merge
		--committed --keep, so that each commit in a task lands at once. They do nothing outside a task, or for fl's
		own commits. They go where core.hooksPath says, and a hook that is there already goes on running.

		A HOOK that is an agent's name is that agent's global hooks. With them, an agent that you start by hand is in the
		fleet too, with its state and notifications; once you exit it, fl resume reopens its conversation. The rest of the
		settings file is kept as it is, and one that does not parse is left alone. An agent may ask you once to trust the hooks.`,
		`fl hooks install claude codex`,
		`fl hooks install post-commit`)
	c.needs = needs{takes: operands{verbs: []string{"install", "remove"}, kind: "HOOK", count: anyNumber}}
	return c.runs(func(ctx context.Context, args []string) error {
		verb, names := "list", hooks.Git
		if len(args) > 0 {
			verb = args[0]
		}
		agents := hooks.Agents()
		known := slices.Concat(hooks.Git, agents)
		if len(args) > 1 {
			names = args[1:]
		} else if place, _ := a.Place(); verb == "list" && place.Repo == nil {
			names = agents
		} else if verb == "list" {
			names = known
		}
		if verbs := []string{"list", "install", "remove"}; !slices.Contains(verbs, verb) {
			return c.misuse("hooks can install or remove, not %q", verb).Suggest(verb, verbs)
		}
		for _, name := range names {
			if !slices.Contains(known, name) {
				return c.misuse("there is no hook %q; there are %s", name, fault.List(known)).Suggest(name, known)
			}
		}
		var err error
		var rows [][]string
		for i := 0; i < len(names) && err == nil; i++ {
			set := a.gitHook
			if slices.Contains(agents, names[i]) {
				set = agentHook
			}
			var path string
			var installed bool
			if path, installed, err = set(ctx, verb, names[i], env.Self()); err == nil {
				status := "absent"
				if installed {
					status = "installed"
				}
				rows = append(rows, []string{names[i], status, ui.Text(path)})
			}
		}
		return errors.Join(err, a.print(ui.Style{Terminal: a.out.Terminal}.Table(nil, rows)...))
	})
}

func agentHook(_ context.Context, verb, name, self string) (path string, installed bool, err error) {
	kind, err := hooks.Agent(name)
	if err != nil {
		return "", false, err
	}
	switch verb {
	case "install":
		err = hooks.InstallAgent(kind, self)
	case "remove":
		err = hooks.RemoveAgent(kind)
	}
	return kind.HookFile(), hooks.AgentInstalled(kind), err
}

func (a *app) gitHook(ctx context.Context, verb, name, self string) (path string, installed bool, err error) {
	place, err := a.Place()
	if err != nil {
		return "", false, err
	} else if place.Repo == nil {
		return "", false, fault.New(fault.Failed, "%s is not in a git repository", a.Dir).Hint("change to the one that the hooks are for")
	}
	dir, err := place.Repo.Hooks(ctx, place.Repo.Root)
	if err != nil {
		return "", false, err
	}
	switch path = filepath.Join(dir, name); verb {
	case "install":
		g := git.In(place.Repo.Root)
		if own, _ := g.Output(ctx, "config", "--local", "core.hooksPath"); own == "" && !fsutil.Within(dir, place.Repo.Common) {
			return "", false, fault.New(fault.Refused, "core.hooksPath is set for all your repositories, so %s would land work in every one", name).
				Hint("give this one its own: git config core.hooksPath %s", filepath.Join(place.Repo.Common, "hooks"))
		}
		if fsutil.Within(dir, place.Repo.Root) && !fsutil.Within(dir, place.Repo.Common) {
			if g.Run(ctx, "check-ignore", "--quiet", path) == nil {
				return "", false, fault.New(fault.Failed, "%s is ignored, so the tool that made it would write over fl's line", path).
					Hint("in your hook manager's own %s, add: fl merge --committed --keep", name)
			}
			self = "fl" // the file may be shared with other machines
			a.note("core.hooksPath is inside the checkout, so a task has %s only once that is committed", name)
		}
		err = hooks.InstallGit(path, self)
	case "remove":
		err = hooks.RemoveGit(path)
	}
	return path, hooks.GitInstalled(path), err
}
