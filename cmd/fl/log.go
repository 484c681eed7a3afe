package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/snapshot"
)

func (a *app) log() *command {
	c := newCommand("log", "[NAME]", "list the commits that a merge would bring", `
		Newest first. Uncommitted and untracked files, which a merge brings too, are named on stderr. A pipe gets
		commit, time, author and subject, separated by tabs.

		For a task that has been merged and has nothing more to bring, even a removed one, it lists the commits that landed.`)
	asJSON := c.jsonFlag()
	c.needs = needs{takes: oneTask}
	return c.runs(func(ctx context.Context, args []string) error {
		return a.withTaskEver(ctx, c, args, func(t *fleet.Task) error {
			commits, err := a.commitsOf(ctx, t)
			if err != nil {
				return err
			}
			if *asJSON {
				return a.printJSON(commits)
			}
			if len(commits) == 0 {
				return nil
			}
			return a.paged(ctx, t.Git, "log", func(w io.Writer) error {
				_, err := fmt.Fprintln(w, strings.Join(a.out.Commits(commits), "\n"))
				return err
			})
		})
	})
}

func (a *app) commitsOf(ctx context.Context, t *fleet.Task) ([]snapshot.Commit, error) {
	landed, err := a.onlyLanded(ctx, t)
	if err != nil {
		return nil, err
	}
	if landed != nil {
		return landed.Commits(ctx)
	}
	log, err := t.Log(ctx)
	if err != nil {
		return nil, err
	}
	if len(log.Uncommitted) > 0 {
		a.note("not yet committed: %s", fault.List(log.Uncommitted))
	}
	return log.Commits, nil
}
