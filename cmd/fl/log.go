package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"fl/lib/fault"
	"fl/lib/fleet"
)

func (a *app) log() *command {
	c := newCommand("log", "[NAME]", "list the commits that a merge would bring", `
		Newest first. Uncommitted and untracked files, which a merge brings too, are named on stderr. A pipe gets
		commit, time, author and subject, parted by tabs.`)
	asJSON := c.jsonFlag()
	c.needs = needs{takes: oneTask}
	return c.runs(func(ctx context.Context, args []string) error {
		return a.withTask(ctx, c, args, func(t *fleet.Task) error {
			s, err := t.Snapshot(ctx)
			if err != nil {
				return err
			}
			commits, err := s.Commits(ctx)
			if err != nil {
				return err
			}
			if files := s.Uncommitted(); len(files) > 0 {
				a.note("not yet committed: %s", fault.List(files))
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
