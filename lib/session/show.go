package session

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"fl/lib/mux"
	"fl/lib/proc"
	"fl/lib/state"
)

// sidebarFlag tells a sidebar the key of its tab.
const sidebarFlag = "--tab"

func (s *Session) describe(row Row, sidebar bool) mux.Tab {
	tab := mux.Tab{Name: "terminal", Dir: row.Dir}
	if row.Task != nil {
		tab.Name = row.Task.Name
	}
	tab.Program = s.program(TabCommand, row.Key, tab.Name, row.Dir)
	if sidebar {
		tab.Sidebar = s.program("watch", "--sidebar", sidebarFlag, row.Key)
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
		err = s.goTo(ctx, tab)
	}
	if errors.Is(err, mux.ErrNoTab) && !tab.Terminal { // an agent's tab that cannot be found can be opened afresh
		tab.Process.Terminate()
		open = !proc.Await(ctx, time.Second, func() bool { return !tab.Process.Alive() })
	}
	if !open {
		err = s.open(ctx, row, focus)
	}
	if err != nil || !focus || row.Task == nil {
		return err
	}
	if now := row.Task.Status.State; now == state.Idle || now == state.Working { // it has nothing unread
		return nil
	}
	return row.Task.Holder.Look(ctx)
}

// open takes turns with others that open a tab, or each would put the focus back on the other's. A hung one is not waited out.
func (s *Session) open(ctx context.Context, row Row, focus bool) error {
	if unlock, err := state.Lock(ctx, filepath.Join(s.dir, "opening.lock"), time.Second); err == nil {
		defer unlock()
	}
	move, err := s.Mux.Open(ctx, s.describe(row, s.Mux.IsOwn()), focus)
	if move.To == "" {
		return err
	}
	tab := Tab{Key: row.Key, Handle: move.To, Terminal: row.Task == nil, Dir: row.Dir, Opened: time.Now()}
	err = errors.Join(err, s.write(tab.Key+".tab", tab))
	if err != nil || !focus {
		return err
	}
	return s.noteMove(move, tab.Key)
}

// goTo shows a tab, whose lock the caller has. One that is not fl's has no key.
func (s *Session) goTo(ctx context.Context, tab Tab) error {
	if s.jump(ctx, tab) {
		return nil
	}
	target := mux.Target{Handle: tab.Handle}
	if tab.Key != "" {
		target.Marks = [][]string{{TabCommand, tab.Key}, {sidebarFlag, tab.Key}}
	}
	move, err := s.Mux.Focus(ctx, target)
	if err != nil {
		return err
	}
	renamed := move.To != tab.Handle || move.Ambiguous != tab.Ambiguous
	if now, open := s.Tab(tab.Key); renamed && open {
		now.Handle, now.Ambiguous = move.To, move.Ambiguous
		if err := s.write(now.Key+".tab", now); err != nil {
			return err
		}
	}
	return s.noteMove(move, tab.Key)
}

// jump goes to a tab without asking the multiplexer where that is, and reports whether the tab's own program saw the user arrive.
// That also tells which tab was left, but only in fl's own session, where every tab has such a program.
func (s *Session) jump(ctx context.Context, tab Tab) bool {
	jumper, able := s.Mux.(mux.Jumper)
	listening := tab.Process.PID != 0
	if !able || !s.Mux.IsOwn() || !listening || tab.Ambiguous {
		return false
	}
	arrived := func() bool { return s.View().Current == tab.Key }
	return !arrived() && jumper.Jump(ctx, tab.Handle, arrived)
}

// noteMove records that fl has gone to the tab with that key.
func (s *Session) noteMove(move mux.Move, key string) error {
	return s.change(func(v *View) {
		v.Current, v.Selected = key, ""
		if move.From != "" {
			v.Last = move.From
		}
	})
}

// arrive notes that the user has come to a tab, perhaps by the multiplexer's own keys.
func (s *Session) arrive(key string) {
	from := s.View().Current
	if from == key {
		return
	}
	left, open := s.Tab(from)
	_ = s.change(func(v *View) { // going back is the worse for a failure, and a jump is slower
		if v.Current == key { // whoever went there has said so meanwhile, and knew better from where
			return
		}
		v.Current, v.Selected = key, ""
		if open {
			v.Last = left.Handle
		}
	})
}
