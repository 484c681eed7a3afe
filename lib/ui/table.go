package ui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Table returns rows as lines: tab-separated for a pipe; for a terminal aligned, without the columns that are
// empty, and cut to its width. Header may be nil, and a pipe never gets it.
func (s Style) Table(header []string, rows [][]string) []string {
	if !s.Terminal {
		lines := make([]string, len(rows))
		for i, row := range rows {
			lines[i] = strings.Join(row, "\t")
		}
		return lines
	}
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	if header != nil && len(rows) > 0 {
		header = slices.Clone(header)
		for i, title := range header {
			if header[i] = s.Dim(title); widths[i] > 0 {
				widths[i] = max(widths[i], len(title))
			}
		}
		rows = append([][]string{header}, rows...)
	}
	lines := make([]string, len(rows))
	for r, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if widths[i] > 0 {
				line.WriteString(cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2))
			}
		}
		lines[r] = s.Fit(strings.TrimRight(line.String(), " "))
	}
	return lines
}

// Fit cuts a line to the style's width.
func (s Style) Fit(line string) string {
	if s.Width <= 0 {
		return line
	}
	return ansi.Truncate(line, s.Width, "…")
}
