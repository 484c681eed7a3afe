package ui

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"fl/lib/fleet"
)

// Line is what a table of tasks shows of one.
type Line struct {
	Task *fleet.Row
	Lead []string // the cells that say which task it is
}

const gap = "  "

// Tasks returns the table of fl ls.
func (s Style) Tasks(tasks []*fleet.Row) []string {
	if !s.Terminal {
		cells := make([][]string, len(tasks))
		for i, t := range tasks {
			cells[i] = []string{Text(t.Ref), string(t.State), string(t.Stage), Text(t.Agent), Text(t.Path), Text(t.Title)}
		}
		return s.Table(nil, cells)
	}
	open, merged := Fold(tasks)
	if len(open) == 0 { // they are what was asked for
		open, merged = tasks, nil
	}
	lines := make([]Line, len(open))
	for i, t := range open {
		lines[i] = Line{Task: t, Lead: []string{s.Standing(t), s.Dim(Age(t.Since)), s.Name(t)}}
	}
	table := s.TaskTable([]string{"STATE", "AGE", "NAME", "LATEST"}, lines)
	if len(merged) > 0 {
		table = append(table, s.Folded(merged, "fl ls --stage merged"))
	}
	return table
}

// Fold parts the tasks that get a row each from the merged ones, which share a line. A lone one keeps its row.
func Fold(tasks []*fleet.Row) (open, merged []*fleet.Row) {
	for _, t := range tasks {
		if standingOf(t).word == string(fleet.Merged) && !t.Attachable {
			merged = append(merged, t)
		} else {
			open = append(open, t)
		}
	}
	if len(merged) < 2 {
		return tasks, nil
	}
	return open, merged
}

// Folded returns the line that stands for some merged tasks, with how to list them.
func (s Style) Folded(merged []*fleet.Row, how string) string {
	line := fmt.Sprintf("%s %d merged: %s", mergedLook.glyph, len(merged), Text(strings.Join(fleet.RowRefs(merged), ", ")))
	how = gap + "(" + how + ")"
	if s.Width > 0 {
		line = ansi.Truncate(line, max(1, s.Width-len(how)), "…")
	}
	return s.Dim(s.Fit(line + how))
}

// TaskTable returns a line for each task: its lead, its gist, and as many badges as then fit.
// Header may be nil. Otherwise it has a title for each cell of the lead, and one for the gist.
func (s Style) TaskTable(header []string, lines []Line) []string {
	if len(lines) == 0 {
		return nil
	}
	var leads [][]string
	if header != nil {
		leads = append(leads, slices.Clone(header[:len(header)-1]))
	}
	for _, line := range lines {
		leads = append(leads, line.Lead)
	}
	table := s.alignLeads(leads)
	rows := table[len(table)-len(lines):]
	width := cmp.Or(s.Width, math.MaxInt32)
	var textEnd, badgesWidth int
	for i, line := range lines {
		textEnd = max(textEnd, ansi.StringWidth(rows[i]+s.Gist(line.Task)))
		badgesWidth = max(badgesWidth, ansi.StringWidth(s.badgesWithin(line.Task, width/3)))
	}
	rightEdge := min(width, textEnd+len(gap)+badgesWidth)
	for i, line := range lines {
		rows[i] = s.Fit(s.taskLine(line.Task, rows[i], width, rightEdge))
	}
	if header != nil {
		table[0] = s.Dim(s.Fit(table[0] + header[len(header)-1]))
	}
	return table
}

// alignLeads pads cells into columns. One long name overflows its column, and does not take the room of every row.
func (s Style) alignLeads(leads [][]string) []string {
	lines := make([]string, len(leads))
	var column int
	for c := range leads[0] {
		var widest int
		for _, lead := range leads {
			widest = max(widest, ansi.StringWidth(lead[c]))
		}
		if widest == 0 {
			continue
		}
		if s.Width > 0 {
			widest = min(widest, s.NameWidth())
		}
		column += widest
		for i, lead := range leads {
			lines[i] = padded(lines[i]+lead[c], column) + gap
		}
		column += len(gap)
	}
	return lines
}

// NameWidth returns the most columns that a table sets aside for names.
func (s Style) NameWidth() int { return max(16, s.Width/4) }

func padded(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-ansi.StringWidth(text)))
}

func (s Style) taskLine(t *fleet.Row, lead string, width, rightEdge int) string {
	const asksLeave = "allow " // a waiting row says as much, so the command gets its room
	gist, claim := s.gist(t)
	if strings.HasPrefix(string(t.Message), asksLeave) && ansi.StringWidth(lead+gist) > width {
		gist = strings.Replace(gist, asksLeave, "", 1)
	}
	taken := ansi.StringWidth(lead) + min(claim, ansi.StringWidth(gist))
	badges := s.badgesWithin(t, min(width/3, width-taken-len(gap)))
	if badges == "" {
		return strings.TrimRight(lead+gist, " ")
	}
	room := rightEdge - ansi.StringWidth(badges) - len(gap)
	return padded(ansi.Truncate(lead+gist, room, "…"), room) + gap + badges
}

// badgesWithin returns the fullest form of a task's badges that fits some columns, or "".
func (s Style) badgesWithin(t *fleet.Row, columns int) string {
	full, short := s.Badges(t, false), s.Badges(t, true)
	context := s.Dim(Tokens(t.ContextTokens()))
	for _, form := range [][]string{{full, context, s.Dim(Text(t.Agent))}, {full, context}, {full}, {short}, s.alerts(t)} {
		badges := strings.Join(slices.DeleteFunc(form, func(badge string) bool { return badge == "" }), " ")
		if ansi.StringWidth(badges) <= columns {
			return badges
		}
	}
	return ""
}
