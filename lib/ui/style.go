// Package ui shows tasks to people: glyphs, tables, the picker and the dashboard.
package ui

import (
	"fmt"
	"hash/fnv"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/fatih/color"
	"github.com/mattn/go-isatty"
	"golang.org/x/term"

	"fl/lib/fleet"
	"fl/lib/state"
)

// Style is how one stream is written to.
type Style struct {
	Terminal bool
	Colour   bool
	Width    int // 0 for no limit
}

// IsTerminal reports whether f is one.
func IsTerminal(f *os.File) bool { return isatty.IsTerminal(f.Fd()) }

// ColourWanted reports whether the environment allows colour.
func ColourWanted() bool { return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" }

// StyleOf returns the style for a stream.
func StyleOf(f *os.File) Style {
	if !IsTerminal(f) {
		return Style{}
	}
	width, _, _ := term.GetSize(int(f.Fd()))
	return Style{true, ColourWanted(), width}
}

// Paint colours text, if the style has colour. Only the terminal's own palette is used, so any theme suits.
func (s Style) Paint(text string, attributes ...color.Attribute) string {
	if !s.Colour || text == "" || len(attributes) == 0 {
		return text
	}
	c := color.New(attributes...)
	c.EnableColor()
	return c.Sprint(text)
}

// Dim plays text down.
func (s Style) Dim(text string) string { return s.Paint(text, color.Faint) }

// Bold plays text up.
func (s Style) Bold(text string) string { return s.Paint(text, color.Bold) }

// Text makes other people's text safe for one row: control and direction characters are shown, not obeyed.
func Text[S ~string](text S) string {
	var safe strings.Builder
	for _, r := range string(text) {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			safe.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

type look struct {
	glyph  string // each state has its own, so that none is told by colour alone
	colour color.Attribute
}

func lookOf(s state.State) look {
	switch s {
	case state.Waiting:
		return look{glyph: "?", colour: color.FgRed}
	case state.Failed:
		return look{glyph: "✖", colour: color.FgRed}
	case state.Done:
		return look{glyph: "✔", colour: color.FgGreen}
	case state.Paused:
		return look{glyph: "‖", colour: color.FgBlue}
	case state.Working:
		return look{glyph: "●", colour: color.FgYellow}
	case state.Starting:
		return look{glyph: "↻", colour: color.FgYellow}
	case state.Idle:
		return look{glyph: "◦", colour: color.Faint}
	}
	return look{glyph: "○", colour: color.Faint}
}

// Glyph returns a state's mark.
func (s Style) Glyph(of state.State) string {
	l := lookOf(of)
	return s.Paint(l.glyph, l.colour)
}

// State returns a state's mark and word.
func (s Style) State(of state.State) string {
	return s.Glyph(of) + " " + s.Paint(string(of), lookOf(of).colour)
}

// Stage returns a stage's word.
func (s Style) Stage(of fleet.Stage) string {
	switch of {
	case fleet.Ready:
		return s.Paint(string(of), color.FgGreen)
	case fleet.MergeFailed:
		return s.Paint(string(of), color.FgRed)
	case fleet.Missing:
		return s.Paint("✗ "+string(of), color.FgRed)
	case fleet.Merging, fleet.Verifying:
		return s.Paint(string(of), color.FgYellow)
	}
	return s.Dim(string(of))
}

// Repo paints text in the one colour that a repository always has.
func (s Style) Repo(repo, text string) string {
	palette := []color.Attribute{color.FgBlue, color.FgMagenta, color.FgCyan, color.FgHiBlue, color.FgHiMagenta, color.FgHiCyan}
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(repo))
	return s.Paint(text, palette[hash.Sum32()%uint32(len(palette))])
}

// Badges sums up a task's review counts. Short ones leave out the lines.
func (s Style) Badges(t *fleet.Row, short bool) string {
	c := t.Review
	if c == nil {
		return ""
	}
	var badges []string
	add := func(n int, badge string, attributes ...color.Attribute) {
		if n > 0 {
			badges = append(badges, s.Paint(badge, attributes...))
		}
	}
	add(c.Files, Plural(c.Files, "file"))
	if !short {
		add(c.Added, fmt.Sprint("+", c.Added), color.FgGreen)
		add(c.Deleted, fmt.Sprint("-", c.Deleted), color.FgRed)
	}
	add(c.Untracked, fmt.Sprint("?", c.Untracked), color.Faint)
	add(c.Ahead, fmt.Sprint("↑", c.Ahead), color.Faint)
	add(c.Behind, fmt.Sprint("↓", c.Behind), color.Faint)
	return strings.Join(append(badges, s.alerts(t)...), " ")
}

// alerts returns the badges that bear on whether a task can land.
func (s Style) alerts(t *fleet.Row) (badges []string) {
	if t.Review == nil {
		return nil
	}
	if held := len(t.Review.Held); held > 0 {
		badges = append(badges, s.Paint(fmt.Sprint(held, " held"), color.FgYellow))
	}
	if len(t.Rivals) > 0 {
		badges = append(badges, s.Paint("conflict", color.FgRed))
	}
	if t.Check != "" {
		badges = append(badges, s.verdict("check", t.Check))
	}
	if t.Approved {
		badges = append(badges, s.Paint("approved", color.FgGreen))
	}
	if pr := t.PR; pr != nil {
		badges = append(badges, s.verdict(fmt.Sprint("#", pr.Number), pr.CI)+strings.TrimSuffix(" "+pr.State, " open"))
	}
	return badges
}

// verdict marks a word with the result of a check, which may be pending or unknown.
func (s Style) verdict(word string, result fleet.NullString) string {
	switch result {
	case state.Passed:
		return s.Paint(word+"✔", color.FgGreen)
	case state.NotPassed:
		return s.Paint(word+"✖", color.FgRed)
	case "":
		return word
	}
	return s.Paint(word+"…", color.FgYellow)
}

// Plural returns a count with its noun.
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Age returns how long ago something was, in its largest unit.
func Age(then time.Time) string {
	switch d := max(0, time.Since(then)); {
	case d < time.Minute:
		return "now"
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/(24*time.Hour))
	}
}

// Tokens returns a count of tokens in thousands, or "" for none.
func Tokens(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("%dk", max(1, (n+500)/1000))
}

// Home shortens a path in the home directory.
func Home(path string) string {
	if home := os.Getenv("HOME"); len(home) > 1 && strings.HasPrefix(path, home+"/") {
		path = "~" + path[len(home):]
	}
	return Text(path)
}
