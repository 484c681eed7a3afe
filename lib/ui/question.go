package ui

import (
	"strconv"
	"strings"

	"fl/lib/state"
)

// questionRows returns the rows of a task's detail that give the whole of its question, and the options.
func (s Style) questionRows(q *state.Question) (rows [][]string) {
	if q == nil {
		return nil
	}
	add := func(name string, lines []string) {
		for _, line := range lines {
			rows = append(rows, []string{s.Dim(name), Text(strings.ReplaceAll(line, "\t", "    "))})
			if s.Terminal {
				name = ""
			}
		}
	}
	add("asks", []string{string(q.Kind) + " " + q.ID})
	add("question", strings.Split(q.Text, "\n"))
	options := make([]string, len(q.Options))
	for i, label := range q.Options {
		options[i] = strconv.Itoa(i+1) + ". " + label
	}
	add("option", options)
	return rows
}

// TakesYesOrNo reports whether a question asks for consent, and not for a choice among its options.
func TakesYesOrNo(q *state.Question) bool {
	return q.Kind != state.AsksQuestion && q.Kind != state.AsksMenu
}
