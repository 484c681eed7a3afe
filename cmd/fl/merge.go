package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/land"
	"fl/lib/lookup"
	"fl/lib/message"
	"fl/lib/pr"
	"fl/lib/ui"
)

func (a *app) merge() *command {
	c := newCommand("merge", "[NAME...]", "land a task's work on its target", `
		Squashes the task's commits, edits and untracked files into one commit on its target, and removes the task.
		The commit is signed as yours would be, and goes through the target's commit hooks. Your own unrelated edits
		and staging are kept. fl undo reverses it all.

		The message comes from the task's own commits or, if it has none, from its agent's title and reply.

		Secrets, dependency folders, links out of the worktree and files over 20 MB are held back unless they were
		added to git; see fl-landing(7).

		It refuses, with exit code 5, an agent that is starting, working or waiting, a turn that was cut short by
		anything but you, and a merge that would overwrite your uncommitted files. A conflict changes nothing, names
		the files and exits 3.

		If the check setting is set, the merged result must pass it, or the exit code is 4. Several tasks are a queue:
		each gets a commit, and one check of the last lands them all. If it fails, fl finds the tasks at fault by
		bisection, and lands the rest.

		With --push the merge is made on the target's upstream, freshly fetched, and pushed before the target moves.
		It never forces, and exits 5 if the remote refuses or the target has commits that you have not pushed.

		A task with no changes is left alone. A worktree that fl did not make is merged, but never removed.`,
		`fl merge fix-login`,
		`fl ls -q --stage ready | fl merge -`,
		`fl merge --pick try-2    # and remove the other attempts; see fl-batches(7)`,
		`*/10 * * * * fl merge --approved --all    # in a crontab`)
	var options land.Options
	c.FlagSet.BoolVar(&options.Keep, "keep", false, "keep the task; its next merge brings only what is new")
	c.FlagSet.BoolVar(&options.Push, "push", false, "fetch the target's upstream, merge onto that, and push")
	c.FlagSet.BoolVar(&options.Stop, "stop", false, "stop a busy agent first")
	c.FlagSet.BoolVar(&options.NoVerify, "no-verify", false, "skip the pre-commit, commit-msg and pre-push hooks, and let conflict markers land")
	c.FlagSet.StringVar(&options.Message, "m", "", "use `MESSAGE` for the commit")
	c.messageForFlag(&options.Messages)
	c.editMessageFlag()
	c.setting(a, config.Describe)
	c.FlagSet.StringVar(&options.Target, "target", "", "make `BRANCH` the task's target first")
	c.FlagSet.BoolVar(&options.Committed, "committed", false, "land only commits, even while the agent works; with no name, those of the task that it runs in, if any")
	c.FlagSet.BoolVar(&options.Approved, "approved", false, "land only what fl approve marked; with no name, every such task whose agent is not busy")
	c.FlagSet.BoolVar(&options.Resolve, "resolve", false, "hand a conflict or a failed check back to the agent, up to 3 times of 30 minutes each")
	c.FlagSet.BoolVar(&options.DryRun, "dry-run", false, "print what would happen, and the message, without running checks or hooks")
	c.FlagSet.BoolVar(&options.Each, "each", false, "check every task's commit, not only the last of a queue")
	c.FlagSet.BoolVar(&options.NoCheck, "no-check", false, "skip the check")
	c.FlagSet.BoolVar(&options.NoSquash, "no-squash", false, "keep the task's commits, with a merge commit if the target has moved")
	c.FlagSet.BoolVar(&options.Unfinished, "unfinished", false, "land work whose last turn did not finish")
	chosen := c.pickFlag()
	c.expectFlag(&options.Expect)
	c.includeFlag(&options.Include)
	all := c.FlagSet.Bool("all", false, "with --approved, look in every repository")
	c.setting(a, config.Check)
	asJSON := c.jsonFlag()
	c.needs = needs{takes: manyTasks, effect: changesWork, freesQueue: true, runsPrograms: true}
	return c.runs(func(ctx context.Context, args []string) error {
		switch {
		case *all && (!options.Approved || len(args) > 0):
			return c.misuse("--all goes with --approved, and no names")
		case options.Committed && len(options.Expect)+len(options.Include) > 0:
			return c.misuse("--expect and --include are about all of a task's work, so they cannot go with --committed")
		case options.Resolve && options.NoSquash:
			return c.misuse("--resolve makes commits of fl's own in the task, which --no-squash would land")
		case options.Resolve && (options.Approved || options.Committed):
			return c.misuse("--resolve changes the work, so it cannot go with --approved or --committed")
		}
		tasks, err := a.toMerge(ctx, c, args, options, *all)
		if err != nil {
			return err
		}
		tasks, skipped, err := a.vetChoice(c, chosen, args, tasks)
		if err != nil {
			return err
		}
		defer a.busy("merging")()
		tasks = a.withPullRequestNews(ctx, tasks, options)
		results, failure := []land.Result{}, error(nil)
		report := func(r land.Result) {
			if results = append(results, r); options.DryRun {
				a.complain(r.Err)
			} else if r.Outcome != land.Empty || len(args) > 0 || !options.Committed { // a hook with nothing to do is silent
				a.tellMerge(r, *asJSON, len(tasks) == 1 && !chosen.pick)
			}
			if len(r.Held) > 0 && r.Err == nil {
				a.tellHeld(r)
			}
			if failure == nil && r.Err != nil {
				failure = reported{r.Err}
			}
		}
		for _, r := range skipped {
			report(r)
		}
		land.Queue(ctx, a.Fleet, tasks, options, report)
		land.SortAsQueued(results, tasks)
		a.tellUpstreams(ctx, tasks, results, options)
		if failure == nil {
			failure = a.finishPick(ctx, chosen, tasks, results, options.DryRun)
		}
		switch failure = cmp.Or(failure, ctx.Err()); {
		case *asJSON:
			return errors.Join(failure, a.printJSON(results))
		case options.DryRun:
			return errors.Join(failure, a.printDryRun(results))
		case len(results) > 1:
			a.note("%s", ui.Outcomes(results))
		}
		return failure
	})
}

func (a *app) toMerge(ctx context.Context, c *command, args []string, options land.Options, all bool) ([]*fleet.Task, error) {
	switch {
	case len(args) > 0:
	case options.Approved:
		if place, err := a.Place(); err != nil || place.Repo == nil && !all {
			return nil, cmp.Or(err, error(c.misuse("outside a repository, --approved needs --all")))
		}
		tasks, err := a.List(ctx, all)
		return land.Approved(ctx, a.Fleet, tasks), err
	case options.Committed: // a worktree of the user's own is no task to a hook
		if t, err := a.Current(ctx); t == nil || t.Here || t.Agent == "" {
			return nil, err
		}
		args = []string{"."}
	}
	if options.DryRun {
		return a.tasks(ctx, c, args)
	}
	return a.deliberate(ctx, c, args)
}

func (a *app) tellMerge(r land.Result, asJSON, alone bool) {
	switch {
	case r.Err != nil:
		a.complain(r.Err)
	case r.Outcome == land.Empty && r.Removed:
		a.note("%s had already landed in %s; removed it", r.Name, r.Target)
	case r.Outcome == land.Empty:
		a.note("%s has nothing to merge", r.Name)
	default:
		if len(r.Uncommitted) > 0 {
			a.note("the merge takes what %s had not committed: %s", r.Name, fault.List(r.Uncommitted))
		}
		if len(r.Again) > 0 {
			a.note("changed or deleted since its last merge: %s", fault.List(r.Again))
		}
		merged := message.Message{Note: fmt.Sprintf("merged %s into %s as %.7s (%s)", r.Name, r.Target, *r.Commit, ui.Plural(len(r.Files), "file"))}
		if r.Pushed != "" {
			merged.Note += ", and pushed it to " + string(r.Pushed)
		} else if alone {
			merged.Note += "; to take it back"
			merged.Undo = a.undoHint(r.Name)
		}
		a.tell(merged)
		if !asJSON && !a.out.Terminal {
			_ = a.print(r.Name + "\t" + *r.Commit) // a closed pipe must not stop the queue
		}
	}
}

// tellUpstreams says how each target that has gained work, or would, stands to its upstream.
func (a *app) tellUpstreams(ctx context.Context, tasks []*fleet.Task, results []land.Result, options land.Options) {
	if options.Push {
		return
	}
	told := map[[2]string]bool{}
	for _, r := range results {
		t := lookup.First(tasks, func(t *fleet.Task) bool { return t.Ref == r.Name })
		if r.Outcome != land.Merged || t == nil || told[[2]string{t.GitDir, r.Target}] {
			continue
		}
		told[[2]string{t.GitDir, r.Target}] = true
		upstream := fleet.UpstreamOf(ctx, t.Git, r.Target)
		if upstream.Remark() == "" {
			continue
		}
		a.note("%s", upstream.Remark())
		if upstream.Behind > 0 && !options.DryRun {
			a.note("fl merge --push merges onto %s, and keeps the two together", upstream.Name)
		}
	}
}

func (a *app) tellHeld(r land.Result) {
	next := "give --include PATH"
	if r.Removed {
		next = "undo this and " + next
	}
	a.note("held back from %s (to land one, %s): %s", r.Name, next, fault.List(r.Held))
}

// withPullRequestNews looks for merged pull requests, for as long as that kind of merge may wait on the network.
func (a *app) withPullRequestNews(ctx context.Context, tasks []*fleet.Task, options land.Options) []*fleet.Task {
	switch {
	case options.DryRun || options.Committed:
		return tasks
	case options.Push:
		return pr.RefreshNow(ctx, a.Fleet, tasks)
	}
	return pr.RefreshWithin(ctx, a.Fleet, tasks, 3*time.Second)
}
