package session

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"fl/lib/fault"
	"fl/lib/hold"
	"fl/lib/run"
)

// Keys lists what is pressed with Alt in fl's own session, and what it does.
var Keys = [][2]string{
	{"a", "add an agent, in a listed directory or one that you type"},
	{"j k Down Up", "walk the selected list, running or dormant; it wakes nothing"},
	{"1 2 3 4 5 6 7 8 9", "jump to a row"},
	{"Enter", "wake the selected dormant row"},
	{"o", "go back"},
	{"n", "go to who needs you"},
	{"c", "collapse or expand the sidebar"},
	{"t", "open a terminal tab"},
	{"w", "close the tab; an agent runs on, and a terminal's shell ends"},
	{"f", "show or hide a floating shell"},
}

func altKeys() (keys []string) {
	for _, key := range Keys {
		keys = append(keys, strings.Fields(key[0])...)
	}
	return keys
}

// altChord matches Alt and a key as plain terminals, the kitty protocol and modifyOtherKeys send it, and Alt and an arrow.
var altChord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b([a-z1-9\r])|\x1b\[(\d+)[:\d]*;(?:3|131)(?::[12])?u|\x1b\[27;3;(\d+)~|\x1b\[1;(?:3|131)(?::[12])?([AB])`)
})

// CatchKeys offers each of fl's keys in some input to press, and returns the input less those that it took.
func CatchKeys(input []byte, press func(key string) bool) []byte {
	return altChord().ReplaceAllFunc(input, func(chord []byte) []byte {
		match := altChord().FindStringSubmatch(string(chord))
		key := match[1] + map[string]string{"A": "Up", "B": "Down"}[match[4]]
		if code, err := strconv.Atoi(match[2] + match[3]); err == nil {
			key = string(rune(code))
		}
		if key = strings.Replace(key, "\r", "Enter", 1); slices.Contains(altKeys(), key) && press(key) {
			return nil
		}
		return chord
	})
}

// Press does what a key does in the tab with that key, and reports whether it meant anything there.
func (s *Session) Press(ctx context.Context, from, key string) (taken bool, err error) {
	here, _ := s.Tab(from)
	view := s.View()
	switch key {
	case "a":
		return true, s.Mux.Float(ctx, here.Dir, s.program(AddCommand))
	case "f":
		return true, s.Mux.Float(ctx, here.Dir, s.program(FloatCommand))
	case "t":
		return true, s.Show(ctx, NewTerminal(here.Dir), true)
	case "w":
		return true, s.closeTab(here, view)
	case "c":
		return true, s.change(func(v *View) { v.Collapsed, v.Current = !s.View().IsNarrow(), from })
	case "o":
		_, err := s.Back(ctx)
		return true, err
	}
	rows, err := s.ReadRows(ctx)
	if err != nil {
		return true, err
	}
	selected := slices.IndexFunc(rows, func(r Row) bool { return r.Key == view.Selected && !r.Running })
	switch key {
	case "Enter": // otherwise it is the agent's, which takes it for a new line
		if selected < 0 {
			return false, nil
		}
		return true, s.Wake(ctx, rows[selected].Task)
	case "n":
		if t := Next(rows); t != nil {
			return true, s.Wake(ctx, t)
		}
	case "j", "Down", "k", "Up":
		if selected >= 0 {
			from = view.Selected
		}
		rows = slices.DeleteFunc(rows, func(r Row) bool { return r.Running != (selected < 0) || r.Elsewhere() })
		step := 1
		if key == "k" || key == "Up" {
			step = len(rows) - 1
		}
		if at := slices.IndexFunc(rows, func(r Row) bool { return r.Key == from }); at >= 0 {
			return true, s.Select(ctx, rows[(at+step)%len(rows)])
		}
	default:
		if n := int(key[0] - '1'); n < len(rows) {
			return true, s.Select(ctx, rows[n])
		}
	}
	return true, nil
}

// Select goes to a row that is running. A dormant one is only marked: waking it takes a key of its own.
func (s *Session) Select(ctx context.Context, row Row) error {
	switch {
	case !row.Running:
		return s.change(func(v *View) { v.Selected = row.Key })
	case row.Elsewhere():
		return run.Explain(row.Task, hold.ErrGone)
	}
	return s.Show(ctx, row, true)
}

// Complain has the sidebars show why a key failed, until the view next changes.
func (s *Session) Complain(err error) {
	if err != nil {
		_ = s.change(func(v *View) { v.Trouble = strings.TrimSuffix(err.Error()+"; "+fault.HintOf(err), "; ") }) // there is no other way to say it
	}
}
