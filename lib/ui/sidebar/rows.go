// Package sidebar draws the whole fleet in 30 columns. It does without fzf, whose idle cost would be paid in every tab.
package sidebar

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/fatih/color"

	"fl/lib/agent"
	"fl/lib/fleet"
	"fl/lib/layout"
	"fl/lib/session"
	"fl/lib/ui"
)

// look is how rows are drawn.
type look struct {
	ui.Style
	zone int // the tokens up to which a model is trusted to stay sharp
	nerd bool
}

// mark says what kind of place a row is in. A plain checkout, the common case, has none.
func (l look) mark(t *fleet.Row) string {
	marks := []string{"$", "⋔", "⎇"}
	if l.nerd {
		marks = []string{"\uf120", "\uf1bb", "\ue0a0"}
	}
	switch {
	case t == nil:
		return marks[0]
	case !t.Here:
		return marks[1]
	case t.Branch != "":
		return marks[2]
	}
	return " "
}

// battery reads the context in use against the zone: as a figure, or as a glyph of the tenths that are left.
func (l look) battery(t *fleet.Row, collapsed bool) string {
	if t == nil {
		return ""
	}
	if t.Conversation == "" && !agent.Named(string(t.Agent)).Reports() {
		return ""
	}
	tokens := t.ContextTokens()
	glyphs := []rune("⓪①②③④⑤⑥⑦⑧⑨⑩")
	if l.nerd {
		glyphs = []rune("\U000f008e\U000f007a\U000f007b\U000f007c\U000f007d\U000f007e\U000f007f\U000f0080\U000f0081\U000f0082\U000f0079")
	}
	text := cmp.Or(ui.Tokens(tokens), "0k")
	if collapsed {
		text = string(glyphs[max(0, 10-10*tokens/l.zone)])
	}
	bands := []color.Attribute{color.FgGreen, color.FgGreen, color.FgCyan, color.FgYellow, color.FgRed}
	return l.Paint(text, bands[min(4*tokens/l.zone, 4)])
}

func (l look) glyph(t *fleet.Row) string {
	if t == nil {
		return " "
	}
	return l.Mark(t)
}

// row returns a row's line or, if it may be tall, a second one for all that follows the task's name.
func (l look) row(r session.Row, cursor string, collapsed, tall bool) []string {
	var t *fleet.Row // nil for a plain terminal
	if r.Task != nil {
		t = r.Task.Row()
	}
	glyph := l.glyph(t)
	battery := l.battery(t, collapsed)
	if collapsed {
		return []string{cursor + glyph + cmp.Or(battery, l.Dim(l.mark(t)))}
	}
	line := fmt.Sprintf("%s%s %s %s%s ", cursor, glyph, l.Dim(l.mark(t)), strings.Repeat(" ", max(0, 4-ansi.StringWidth(battery))), battery)
	if t == nil {
		return []string{l.Fit(line + l.Dim(ui.Text(filepath.Base(r.Dir))+" terminal"))}
	}
	if r.Running {
		line += l.Bold(ui.Text(t.Name))
	} else {
		line += l.Dim(ui.Text(t.Name))
	}
	if tall {
		return []string{l.Fit(line), l.Fit("   " + l.about(t))}
	}
	return []string{l.Fit(line + " " + l.about(t))}
}

// about returns a task's label, repository and title.
func (l look) about(t *fleet.Row) string {
	chip, title := t.Label, t.Title
	if t.TitledByUser {
		chip, title = cmp.Or(t.Label, t.Title), t.Summary
	}
	var about string
	if chip != "" {
		about = l.Bold("["+ansi.Truncate(ui.Text(chip), 7, "…")+"]") + " "
	}
	return about + l.Repo(t.Repo, ansi.Truncate(ui.Text(layout.ShortRepoName(t.Repo)), 6, "…")) + " " + l.Dim(ui.Text(title))
}

// lines returns the sidebar, and for each line the row that a click on it selects, or nil.
func (l look) lines(rows []session.Row, view session.View, own string, height int) (lines []string, targets []*session.Row) {
	const narrow = 10
	const ruleAndFooter = 2
	collapsed, at := l.Width < narrow, 0
	tall := 2*len(rows)+ruleAndFooter <= height
	for i, r := range rows {
		if i > 0 && rows[i-1].Running && !r.Running {
			lines, targets = append(lines, l.Dim(strings.Repeat("─", l.Width))), append(targets, nil)
		}
		cursor := " "
		if selected := r.Key == view.Selected && !r.Running; selected {
			cursor, at = l.Paint("▸", color.FgBlue, color.Bold), len(lines)
		} else if r.Key == own {
			cursor, at = l.Paint("▌", color.FgBlue), max(at, len(lines))
		}
		for _, line := range l.row(r, cursor, collapsed, tall) {
			lines, targets = append(lines, line), append(targets, &rows[i])
		}
	}
	var footer []string
	switch {
	case collapsed:
	case view.Trouble != "":
		for line := range strings.SplitSeq(ansi.Wrap(ui.Text(view.Trouble), l.Width, ""), "\n") {
			footer = append(footer, l.Paint(line, color.FgRed))
		}
	case view.Selected != "":
		footer = []string{l.Dim(" Alt+Enter wakes it")}
	case own != "":
		footer = []string{l.Dim(" Alt+ a add  j k walk  n next")}
	}
	footer = footer[:min(len(footer), height/2)]
	room := height - len(footer)
	first := max(0, min(at-room/2, len(lines)-room))
	lines, targets = lines[first:min(len(lines), first+room)], targets[first:min(len(lines), first+room)]
	return append(append(lines, make([]string, room-len(lines))...), footer...), targets
}
