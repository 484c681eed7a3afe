package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/mux"
	"fl/lib/session"
	"fl/lib/ui/dashboard"
)

func (a *app) up() *command {
	c := newCommand("up", "", "start or rejoin a session with the sidebar", `
		The session is named fl, in Zellij if that is installed and else in a tmux server of its own; with neither, this
		opens the dashboard. Your own config is read and not edited. A new session opens on the agent that was last at
		work, and lists the rest as dormant; fl resume --all restarts those that were running.

		The sidebar lists every repository's agents, running ones first. A row has the state; ⋔ for a worktree, ⎇ for
		a checkout on a branch or $ for a terminal; the context in use; the task's name; its [label]; the repository; and
		the title. The last three get a second line while all rows fit. The context turns from green to cyan at half of
		the smart-zone-tokens setting, yellow at three quarters and red at all of it.
		A collapsed sidebar shows the tenths of the context that are left, and widens while it has a warning to show.
		A click selects a row.

		Closing the last tab ends the session and its floating shells. Where Alt+w would end a shell's jobs, it names
		them and takes a second press. Going to another tab takes the warning back.

		In Zellij, Ctrl+g, t, o, b and q go to the agent. Rejoin with fl up: a plain zellij attach loses the keys.
		A pane that you split off in Zellij has none of fl's keys, and keeps that tab's sidebar from collapsing. In
		either multiplexer a split keeps its tab open after the agent has gone.`)
	c.setting(a, config.Mux)
	c.needs = needs{runsPrograms: true}
	return c.runs(func(ctx context.Context, _ []string) error {
		if m := mux.Current("auto"); m != nil && m.IsOwn() {
			a.note("this is fl's session")
			return nil
		}
		if !a.interactive() || !a.out.Terminal {
			return fault.New(fault.Usage, "a session needs a terminal").Hint("run fl up in one")
		}
		a.prepareView()
		argv, err := session.Up(ctx, a.Fleet)
		if errors.Is(err, session.ErrNoMux) {
			return dashboard.Run(ctx, a.Fleet, true)
		} else if err != nil {
			return err
		}
		path, err := exec.LookPath(argv[0])
		if err != nil {
			return err
		}
		return syscall.Exec(path, argv, os.Environ())
	})
}

// The programs that a session runs in its panes.

func (a *app) inSession(name string, run func(ctx context.Context, s *session.Session, args []string) error) *command {
	return newInternal(name, servesFl, anyWords).runs(func(ctx context.Context, args []string) error {
		s := session.Inside(a.Fleet)
		if s.Mux == nil {
			return errors.New("this runs only in a multiplexer")
		}
		err := run(ctx, s, args)
		if err != nil && fault.CodeOf(err) != fault.Cancelled { // the pane closes with its program, and would take the reason with it
			a.complain(err)
			_, _ = a.ask(ctx, "Press Enter to close")
		}
		return nil
	})
}

func (a *app) tab() *command {
	return a.inSession(session.TabCommand, func(ctx context.Context, s *session.Session, args []string) error {
		if len(args) < 3 {
			return s.RunNewPane(ctx)
		}
		return s.RunTab(ctx, args[0], args[1], args[2])
	})
}

func (a *app) float() *command {
	return a.inSession(session.FloatCommand, func(ctx context.Context, s *session.Session, _ []string) error { return s.RunFloat(ctx, a.Dir) })
}

func (a *app) add() *command {
	return a.inSession(session.AddCommand, func(ctx context.Context, s *session.Session, _ []string) error {
		t, err := dashboard.Add(ctx, a.Fleet)
		if err != nil {
			return err
		}
		return s.Wake(ctx, t)
	})
}
