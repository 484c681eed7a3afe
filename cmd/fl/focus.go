package main

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/session"
)

func (a *app) focus() *command {
	c := newCommand("focus", "[NAME]", "go to an agent, resuming it if need be", `
		In tmux or Zellij it goes to the agent's tab, and opens one if there is none. Closing that tab only detaches.
		Elsewhere it attaches in this terminal, as fl attach does.`,
		`fl focus --next`)
	next := c.FlagSet.Bool("next", false, "go to whoever has waited longest or, with none, is failed or done")
	last := c.FlagSet.Bool("last", false, "go back to where you were before")
	number := c.FlagSet.Uint("row", 0, "go to row `N` of the sidebar")
	c.setting(a, config.Mux)
	c.needs = needs{takes: oneTask, runsPrograms: true}
	return c.runs(func(ctx context.Context, args []string) error {
		if len(slices.DeleteFunc([]bool{*next, *last, *number > 0, len(args) > 0}, func(given bool) bool { return !given })) > 1 {
			return c.misuse("give one of a name, --next, --last and --row")
		}
		var s *session.Session
		var opening errgroup.Group // git is asked for the mux setting while the name is looked up
		opening.Go(func() (err error) {
			s, err = session.Open(ctx, a.Fleet)
			return err
		})
		if !*last && !*next && *number == 0 {
			return a.withTask(ctx, c, args, func(t *fleet.Task) error {
				if err := opening.Wait(); err != nil {
					return err
				}
				return a.goTo(ctx, s, t)
			})
		}
		if err := opening.Wait(); err != nil {
			return err
		}
		var t *fleet.Task
		var err error
		if *last {
			t, err = s.Back(ctx)
		} else {
			t, err = a.inSidebar(ctx, s, int(*number))
		}
		if t == nil || err != nil {
			return err
		}
		return a.goTo(ctx, s, t)
	})
}

// inSidebar returns the task in a row or, for row 0, whoever needs the user. It goes to a plain terminal itself.
func (a *app) inSidebar(ctx context.Context, s *session.Session, n int) (*fleet.Task, error) {
	rows, err := s.ReadRows(ctx)
	switch {
	case err != nil:
		return nil, err
	case n > len(rows):
		return nil, fault.New(fault.Failed, "there is no row %d", n).Hint("see: fl watch --sidebar")
	case n > 0 && rows[n-1].Task == nil:
		return nil, s.Show(ctx, rows[n-1], true)
	case n > 0:
		return rows[n-1].Task, nil
	}
	t := session.Next(rows)
	if t == nil {
		a.note("nobody needs you")
	}
	return t, nil
}

func (a *app) goTo(ctx context.Context, s *session.Session, t *fleet.Task) error {
	if s.Mux == nil {
		if err := a.needTerminal(t); err != nil {
			return err
		}
	}
	if s.RowOf(t).Key == t.ID {
		if _, err := a.wake(ctx, t); err != nil {
			return err
		}
	}
	if s.Mux != nil {
		if err := s.Show(ctx, s.RowOf(t), true); err != nil {
			return fault.New(fault.Failed, "%w", err).Hint("fl attach %s", t.Ref)
		}
		return nil
	}
	if err := s.Visit(t); err != nil {
		return err
	}
	return a.view(ctx, t)
}
