package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"fl/lib/agent"
	"fl/lib/batch"
	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/pr"
	"fl/lib/session"
	"fl/lib/spawn"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/ui"
)

func (a *app) spawn() *command {
	c := newCommand("spawn", "[PROMPT | -]", "start an agent in a new worktree", `
		Makes a branch and a worktree beside the repository, starts the agent there in the background, and prints
		the task's name. A lone dash reads the prompt, of at most 1 MiB, from stdin. If it fails, it undoes what it made.
		In tmux or Zellij the agent gets a tab, and the focus stays where it is.

		By default a task merges into the branch that it started from. The base is the target setting, else the branch checked out here (in a
		task, that task's target), else the default branch. The target is that base, or the local branch that
		--base names, or a base task's own target.

		Ignored files that match the patterns in .worktreeinclude are copied in, and so are your ignored instruction files,
		such as CLAUDE.local.md. Submodules are initialised and the setup setting is run in the task's own terminal, at
		the top of the worktree, before the agent.

		The agent starts in the same folder of its worktree as you are in. It gets your environment, with FL_TASK, FL_PROMPT_FILE and FL_TASK_PORT, a port that no other task has.

		--count, --file and a list of agents make a batch, which starts only if all of it is valid. Batches, task files
		and queued tasks are in fl-batches(7), and the sandbox in fl-sandbox(7).`,
		`fl spawn "Fix the login redirect"`,
		`fl spawn --agent codex --branch docs - < prompt.md`,
		`fl spawn --branch lint --cmd 'make lint-fix'`,
		`fl spawn --count 3 --branch-prefix try "Speed up the tests; you are {{index}} of {{count}}"`,
		`fl spawn --after fix-login "Document the new login"`)
	var req spawn.Request
	var entry batch.Entry
	c.FlagSet.StringVar(&entry.Branch, "branch", "", "the task's name and `BRANCH`, by default from the prompt; a branch or worktree that exists is used as it is")
	c.FlagSet.StringVar(&entry.Base, "base", "", "start from `REF`: a branch, a commit, or a task with its uncommitted work")
	c.FlagSet.StringVar(&entry.Command, "cmd", "", "run this `SHELL` command instead of an agent")
	c.FlagSet.BoolVar(&req.Here, "here", false, "run in this directory, with no worktree; it need not be in git")
	c.FlagSet.BoolVar(&req.Plan, "plan", false, "first have a read-only agent turn the prompt into a plan, and start on that; see fl plans")
	c.FlagSet.Func("agent-arg", "pass `ARG` to the agent, now and at each resume; may be repeated", func(arg string) error {
		req.AgentArgs = append(req.AgentArgs, arg)
		return nil
	})
	c.positive(&entry.Count, "count", "make `N` tasks, with {{index}}, {{count}} and {{branch}} filled in in the prompt")
	c.FlagSet.StringVar(&entry.Prefix, "branch-prefix", "", "name them `PREFIX`-1, -2 and so on")
	file := c.FlagSet.String("file", "", "make the tasks in this JSON `FILE`, or with - in stdin")
	c.FlagSet.Func("after", "queue it until `TASK` has merged, and start it from the new target; may be repeated", func(names string) error {
		entry.After = append(entry.After, strings.Split(names, ",")...)
		return nil
	})
	c.positive(&req.MaxRunning, "max-running", "queue it until fewer than `N` of the repository's agents are at work")
	for _, s := range []config.Setting{config.Agent, config.Target, config.Yolo, config.Sandbox, config.Wrap, config.Setup, config.Verify, config.Mux} {
		c.setting(a, s)
	}
	pullRequest := c.FlagSet.Uint("pr", 0, "start from pull request `N`, through gh")
	c.editFlag("prompt", "file")
	asJSON := c.jsonFlag()
	c.needs = needs{takes: anyWords, effect: changesWork, runsPrograms: true}
	return c.runs(func(ctx context.Context, args []string) (err error) {
		switch entry.Agent = a.settings[config.Agent.Name]; {
		case entry.Command != "" && entry.Agent != "":
			return c.misuse("give --agent or --cmd, not both")
		case req.Here && entry.Base+a.settings[config.Target.Name] != "":
			return c.misuse("a task started with --here has no base or target")
		case *file != "" && (len(args) > 0 || entry.Branch+entry.Prefix != "" || entry.Count > 0):
			return c.misuse("with --file, each entry gives its own prompt, branch and count")
		case *pullRequest > 0 && (req.Here || entry.Base+*file+entry.Prefix != "" || entry.Count > 0):
			return c.misuse("--pr gives one task its base, so it cannot go with --base, --here or a batch")
		case *pullRequest > 0:
			req.Branch = entry.Branch
			if err := pr.Start(ctx, a.Fleet, int(*pullRequest), &req); err != nil {
				return err
			}
			entry.Branch, entry.Base = req.Branch, req.Base
		}
		entries, err := a.entries(entry, *file, args)
		if err != nil {
			return err
		}
		req.Terminal = a.terminal()
		orders, err := batch.Orders(ctx, a.Fleet, entries, req)
		if err != nil {
			return err
		}
		return a.start(ctx, orders, *asJSON)
	})
}

// entries returns those of a task file or, with none, the command line's own.
func (a *app) entries(own batch.Entry, file string, prompt []string) (entries []batch.Entry, err error) {
	if file == "" {
		own.Prompt, err = a.text(prompt)
		return []batch.Entry{own}, err
	}
	in := io.Reader(a.stdin)
	if file == "-" {
		file = "stdin"
	} else {
		opened, err := os.Open(file)
		if err != nil {
			return nil, fault.New(fault.Failed, "%w", err).Hint("--file takes the path of a task file, or - for stdin")
		}
		defer opened.Close()
		in = opened
	}
	entries, err = batch.Read(file, in, a.note)
	if err == nil && len(entries) == 0 {
		a.note("%s has no tasks", file)
	}
	for i, e := range entries {
		entries[i] = e.Or(own)
	}
	return entries, err
}

// start spawns tasks, and reports those that it could.
func (a *app) start(ctx context.Context, orders []spawn.Order, asJSON bool) error {
	s, err := session.Open(ctx, a.Fleet)
	if err != nil {
		return err
	}
	doing := "checking out"
	if len(orders) > 0 && orders[0].Plan {
		doing = "planning"
	}
	defer a.busy("%s", doing)()
	started, failure := spawn.All(ctx, orders)
	ctx = context.WithoutCancel(ctx)
	rows, listed := []*fleet.Row{}, map[string]*fleet.Task{}
	if asJSON || len(started) > 1 || len(started) == 1 && (started[0].Queue != nil || orders[0].Dir != a.Dir) {
		tasks, err := a.List(ctx, true)
		failure = errors.Join(failure, err)
		for _, t := range tasks {
			listed[t.ID] = t
		}
	}
	for _, record := range started {
		t := cmp.Or(listed[record.ID], &fleet.Task{Task: *record, Ref: a.Addressed(record.Name)})
		a.tellStart(t)
		if s.Mux != nil {
			if err := s.Show(ctx, s.RowOf(t), false); err != nil {
				a.note("it has no tab: %v", err)
			}
		}
		if rows = append(rows, t.Row()); !asJSON {
			_ = a.print(t.Ref) // a closed pipe must not keep the rest from their tabs
		}
	}
	a.tellStaleTargets(ctx, started)
	a.tellSandboxedTrust(started)
	if asJSON && (len(rows) > 0 || failure == nil) {
		failure = errors.Join(failure, a.printJSON(rows))
	}
	return failure
}

// tellStaleTargets says how each target of some new tasks differs from its upstream.
func (a *app) tellStaleTargets(ctx context.Context, started []*state.Task) {
	place, _ := a.Place() // its settings have been read already; any other repository's are read now
	told := map[[2]string]bool{}
	for _, t := range started {
		if t.Here || told[[2]string{t.GitDir, t.Target}] {
			continue
		}
		told[[2]string{t.GitDir, t.Target}] = true
		repo := place.Repo
		if repo == nil || repo.Common != t.GitDir {
			repo = task.RepoOf(t)
		}
		if remark := fleet.UpstreamOf(ctx, repo, t.Target).Remark(); remark != "" {
			a.note("%s", remark)
		}
	}
}

// tellSandboxedTrust warns that each sandboxed task of a batch will ask about trust, since a sandbox keeps the answer to itself.
func (a *app) tellSandboxedTrust(started []*state.Task) {
	type asker struct{ agent, repo string }
	asking := map[asker]int{}
	for _, t := range started {
		key := asker{agent: t.Agent, repo: t.Repo}
		if !t.Sandbox || asking[key] > 1 {
			continue
		}
		kind := agent.Of(t)
		if !kind.AsksAboutTrust() || kind.TrustsTask(t) {
			continue
		}
		asking[key]++
		if asking[key] > 1 {
			a.note("%s does not trust this repository yet, and an answer in a sandbox counts for that task alone", t.Agent)
			a.note("to answer for all of them: run %s once in %s", t.Agent, ui.Home(t.Repo))
		}
	}
}

func (a *app) tellStart(t *fleet.Task) {
	did, origin := "started", ""
	if !t.Here {
		origin = " (base " + t.Base + ", target " + t.Target + ")"
	}
	if t.IsQueued() {
		if did = "queued"; t.Status.State == state.Starting {
			origin += "; it starts " + t.Status.Message
		} else {
			origin += "; " + t.Status.Message
		}
	}
	a.note("%s %s in %s%s", did, t.Agent, ui.Home(t.Path), origin)
}
