package main

import (
	"context"
	"slices"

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
	return c.runs(func(ctx context.Context, args []string) error {
		s, err := session.Open(ctx, a.Fleet)
		if err != nil {
			return err
		}
		var t *fleet.Task
		switch ways := len(slices.DeleteFunc([]bool{*next, *last, *number > 0, len(args) > 0}, func(given bool) bool { return !given })); {
		case ways > 1:
			return c.misuse("give one of a name, --next, --last and --row")
		case *last:
			t, err = s.Back(ctx)
		case *next || *number > 0:
			rows, err := s.ReadRows(ctx)
			switch n := int(*number); {
			case err != nil:
				return err
			case n > len(rows):
				return fault.New(fault.Failed, "there is no row %d", n).Hint("see: fl watch --sidebar")
			case n > 0 && rows[n-1].Task == nil:
				return s.Show(ctx, rows[n-1], true)
			case n > 0:
				t = rows[n-1].Task
			default:
				if t = session.Next(rows); t == nil {
					a.note("nobody needs you")
				}
			}
		default:
			return a.withTask(ctx, c, args, func(t *fleet.Task) error { return a.goTo(ctx, s, t) })
		}
		if t == nil || err != nil {
			return err
		}
		return a.goTo(ctx, s, t)
	})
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
