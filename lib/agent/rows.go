package agent

import (
	"slices"
	"strings"
)

// Ways to find things among the rows of a screen.

func hasAnyPrefix(s string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func anyRowHas(rows []string, part string) bool {
	return slices.ContainsFunc(rows, func(row string) bool { return strings.Contains(row, part) })
}

// lastRowWithPrefix returns the index of the last row that starts with prefix, or -1.
func lastRowWithPrefix(rows []string, prefix string) int {
	for i, row := range slices.Backward(rows) {
		if strings.HasPrefix(row, prefix) {
			return i
		}
	}
	return -1
}

func unindented(screen []string) []string {
	rows := make([]string, len(screen))
	for i, row := range screen {
		rows[i] = strings.TrimSpace(row)
	}
	return rows
}

// ruledBox returns the rows between the last two lines that are drawn across the screen, and the rows below them.
func ruledBox(screen []string) (box, below []string, found bool) {
	var rules []int
	for i, row := range screen {
		if strings.HasPrefix(row, "──") {
			rules = append(rules, i)
		}
	}
	if len(rules) < 2 {
		return nil, nil, false
	}
	top, bottom := rules[len(rules)-2], rules[len(rules)-1]
	return screen[top+1 : bottom], screen[bottom+1:], true
}
