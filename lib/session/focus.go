package session

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/mux"
	"fl/lib/notify"
	"fl/lib/run"
	"fl/lib/state"
)

// The subcommands of fl that a session runs.
const (
	TabCommand   = "_tab"
	FloatCommand = "_float"
	AddCommand   = "_add"
)

// terminalKey starts the key of a plain terminal.
const terminalKey = "terminal-"

// NewTerminal returns the row of a plain terminal that is yet to be opened.
func NewTerminal(dir string) Row { return Row{Key: terminalKey + state.NewID(), Dir: dir} }

// Visit notes, where there is no multiplexer, that the user has gone to a task.
func (s *Session) Visit(t *fleet.Task) error {
	return s.change(func(v *View) {
		if v.Current != t.ID {
			v.Current, v.Last = t.ID, v.Current
		}
	})
}

// Back goes to the tab that the user was in before. With no multiplexer it returns the task instead.
func (s *Session) Back(ctx context.Context) (*fleet.Task, error) {
	view := s.View()
	last := view.Last
	switch {
	case last == "":
		return nil, fault.New(fault.Failed, "there is nowhere to go back to").Hint("name a task")
	case s.Mux == nil:
		return s.ByID(ctx, last)
	}
	tabs := slices.DeleteFunc(s.tabs(), func(tab Tab) bool { return tab.Handle != last })
	if len(tabs) == 0 { // it is one of the user's own
		return nil, s.goTo(ctx, Tab{Handle: last})
	}
	tab := tabs[max(0, slices.IndexFunc(tabs, func(tab Tab) bool { return tab.Key == view.Previous }))]
	unlock, err := s.lock(ctx, tab.Key)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return nil, s.goTo(ctx, tab)
}

// Next returns whoever has waited longest or, if nobody waits, has been failed or done for longest. It may be nil.
func Next(rows []Row) *fleet.Task {
	var needy []*fleet.Task
	for _, row := range rows {
		if t := row.Task; t != nil && !row.Elsewhere() && (t.Status.State == state.Waiting || row.Running && notify.Worthy(t.Status.State)) {
			needy = append(needy, t)
		}
	}
	if len(needy) == 0 {
		return nil
	}
	return slices.MinFunc(needy, func(a, b *fleet.Task) int {
		return cmp.Or(slices.Index(state.States, a.Status.State)-slices.Index(state.States, b.Status.State), a.Status.Since.Compare(b.Status.Since))
	})
}

// Wake resumes a task if need be, and goes to its tab.
func (s *Session) Wake(ctx context.Context, t *fleet.Task) error {
	if row := s.RowOf(t); row.Key == t.ID {
		if _, err := run.Resume(ctx, s.Fleet, t, run.Terminal{}); err != nil {
			return err
		}
	}
	return s.Show(ctx, s.RowOf(t), true)
}

// ErrNoMux means that fl up has no multiplexer to use.
var ErrNoMux = errors.New("neither Zellij nor tmux is installed")

// Up returns the command line that joins fl's own session. A new one opens on the agent that was last at work.
func Up(ctx context.Context, f *fleet.Fleet) ([]string, error) {
	choice, err := Choice(ctx, f)
	if err != nil {
		return nil, err
	}
	s := in(f, nil)
	first := func() (mux.Tab, error) {
		rows, err := s.ReadRows(ctx)
		rows = slices.DeleteFunc(rows, func(r Row) bool {
			return r.Task.CheckPresent() != nil || r.Task.Status.ByHand || !r.Running && r.Task.Command != "" // a program is not run again unasked
		})
		if err != nil || len(rows) == 0 {
			return s.describe(NewTerminal(f.Dir), true), err
		}
		recent := slices.MaxFunc(rows, func(a, b Row) int { // one that the user stopped comes last
			x, y := a.Task.Status, b.Task.Status
			return cmp.Or(compareBool(a.Running, b.Running), compareBool(x.WasRunning, y.WasRunning), x.Since.Compare(y.Since))
		})
		if _, err := run.Resume(ctx, f, recent.Task, run.Terminal{}); err != nil {
			f.Note("%v", err)
			recent = NewTerminal(f.Dir)
		}
		return s.describe(recent, true), nil
	}
	for _, program := range []string{"zellij", "tmux"} {
		if _, err := exec.LookPath(program); choice == program && err != nil {
			return nil, fault.New(fault.Failed, "%s is not on PATH", program).Hint("install it, or choose another with --mux")
		} else if err != nil || choice != "auto" && choice != program {
			continue
		}
		for _, name := range mux.Variables { // inside another multiplexer, the new one's tabs must not take it for theirs
			_ = os.Unsetenv(name)
		}
		if program == "tmux" {
			return mux.TmuxUp(ctx, first, s.program(TabCommand), altKeys())
		}
		return mux.ZellijUp(ctx, first, s.program(TabCommand), altKeys(), filepath.Join(f.Store.Dir, "sessions", "zellij.kdl"))
	}
	return nil, ErrNoMux
}
