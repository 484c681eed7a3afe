package ui

import (
	"cmp"
	"strings"

	"fl/lib/state"
)

// EventText returns what an event says in one line: the reply that ended a turn, or else its message.
func EventText(event state.Event) string { return Text(cmp.Or(event.ReplyLine, event.Message)) }

// WholeReply returns the lines that follow a task's details. In a pipe each is a record, like those.
func (s Style) WholeReply(reply string) (lines []string) {
	if reply == "" {
		return nil
	}
	prefix := "reply\t"
	if s.Terminal {
		lines, prefix = []string{"", s.Dim("reply")}, ""
	}
	for line := range strings.SplitSeq(reply, "\n") {
		lines = append(lines, prefix+Text(strings.ReplaceAll(line, "\t", "    ")))
	}
	return lines
}
