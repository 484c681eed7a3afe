// Package session is the fleet as seen through a multiplexer: which tabs are open, which is selected, and what the keys do.
//
// A tab's program registers itself in a file, so knowing what is open, and closing it, asks nothing of the multiplexer.
// That program also catches fl's keys, so they work alike in tmux and Zellij and flash no pane.
package session

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fl/lib/config"
	"fl/lib/env"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/mux"
	"fl/lib/proc"
	"fl/lib/state"
)

// Session is the multiplexer that fl runs in, or the lack of one.
type Session struct {
	*fleet.Fleet
	Mux mux.Mux // nil outside any
	dir string
}

// Choice returns the mux setting.
func Choice(ctx context.Context, f *fleet.Fleet) (string, error) {
	place, _ := f.Place() // outside a repository there are the other sources
	c, err := f.Config(ctx, place.Repo)
	choice, known := strings.ToLower(c.Get(config.Mux)), []string{"auto", "none", "tmux", "zellij"}
	if err == nil && !slices.Contains(known, choice) {
		err = fault.New(fault.Usage, "setting mux is %q", choice).Hint("set it to auto, none, tmux or zellij").Suggest(choice, known)
	}
	return choice, err
}

// Open returns the session that fl runs in, unless the mux setting rules it out.
func Open(ctx context.Context, f *fleet.Fleet) (*Session, error) {
	if mux.Current("auto") == nil && f.Overrides[config.Mux.Name] == "" {
		return Inside(f), nil
	}
	choice, err := Choice(ctx, f)
	m := mux.Current(choice)
	if asked := f.Overrides[config.Mux.Name]; err == nil && m == nil && (asked == "tmux" || asked == "zellij") {
		err = fault.New(fault.Usage, "fl is not running inside %s", asked).Hint("start a session: fl up --mux %s", asked)
	}
	return in(f, m), err
}

// Inside returns the session that fl runs in.
func Inside(f *fleet.Fleet) *Session { return in(f, mux.Current("auto")) }

func in(f *fleet.Fleet, m mux.Mux) *Session {
	name := "none"
	if m != nil {
		name = fmt.Sprintf("%.6x", sha256.Sum256([]byte(m.ID())))
	}
	return &Session{f, m, filepath.Join(f.Store.Dir, "sessions", name)}
}

// Folder returns the folder that changes when a tab opens or closes, or the view changes.
func (s *Session) Folder() string { return s.dir }

// Tab is an open tab. Its key is its task's id or, for a plain terminal, one of its own.
type Tab struct {
	Key      string    `json:"key"`
	Handle   string    `json:"handle"`
	Terminal bool      `json:"terminal"`
	Dir      string    `json:"dir"`
	Opened   time.Time `json:"opened"`
	Process  proc.ID   `json:"process"` // zero until its program has started

	Ambiguous bool `json:"ambiguous,omitempty"` // the user has given another tab the same name
}

func (s *Session) read(name string, v any) bool {
	return fsutil.ReadJSON(filepath.Join(s.dir, name), v)
}

func (s *Session) write(name string, v any) error { return s.Store.Post(filepath.Join(s.dir, name), v) }

// lock keeps a tab from being opened twice. Keys share a few locks, so that none need be deleted.
func (s *Session) lock(ctx context.Context, key string) (unlock func(), err error) {
	return state.Lock(ctx, filepath.Join(s.dir, key[len(key)-1:]+".lock"), 10*time.Second)
}

// StartTime is how long a tab's program may take to start.
const StartTime = 10 * time.Second

// Tab returns the open tab with that key.
func (s *Session) Tab(key string) (tab Tab, open bool) {
	open = s.read(key+".tab", &tab) && (tab.Process.Alive() || tab.Process.PID == 0 && time.Since(tab.Opened) < StartTime)
	return tab, open
}

func (s *Session) tabs() (tabs []Tab) {
	names, _ := fsutil.List(s.dir)
	for _, name := range names {
		if key, isTab := strings.CutSuffix(name, ".tab"); isTab {
			if tab, open := s.Tab(key); open {
				tabs = append(tabs, tab)
			}
		}
	}
	return tabs
}

// View is what a session's sidebars share.
type View struct {
	Current   string `json:"current"`            // the key of the tab that was last gone to
	Previous  string `json:"previous,omitempty"` // the key that was current before. It tells apart tabs with one handle
	Selected  string `json:"selected"`           // that of a dormant row, if one is selected
	Last      string `json:"last"`               // the handle of the tab before; with no multiplexer, its key
	Trouble   string `json:"trouble"`            // why the last key failed
	WarnedOf  string `json:"warned_of"`          // the jobs that Trouble warns of, by pid
	Collapsed bool   `json:"collapsed"`
}

// IsNarrow reports whether the sidebars are to be narrow. Collapsed ones widen while they have trouble to show.
func (v View) IsNarrow() bool { return v.Collapsed && v.Trouble == "" }

// viewFile is below the folder that the sidebars watch.
const viewFile = "shared/view"

// View returns the view.
func (s *Session) View() (v View) {
	s.read(viewFile, &v)
	return v
}

// change wakes the sidebars only if one could look different. Mostly they do not care which tab is showing.
func (s *Session) change(edit func(*View)) error {
	unlock, err := state.Lock(context.Background(), filepath.Join(s.dir, "view.lock"), time.Second)
	if err != nil {
		return err
	}
	defer unlock()
	was := s.View()
	now := was
	now.Trouble, now.WarnedOf = "", ""
	edit(&now)
	if now == was {
		return nil
	}
	moved := now.Current != was.Current
	if moved {
		now.Previous = was.Current
	}
	if err := s.write(viewFile, now); err != nil {
		return err
	}
	awaited := moved && os.Remove(s.awaitFile(now.Current)) == nil
	was.Current, was.Previous, was.Last = now.Current, now.Previous, now.Last
	if now == was && !awaited {
		return nil
	}
	return s.write("changed", nil)
}

func (s *Session) awaitFile(key string) string {
	return filepath.Join(s.dir, filepath.Dir(viewFile), key+".awaited")
}

// AwaitUser has the sidebars woken when the user next comes to a tab, and reports whether the user is there already.
func (s *Session) AwaitUser(key string) (there bool) {
	_ = os.WriteFile(s.awaitFile(key), nil, 0o600) // or else the next change of any kind wakes them
	return s.View().Current == key
}

// Row is a line of the sidebar.
type Row struct {
	Key     string
	Task    *fleet.Task // nil for a plain terminal
	Dir     string
	Running bool
	since   time.Time
}

// RowOf returns a task's row. An agent that was started by hand in a terminal tab takes that tab's place.
func (s *Session) RowOf(t *fleet.Task) Row {
	row := Row{t.ID, t, t.Path, t.Status.Process.PID != 0 || t.Status.State == state.Starting, t.Created}
	if t.Status.Tab != "" && row.Running {
		if tab, open := s.Tab(t.Status.Tab); open {
			row.Key, row.since = tab.Key, tab.Opened
		}
	}
	return row
}

// Elsewhere reports whether the row is of an agent that runs in a terminal which fl cannot go to.
func (r Row) Elsewhere() bool {
	return r.Running && r.Task != nil && r.Task.Status.ByHand && r.Key == r.Task.ID
}

// Rows puts running agents and terminals above dormant agents, each in the order in which they were made.
func (s *Session) Rows(tasks []*fleet.Task) (rows []Row) {
	for _, t := range tasks {
		if t.Agent != "" && !t.Archived && !t.Removed {
			rows = append(rows, s.RowOf(t))
		}
	}
	for _, tab := range s.tabs() {
		if tab.Terminal && !slices.ContainsFunc(rows, func(r Row) bool { return r.Key == tab.Key }) {
			rows = append(rows, Row{tab.Key, nil, tab.Dir, true, tab.Opened})
		}
	}
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Or(compareBool(b.Running, a.Running), a.since.Compare(b.since)) })
	return rows
}

// compareBool orders false before true.
func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// ReadRows returns the rows as they are now.
func (s *Session) ReadRows(ctx context.Context) ([]Row, error) {
	tasks, err := s.Recorded(ctx)
	return s.Rows(tasks), err
}

// program returns the command line of one of fl's, which finds this state folder whatever the multiplexer's environment.
func (s *Session) program(args ...string) []string {
	return append([]string{"env", "XDG_STATE_HOME=" + filepath.Dir(s.Store.Dir), env.Self()}, args...)
}
