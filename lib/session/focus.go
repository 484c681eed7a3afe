package session

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/mux"
	"fl/lib/notify"
	"fl/lib/proc"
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

func (s *Session) describe(row Row, sidebar bool) mux.Tab {
	tab := mux.Tab{Name: "terminal", Dir: row.Dir}
	if row.Task != nil {
		tab.Name = row.Task.Name
	}
	if tab.Program = s.program(TabCommand, row.Key, tab.Name, row.Dir); sidebar {
		tab.Sidebar = s.program("watch", "--sidebar", "--tab", row.Key)
	}
	return tab
}

// Show opens a tab for a row, unless it has one, and with focus goes to it.
func (s *Session) Show(ctx context.Context, row Row, focus bool) error {
	unlock, err := s.lock(ctx, row.Key)
	if err != nil {
		return err
	}
	defer unlock()
	tab, open := s.Tab(row.Key)
	if open && focus {
		// A tab that the user has renamed cannot be found by its handle. An agent's can be opened afresh.
		if err = s.goTo(ctx, tab.Handle, tab.Key); errors.Is(err, mux.ErrNoTab) && !tab.Terminal {
			tab.Process.Terminate()
			open = !proc.Await(ctx, time.Second, func() bool { return !tab.Process.Alive() })
		}
	}
	if !open {
		tab = Tab{Key: row.Key, Terminal: row.Task == nil, Dir: row.Dir, Opened: time.Now()}
		if tab.Handle, err = s.open(ctx, row); err == nil {
			err = s.write(tab.Key+".tab", tab)
		}
		if err == nil && focus {
			err = s.goTo(ctx, tab.Handle, tab.Key)
		}
	}
	if err != nil || !focus || row.Task == nil {
		return err
	}
	return row.Task.Holder.Look(ctx)
}

// open takes turns with others that open a tab, or each would put the focus back on the other's. A hung one is not waited out.
func (s *Session) open(ctx context.Context, row Row) (handle string, err error) {
	if unlock, err := state.Lock(ctx, filepath.Join(s.dir, "opening.lock"), time.Second); err == nil {
		defer unlock()
	}
	return s.Mux.Open(ctx, s.describe(row, s.Mux.IsOwn()))
}

// arrive notes that the user has come to a tab, perhaps by the multiplexer's own keys.
func (s *Session) arrive(key string) {
	if from := s.View().Current; from != key {
		left, open := s.Tab(from)
		_ = s.change(func(v *View) { // only going back is the worse for a failure
			if v.Current, v.Selected = key, ""; open {
				v.Last = left.Handle
			}
		})
	}
}

// goTo shows a tab. Its key is looked up if it is not given.
func (s *Session) goTo(ctx context.Context, handle, key string) error {
	left, err := s.Mux.Focus(ctx, handle)
	if err != nil {
		return err
	}
	return s.change(func(v *View) {
		if v.Selected = ""; left != handle {
			v.Last = left
		}
		if v.Current = key; key != "" {
			return
		}
		for _, tab := range s.tabs() {
			if tab.Handle == handle {
				v.Current = tab.Key
			}
		}
	})
}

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
	last := s.View().Last
	switch {
	case last == "":
		return nil, fault.New(fault.Failed, "there is nowhere to go back to").Hint("name a task")
	case s.Mux == nil:
		return s.ByID(ctx, last)
	}
	return nil, s.goTo(ctx, last, "")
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
