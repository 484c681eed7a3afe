package mux

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"fl/lib/diag"
	"fl/lib/proc"
	"fl/lib/text"
)

// zellijLayout is what a Zellij session has open.
type zellijLayout struct {
	names   []string
	panes   []string // of each tab, as KDL
	showing int      // -1 if nobody is attached
}

var zellijTabLine = text.LazyRegexp(`(?m)^([ \t]*)tab name=("(?:[^"\\]|\\.)*")(.*)`)

func parseLayout(dump string) zellijLayout {
	layout := zellijLayout{showing: -1}
	for i, at := range zellijTabLine().FindAllStringSubmatchIndex(dump, -1) {
		indent, quoted, attributes := dump[at[2]:at[3]], dump[at[4]:at[5]], dump[at[6]:at[7]]
		name, _ := strconv.Unquote(strings.ReplaceAll(quoted, `\/`, "/")) // what Go cannot read is no name of fl's
		var panes string
		if strings.HasSuffix(attributes, "{") {
			panes, _, _ = strings.Cut(dump[at[1]:], "\n"+indent+"}")
		}
		layout.names = append(layout.names, name)
		layout.panes = append(layout.panes, panes)
		if strings.Contains(attributes, " focus=true") {
			layout.showing = i
		}
	}
	return layout
}

// find returns the index of a tab, or -1. What runs in a tab says more than its name, which the user can change.
func (l zellijLayout) find(to Target) int {
	for _, mark := range to.Marks {
		if i := slices.IndexFunc(l.panes, func(panes string) bool { return strings.Contains(panes, kdl(mark...)) }); i >= 0 {
			return i
		}
	}
	return slices.Index(l.names, to.Handle)
}

func (z zellij) layout(ctx context.Context) (zellijLayout, error) {
	dump, err := z.action(ctx, "dump-layout")
	return parseLayout(dump), err
}

func (z zellij) unattached() error {
	return errors.New("nobody is attached to the Zellij session " + z.session)
}

func (z zellij) Open(ctx context.Context, tab Tab, focus bool) (Move, error) {
	before, err := z.layout(ctx)
	if err != nil {
		return Move{}, err
	}
	for n, name := 2, tab.Name; slices.Contains(before.names, tab.Name); n++ {
		tab.Name = fmt.Sprintf("%s (%d)", name, n)
	}
	if err := z.newTab(ctx, tab); err != nil {
		return Move{}, err
	}
	move := Move{To: tab.Name}
	switch {
	case before.showing < 0 && focus:
		return move, z.unattached()
	case before.showing < 0:
		return move, nil
	case focus: // a new tab always takes the focus
		move.From = before.names[before.showing]
		return move, z.awaitTab(ctx, tab.Name, len(before.names))
	}
	if _, err := z.action(ctx, "go-to-tab", strconv.Itoa(before.showing+1)); err != nil {
		return move, err
	}
	_ = z.awaitTab(ctx, tab.Name, before.showing) // nobody is waiting to see it
	return move, nil
}

func (z zellij) newTab(ctx context.Context, tab Tab) error {
	file, err := os.CreateTemp("", "fl-*.kdl")
	if err != nil {
		return fmt.Errorf("write a tab's layout: %w", err)
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString("layout {\n" + tab.kdl() + "}\n")
	if err := errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("write a tab's layout: %w", err)
	}
	_, err = z.action(ctx, "new-tab", "--layout", file.Name())
	return err
}

// awaitTab waits until a tab is open and the one at an index shows, since an action returns before it takes effect.
// The user may have moved on by then, so only a tab that never opens is an error.
func (z zellij) awaitTab(ctx context.Context, opened string, showing int) error {
	var now zellijLayout
	var err error
	proc.Await(ctx, patience, func() bool {
		time.Sleep(25 * time.Millisecond) // Zellij copes badly with a stream of clients
		now, err = z.layout(ctx)
		done := now.showing == showing && slices.Contains(now.names, opened)
		return done || err != nil
	})
	if err == nil && !slices.Contains(now.names, opened) {
		return ErrNoTab
	}
	return err
}

func (z zellij) Focus(ctx context.Context, to Target) (Move, error) {
	layout, err := z.layout(ctx)
	if err != nil {
		return Move{}, err
	}
	if layout.showing < 0 { // go-to-tab would hang
		return Move{}, z.unattached()
	}
	wanted := layout.find(to)
	if wanted < 0 {
		return Move{}, ErrNoTab
	}
	name := layout.names[wanted]
	move := Move{To: name, Ambiguous: slices.Index(layout.names, name) != wanted}
	if wanted != layout.showing {
		move.From = layout.names[layout.showing]
		_, err = z.action(ctx, "go-to-tab", strconv.Itoa(wanted+1))
	}
	return move, err
}

// Jump does not go by Zellij's answer: that is the same for a name that no tab has, and with nobody attached it never comes.
func (z zellij) Jump(ctx context.Context, name string, arrived func() bool) bool {
	const (
		afterAnswer = 50 * time.Millisecond
		unanswered  = 400 * time.Millisecond
		step        = 500 * time.Microsecond
	)
	cmd := exec.Command("zellij", z.args("go-to-tab-name", "--", name)...)
	if cmd.Start() != nil {
		return false
	}
	waiting, giveUp := context.WithTimeout(ctx, unanswered)
	defer giveUp()
	go func() {
		_ = cmd.Wait()
		time.AfterFunc(afterAnswer, giveUp)
	}()
	for !arrived() {
		if waiting.Err() != nil {
			_ = cmd.Process.Kill() // it may have ended
			diag.Tracef("zellij go-to-tab-name: the tab has not said that it shows")
			return false
		}
		time.Sleep(step)
	}
	diag.Tracef("zellij go-to-tab-name: the tab says that it shows")
	return true
}
