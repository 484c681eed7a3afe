// Package mux talks to terminal multiplexers. They only view: a tab runs a program of fl's, and closes when that ends.
// Every call has a time limit, so a dead or hung one never blocks a command.
package mux

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"fl/lib/diag"
)

// Own is the name of the session that fl up starts.
const Own = "fl"

// The widths of the sidebar.
const (
	Wide   = 30
	Narrow = 4
)

// ErrNoTab means that a handle stands for no tab.
var ErrNoTab = errors.New("that tab has been closed or renamed")

// Tab is one that is to be opened.
type Tab struct {
	Name, Dir        string
	Program, Sidebar []string // Sidebar may be nil
}

// Target is an open tab that is to be shown.
type Target struct {
	Handle string
	// Marks are runs of arguments that only this tab's programs have. Where a handle is a name, they outlast a renaming.
	Marks [][]string
}

// Move is a change of tab, by handles.
type Move struct {
	From, To  string // From is "" if To was showing already
	Ambiguous bool   // the handle To alone would lead to another tab
}

// Mux is a running multiplexer. A handle stands for one of its tabs.
type Mux interface {
	// ID names the instance, and IsOwn says whether fl up started it.
	ID() string
	IsOwn() bool
	// Open opens a tab, and with focus goes to it. If there is such a tab afterwards, To is set even with an error.
	Open(ctx context.Context, tab Tab, focus bool) (Move, error)
	// Focus goes to a tab.
	Focus(ctx context.Context, to Target) (Move, error)
	// Float runs a program over the current tab, at most of its size.
	Float(ctx context.Context, dir string, program []string) error
	// FitSidebar sets the width of the sidebar that calls it. FitsHidden says whether it can while another tab has the focus.
	FitSidebar(ctx context.Context, width int) error
	FitsHidden() bool
	// LeaveSidebar moves the focus from the sidebar that calls it to the rest of its tab.
	LeaveSidebar(ctx context.Context) error
	// Self returns the handle of the tab that this process was started in as its program, which is named name.
	Self(name string) string
	// Examine returns what stands in the way of tabs, if anything, and its fix.
	Examine(ctx context.Context) (problem, fix string)
	// Alone reports whether this process's pane is its tab's only one.
	Alone(ctx context.Context) bool
}

// Jumper is a multiplexer that is quicker to go to a tab than to say which tabs it has.
type Jumper interface {
	// Jump asks for a tab, and reports whether arrived came true soon after. If not, only Focus can tell why.
	Jump(ctx context.Context, handle string, arrived func() bool) bool
}

// Variables are those by which a program knows that it is in a multiplexer.
var Variables = []string{"TMUX", "TMUX_PANE", "ZELLIJ", "ZELLIJ_SESSION_NAME", "ZELLIJ_PANE_ID"}

// Current returns the multiplexer that fl runs in, or nil. Choice is auto, none, tmux or zellij.
func Current(choice string) Mux {
	socket, _, _ := strings.Cut(os.Getenv("TMUX"), ",")
	session := os.Getenv("ZELLIJ_SESSION_NAME")
	switch {
	case choice == "none":
	case socket != "" && choice != "zellij":
		return tmux{socket}
	case session != "" && choice != "tmux":
		return zellij{session}
	}
	return nil
}

const patience = 1500 * time.Millisecond

func run(ctx context.Context, program string, args ...string) (string, error) {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := exec.CommandContext(limited, program, args...)
	cmd.WaitDelay = 50 * time.Millisecond // a hung server may hold the pipes
	began := time.Now()
	out, err := cmd.Output()
	diag.Tracef("%s %s (%v)", program, verb(args), time.Since(began).Round(100*time.Microsecond))
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && limited.Err() != nil {
		err = fmt.Errorf("%s does not answer", program)
	} else if ok {
		err = fmt.Errorf("%s: %s", program, strings.TrimSpace(string(exit.Stderr)))
	}
	return strings.TrimSpace(string(out)), err
}

// verb returns the start of a multiplexer's arguments, which says what is asked and holds none of the user's text.
func verb(args []string) string {
	const most = 4
	return strings.Join(args[:min(len(args), most)], " ")
}

// Version returns what a multiplexer says of itself.
func Version(ctx context.Context, program string) (string, error) { return run(ctx, program, "-V") }

// InView reports whether this process's terminal is known to be showing. Outside a multiplexer it is.
func InView(ctx context.Context) bool {
	m := Current("auto")
	t, isTmux := m.(tmux)
	return m == nil || isTmux && t.tell(ctx, "#{&&:#{window_active},#{session_attached}}") == "1"
}
