package main

import (
	"context"

	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/pr"
	"fl/lib/session"
	"fl/lib/task"
	"fl/lib/ui"
)

func (a *app) spawn() *command {
	c := newCommand("spawn", "[PROMPT | -]", "start an agent in a new worktree", `
		Makes a branch and a worktree beside the repository, starts the agent there in the background, and prints
		the task's name. A lone dash reads the prompt, of at most 1 MiB, from stdin. If it fails, it undoes what it made.
		In tmux or Zellij the agent gets a tab, and the focus stays where it is.

		Work goes back where it came from. The base is the target setting, else the branch checked out here (in a
		task, that task's target), else the default branch. The target is that base, or the local branch that
		--base names, or a base task's own target.

		Ignored files that match the patterns in .worktreeinclude are copied in. Submodules are initialised and the
		setup setting is run in the task's own terminal, before the agent.

		The agent gets your environment, with FL_TASK, FL_PROMPT_FILE and FL_TASK_PORT, a port that no other task has.`,
		`fl spawn "Fix the login redirect"`,
		`fl spawn --agent codex --branch docs - < prompt.md`,
		`fl spawn --branch lint --cmd 'make lint-fix'`)
	var req task.Request
	c.FlagSet.StringVar(&req.Branch, "branch", "", "the `NAME` of the task and its branch, by default from the prompt; a branch or worktree that exists is used as it is")
	c.FlagSet.StringVar(&req.Base, "base", "", "start from `REF`: a branch, a commit, or a task with its uncommitted work")
	c.FlagSet.StringVar(&req.Command, "cmd", "", "run this `SHELL` command instead of an agent")
	c.FlagSet.BoolVar(&req.Here, "here", false, "run in this directory, with no worktree; it need not be in git")
	c.FlagSet.BoolVar(&req.Plan, "plan", false, "first have a read-only agent turn the prompt into a plan, and start on that; see fl plans")
	c.FlagSet.Func("agent-arg", "pass `ARG` to the agent, now and at each resume; may be repeated", func(arg string) error {
		req.AgentArgs = append(req.AgentArgs, arg)
		return nil
	})
	c.setting(a, config.Agent)
	c.setting(a, config.Target)
	c.setting(a, config.Yolo)
	c.setting(a, config.Setup)
	c.setting(a, config.Mux)
	pullRequest := c.FlagSet.Uint("pr", 0, "start from pull request `N`, through gh")
	asJSON := c.jsonFlag()
	return c.runs(func(ctx context.Context, args []string) (err error) {
		switch {
		case req.Command != "" && a.settings[config.Agent.Name] != "":
			return c.misuse("give --agent or --cmd, not both")
		case req.Here && req.Base+a.settings[config.Target.Name] != "":
			return c.misuse("a task started with --here has no base or target")
		case *pullRequest > 0 && (req.Here || req.Base != ""):
			return c.misuse("--pr gives the base, so it cannot go with --base or --here")
		case *pullRequest > 0:
			if err := pr.Start(ctx, a.Fleet, int(*pullRequest), &req); err != nil {
				return err
			}
		}
		if req.Prompt, err = a.text(args); err != nil {
			return err
		}
		s, err := session.Open(ctx, a.Fleet)
		if err != nil {
			return err
		}
		req.Terminal = a.terminal()
		doing := "checking out"
		if req.Plan {
			doing = "planning"
		}
		defer a.busy("%s", doing)()
		t, err := task.Spawn(ctx, a.Fleet, req)
		if err != nil {
			return err
		}
		if t.Here {
			a.note("started %s in %s", t.Agent, ui.Home(t.Path))
		} else {
			a.note("started %s in %s (base %s, target %s)", t.Agent, ui.Home(t.Path), t.Base, t.Target)
		}
		if s.Mux != nil {
			if err := s.Show(ctx, s.RowOf(&fleet.Task{Task: *t}), false); err != nil {
				a.note("it has no tab: %v", err)
			}
		}
		if !*asJSON {
			return a.print(t.Name)
		}
		started, err := a.ByID(ctx, t.ID)
		if err != nil {
			return err
		}
		return a.printJSON([]any{started.Row()})
	})
}
