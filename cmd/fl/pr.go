package main

import (
	"context"
	"errors"

	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/land"
	"fl/lib/pr"
	"fl/lib/text"
)

func (a *app) pr() *command {
	c := newCommand("pr", "[NAME...]", "push a task, and open a pull request", `
		Commits what is uncommitted, pushes the task's branch, opens a pull request on its target through gh, and prints
		the URL. Run again, it brings that pull request up to date. The task is left as if its agent had committed and
		pushed, and nothing on the remote is overwritten but fl's own commit. That commit and the push go through the
		target's hooks, and what a merge would hold back is not pushed.

		The title and the body are worded as a merge's message is. Those of an open pull request change only by a flag.

		A stacked task's pull request is against its parent's branch, until that has merged. With a remote called
		upstream, the pull request opens there, from the branch in your fork, origin.

		fl ls shows the pull request and its CI as last heard, and asks again in the background once a minute.
		Once it is merged, so is the task: see fl-landing(7).

		--resolve pushes nothing and does not wait. The agent gets the comments, the failures in the logs of GitHub
		Actions, and the paths of the whole logs. Read its work, and run fl pr again.`)
	var options pr.Options
	var ids []string
	c.FlagSet.BoolVar(&options.Draft, "draft", false, "open it as a draft")
	c.FlagSet.BoolVar(&options.NoVerify, "no-verify", false, "skip the pre-commit, commit-msg and pre-push hooks")
	resolve := c.FlagSet.Bool("resolve", false, "hand failed checks and unresolved review comments to the agent")
	c.FlagSet.StringVar(&options.Title, "title", "", "use `TITLE` for it, and for the commit of what is uncommitted")
	c.FlagSet.Func("body", "use `TEXT` for its body", func(body string) error {
		options.Body = &body
		return nil
	})
	c.messageForFlag(&options.Messages)
	c.editMessageFlag()
	c.setting(a, config.Describe)
	dryRun := c.FlagSet.Bool("dry-run", false, "print its title and body, and push nothing")
	asJSON := c.jsonFlag()
	c.expectFlag(&ids)
	c.includeFlag(&options.Include)
	c.needs = needs{takes: manyTasks, runsPrograms: true}
	return c.runs(func(ctx context.Context, args []string) error {
		hasPushFlags := options.Draft || options.NoVerify || len(options.Include) > 0 || len(ids) > 0
		hasTextFlags := options.Title != "" || options.Body != nil || *dryRun || c.given("describe")
		if *asJSON && !*dryRun {
			return c.misuse("--json goes with --dry-run")
		}
		hasOtherFlags := hasPushFlags || hasTextFlags
		if *resolve && hasOtherFlags {
			return c.misuse("--resolve pushes nothing, so it takes no flags for a push")
		}
		tasks, err := a.tasks(ctx, c, args)
		if err != nil {
			return err
		}
		if *resolve {
			return each(ctx, tasks, func(t *fleet.Task) error { return a.resolvePR(ctx, t) })
		}
		options.Expected, options.Alone = land.Expect(ctx, a.Fleet, nil, ids), len(tasks) == 1
		if *dryRun {
			return a.proposePRs(ctx, tasks, options, *asJSON)
		}
		return each(ctx, fleet.ParentsFirst(tasks), func(t *fleet.Task) error {
			defer a.busy("pushing %s", t.Ref)()
			url, err := pr.Open(ctx, a.Fleet, t, options)
			if err != nil {
				return err
			}
			return a.print(url)
		})
	})
}

func (a *app) proposePRs(ctx context.Context, tasks []*fleet.Task, options pr.Options, asJSON bool) error {
	type proposedPR struct {
		proposal
		pr.Text
		Name string `json:"name"`
	}
	all := []proposedPR{}
	failure := each(ctx, tasks, func(t *fleet.Task) error {
		proposed, err := pr.Propose(ctx, a.Fleet, t, options)
		if err != nil {
			return err
		}
		all = append(all, proposedPR{proposal: proposal{ID: t.ID, Message: proposed.Message()}, Text: proposed, Name: t.Ref})
		if asJSON {
			return nil
		}
		return a.print(text.Printable(proposed.Message()))
	})
	if asJSON {
		return errors.Join(failure, a.printJSON(all))
	}
	return failure
}

func (a *app) resolvePR(ctx context.Context, t *fleet.Task) error {
	defer a.busy("reading the pull request of %s", t.Ref)()
	feedback, err := pr.Resolve(ctx, a.Fleet, t, a.terminal())
	if err != nil {
		return err
	}
	if feedback == (pr.Feedback{}) {
		a.Note("pull request %d has no failed check and no unresolved comment", t.PR.Number)
		return nil
	}
	a.Note("told the agent of %s (failed checks: %d, comments: %d); when it is done: fl pr %[1]s",
		t.Ref, feedback.FailedChecks, feedback.Comments)
	return nil
}
