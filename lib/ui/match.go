package ui

import (
	"strings"

	"github.com/fatih/color"

	"fl/lib/search"
)

// Match returns a match as one line, whole, or only its task's ref if one match a task was asked for.
func (s Style) Match(match search.Match, pattern *search.Pattern) string {
	if pattern.FirstOnly {
		return Text(match.Ref)
	}
	safe := func(text string) string { return Text(strings.ReplaceAll(text, "\t", " ")) }
	if !s.Terminal {
		return Text(match.Ref) + "\t" + Text(match.By) + "\t" + safe(match.Text)
	}
	var line strings.Builder
	line.WriteString(s.Bold(Text(match.Ref)) + "  " + s.Dim(Text(match.By)+":") + " ")
	done := 0
	for _, found := range pattern.FindAllStringIndex(match.Text, -1) {
		start, end := found[0], found[1]
		if start < end {
			line.WriteString(safe(match.Text[done:start]) + s.Paint(safe(match.Text[start:end]), color.Bold, color.FgRed))
			done = end
		}
	}
	return line.String() + safe(match.Text[done:])
}
