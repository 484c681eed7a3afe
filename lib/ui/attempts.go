package ui

import (
	"cmp"
	"fmt"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/fatih/color"

	"fl/lib/fleet"
	"fl/lib/state"
)

// Attempts puts the attempts of a group side by side. Each one's reply has a line of its own, so that it fits.
func (s Style) Attempts(attempts []fleet.Attempt) []string {
	if len(attempts) == 0 {
		return nil
	}
	rows := make([][]string, len(attempts))
	for i, a := range attempts {
		rows[i] = []string{s.attemptName(a.Ref), s.Standing(a.Row), s.checkResult(a.Row), s.diffSize(a.Row), spent(a.Usage), span(a.Worked)}
	}
	table := s.Table([]string{"NAME", "STATE", "CHECK", "DIFF", "USAGE", "TIME"}, rows)
	header := len(table) - len(rows)
	lines := append([]string{}, table[:header]...)
	for i, a := range attempts {
		lines = append(lines, table[header+i], s.Fit(gap+s.Gist(a.Row)))
	}
	return lines
}

// attemptName cuts a long name at its start, since attempts differ at the end.
func (s Style) attemptName(ref string) string {
	name := Text(ref)
	if excess := ansi.StringWidth(name) - s.NameWidth(); s.Width > 0 && excess > 0 {
		name = ansi.TruncateLeft(name, excess+1, "…")
	}
	return s.Bold(name)
}

const unknown = "-"

func (s Style) checkResult(t *fleet.Row) string {
	switch t.Check {
	case state.Passed:
		return s.Paint(Text(t.Check), color.FgGreen)
	case state.NotPassed:
		return s.Paint(Text(t.Check), color.FgRed)
	}
	return cmp.Or(Text(t.Check), unknown)
}

func (s Style) diffSize(t *fleet.Row) string {
	if t.Review == nil {
		return unknown
	}
	added := s.Paint(fmt.Sprint("+", t.Review.Added), color.FgGreen)
	deleted := s.Paint(fmt.Sprint("-", t.Review.Deleted), color.FgRed)
	return Plural(t.Review.Files, "file") + " " + added + " " + deleted
}

// spent gives tokens as well as the cost, since not every agent tells its cost.
func spent(usage *fleet.Usage) string {
	if usage == nil {
		return unknown
	}
	tokens := shortCount(usage.Input + usage.Output)
	if usage.CostUSD == nil {
		return tokens
	}
	return fmt.Sprintf("%s $%.2f", tokens, *usage.CostUSD)
}

func span(d time.Duration) string {
	switch {
	case d == 0:
		return unknown
	case d < time.Hour:
		return d.Round(time.Second).String()
	}
	return fmt.Sprintf("%dh%dm", d/time.Hour, d%time.Hour/time.Minute)
}
