package main

import (
	"cmp"
	"context"
	"errors"

	"fl/lib/fault"
	"fl/lib/land"
	"fl/lib/ui"
)

func (a *app) merge() *command {
	c := newCommand("merge", "[NAME...]", "land a task's work on its target", `
		Squashes the task's commits, edits and untracked files into one commit on its target, and removes the task.
		The commit is signed as yours would be, and goes through the target's commit hooks. Your own unrelated edits
		and staging are kept. fl undo reverses it all.

		It refuses, with exit code 5, an agent that is starting, working or waiting, and a merge that would
		overwrite your uncommitted files. A conflict changes nothing, names the files and exits 3.

		A task with no changes is left alone. A worktree that fl did not make is merged, but never removed.`,
		`fl merge fix-login`,
		`fl ls -q --stage ready | fl merge -`)
	var options land.Options
	c.FlagSet.BoolVar(&options.Keep, "keep", false, "keep the task; its next merge brings only what is new")
	c.FlagSet.BoolVar(&options.Stop, "stop", false, "stop a busy agent first")
	c.FlagSet.BoolVar(&options.NoVerify, "no-verify", false, "skip the pre-commit and commit-msg hooks")
	c.FlagSet.StringVar(&options.Message, "m", "", "use `MESSAGE` for the commit")
	c.FlagSet.StringVar(&options.Target, "target", "", "make `BRANCH` the task's target first")
	asJSON := c.jsonFlag()
	return c.runs(func(ctx context.Context, args []string) error {
		tasks, err := a.deliberate(ctx, c, args)
		if err != nil {
			return err
		}
		defer a.busy("merging")()
		results, failure := []land.Result{}, error(nil)
		land.Queue(ctx, a.Fleet, tasks, options, func(r land.Result) {
			results = append(results, r)
			a.tellMerge(r, *asJSON)
			if failure == nil && r.Err != nil {
				failure = reported{r.Err}
			}
		})
		if failure = cmp.Or(failure, ctx.Err()); *asJSON {
			return errors.Join(failure, a.printJSON(results))
		}
		return failure
	})
}

func (a *app) tellMerge(r land.Result, asJSON bool) {
	switch {
	case r.Err != nil:
		a.complain(r.Err)
	case r.Outcome == land.Empty && r.Removed:
		a.note("%s had already landed in %s; removed it", r.Name, r.Target)
	case r.Outcome == land.Empty:
		a.note("%s has nothing to merge", r.Name)
	default:
		if len(r.Uncommitted) > 0 {
			a.note("with what %s had not committed: %s", r.Name, fault.List(r.Uncommitted))
		}
		if len(r.Again) > 0 {
			a.note("changed or deleted since its last merge: %s", fault.List(r.Again))
		}
		a.note("merged %s into %s as %.7s (%s); to take it back: fl undo", r.Name, r.Target, *r.Commit, ui.Plural(len(r.Files), "file"))
		if !asJSON && !a.out.Terminal {
			_ = a.print(r.Name + "\t" + *r.Commit) // a closed pipe must not stop the queue
		}
	}
}
