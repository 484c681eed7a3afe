// Package dashboard is fl watch, and the picker.
//
// fzf draws the screen and edits the input line, and nothing more. The cursor, the marks, the filter and the
// preview's scroll position are all kept here, by task id. So a list that is reloaded under the user's
// fingers can neither drop a key, as fzf's own tracking does, nor turn one on another task.
//
// fzf reaches this process by running fl again, as Client; this process reaches fzf through its socket.
// fzf's terminal is a relay, through which this process sees the keys first.
package dashboard

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/hold"
	"fl/lib/pr"
	"fl/lib/remote"
	"fl/lib/ui"
)

// dashboard is one running fl watch. All of it is guarded by mu.
type dashboard struct {
	ctx      context.Context
	fleet    *fleet.Fleet
	all      bool
	dir      string // holds the two sockets
	style    ui.Style
	changed  chan struct{}
	typed    chan struct{} // the input line has changed
	pressed  chan struct{} // the user has typed or pasted
	recount  chan struct{}
	keyboard *keyboard

	mu sync.Mutex
	remote.Update
	model
	preview
	decision
	listing  listing
	relay    *relay
	proposal *proposal // of the last merge that was asked about
	jobs     []*job
	undoneIn *fleet.Row // the last that was merged or removed from here, which may be on another machine
	columns  int
	served   []string // the ids of the rows that fzf was last given
	away     *absence
	failure  error
}

const fzfSocket, ownSocket = "fzf.sock", "fl.sock"

// Run shows the dashboard until the user leaves it.
func Run(ctx context.Context, f *fleet.Fleet, all bool) error {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx)) // fzf handles signals: Ctrl-C in an editor is not for it
	defer cancel()
	dir, err := os.MkdirTemp("/tmp", "fl") // TMPDIR may be too long for a socket address
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	listener, err := net.Listen("unix", filepath.Join(dir, ownSocket))
	if err != nil {
		return err
	}
	defer listener.Close()
	place, err := f.Place()
	if err != nil {
		return err
	}
	d := &dashboard{
		ctx: ctx, fleet: f, all: all || place.Repo == nil, dir: dir, style: ui.Style{Terminal: true, Colour: ui.ColourWanted()},
		changed: make(chan struct{}, 1), typed: make(chan struct{}, 1), recount: make(chan struct{}, 1),
		pressed: make(chan struct{}, 1), columns: hold.TerminalSize(os.Stdout).Cols,
	}
	d.marked, d.answered, d.view = map[string]bool{}, map[string]string{}, taskView
	d.keyboard = &keyboard{pressed: func() { nudge(d.pressed) }}
	fsutil.ReadJSON(d.preferencesFile(), &d.preferences)
	first := make(chan struct{})
	go d.watch(sync.OnceFunc(func() { close(first) }))
	<-first

	var shown frame
	if d.locked(func() { shown, err = d.frame(), d.failure; d.served = shown.ids }); err != nil {
		return err
	}
	if d.relay, err = openRelay(ctx, d.keyboard); err != nil {
		return err
	}
	defer d.locked(d.relay.close)
	go d.serve(listener)
	go d.push(shown)
	_, err = runFzf(shown.rows, append(bindings(),
		"--tty-default="+d.relay.fzfs.Name(),
		"--listen="+filepath.Join(dir, fzfSocket), "--read0", "--disabled", "--no-input", "--marker=", "--header-first",
		"--header="+shown.header, "--footer="+shown.footer, "--preview=preview", "--preview-label="+shown.label, "--preview-label-pos=2")...)
	if errors.Is(err, context.Canceled) {
		err = nil
	}
	d.locked(func() { err = errors.Join(err, d.failure) })
	return err
}

// locked makes a change, and has the screen brought up to date.
func (d *dashboard) locked(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
	nudge(d.changed)
}

func nudge(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (d *dashboard) watch(started func()) {
	defer started()
	err := remote.Watch(d.ctx, d.fleet, fleet.Watching{All: d.all, Recount: d.recount}, func(update remote.Update) error {
		pr.RefreshSoon(d.fleet, slices.Collect(maps.Values(update.Local)))
		d.locked(func() { d.take(update) })
		started()
		return nil
	})
	if d.ctx.Err() == nil {
		d.locked(func() { d.failure = err })
	}
}

// push sends fzf whatever differs from what it shows.
func (d *dashboard) push(shown frame) {
	ages := time.NewTicker(30 * time.Second)
	defer ages.Stop()
	// An edit of the input line can make fzf drop a reload, or its result, and it does not tell. So one follows each pause.
	var paused <-chan time.Time
	var ready <-chan time.Time // when the footer is to offer the deciding keys
	for {
		select {
		case <-d.typed:
			paused = time.After(150 * time.Millisecond)
		case <-d.pressed:
			if d.isTyping() {
				nudge(d.typed)
			}
			continue
		case <-ready:
		case <-paused:
			shown.rows = nil
		case <-d.changed:
		case <-ages.C:
			d.mu.Lock()
			d.listing = listing{}
			d.mu.Unlock()
		case <-d.ctx.Done():
			return
		}
		d.mu.Lock()
		if wait, shown := d.untilReady(); shown && wait > 0 {
			ready = time.After(wait)
		}
		next, away, failed := d.frame(), d.away != nil, d.failure != nil
		d.mu.Unlock()
		if away {
			continue
		}
		// Text goes in fzf's "action:rest of the line" form, which nothing in it can end, so one to a request.
		var actions []string
		add := func(differs bool, action string) {
			if differs {
				actions = append(actions, action)
			}
		}
		add(failed, "abort")
		add(!slices.Equal(next.rows, shown.rows) || next.jumps != shown.jumps, "reload-sync(rows)")
		add(next.header != shown.header, "change-header:"+next.header)
		add(next.footer != shown.footer, "change-footer:"+next.footer)
		add(next.label != shown.label, "change-preview-label:"+next.label)
		add(next.page != shown.page, "refresh-preview")
		if slices.ContainsFunc(actions, func(action string) bool { return d.post(action) != nil }) {
			time.AfterFunc(10*time.Millisecond, func() { nudge(d.changed) }) // fzf is not listening yet
			continue
		}
		shown = next
		d.mu.Lock()
		if d.noteOnScreen(shown.subject) {
			nudge(d.changed)
		}
		d.mu.Unlock()
	}
}

func (d *dashboard) isTyping() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.input != nil
}

func (d *dashboard) post(action string) error {
	conn, err := net.Dial("unix", filepath.Join(d.dir, fzfSocket))
	if err != nil {
		return err
	}
	defer conn.Close()
	fmt.Fprintf(conn, "POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s", len(action), action)
	status, err := bufio.NewReader(conn).ReadString('\n')
	if strings.Contains(status, " 503 ") {
		return errors.New(status)
	}
	return err
}

func (d *dashboard) serve(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			var c call
			if json.NewDecoder(conn).Decode(&c) == nil {
				_, _ = io.WriteString(conn, d.answer(c)) // fzf ends a preview that is no longer wanted
			}
		}()
	}
}

// answer returns the output of a command that fzf ran.
func (d *dashboard) answer(c call) (output string) {
	switch c.Command {
	case "preview":
		return d.window(c)
	case awayCommand:
		return d.goAway()
	}
	d.locked(func() {
		switch d.columns = c.Columns; c.Command {
		case "rows":
			f := d.frame()
			output, d.served = strings.Join(f.rows, "\x00"), f.ids
		case backCommand:
			d.comeBack()
		default:
			actions := d.handle(c)
			output = joined("+", d.position(), actions)
		}
	})
	return output
}

// position returns the action that puts fzf's cursor where the model's is.
func (d *dashboard) position() string {
	if i := slices.Index(d.served, d.cursor()); i >= 0 {
		return fmt.Sprintf("pos(%d)", i+1)
	}
	return ""
}
