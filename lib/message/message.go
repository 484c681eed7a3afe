// Package message is what a command says beside its result, in the form in which the dashboard and the server read it.
package message

import (
	"bytes"
	"encoding/json"
	"strings"

	"fl/lib/fault"
)

// Option, before the name of a command, has it write its messages to stderr as JSON, one a line.
const Option = "--_messages"

// Message is one thing that a command says.
type Message struct {
	Note     string       `json:"note,omitempty"`     // a remark or an error
	Failed   bool         `json:"failed,omitempty"`   // the note is an error
	Undo     string       `json:"undo,omitempty"`     // the command that takes back what the note reports
	Hint     string       `json:"hint,omitempty"`     // the next step after the error before it
	Action   fault.Action `json:"action,omitzero"`    // what the hint advises
	Snapshot string       `json:"snapshot,omitempty"` // the id of the work that the result shows
}

// Text returns the message as a user reads it, or "" if it is only for programs.
func (m Message) Text() string {
	switch {
	case m.Hint != "":
		return "hint: " + m.Hint
	case m.Undo != "":
		return m.Note + ": " + m.Undo
	}
	return m.Note
}

// Parse reads a command's stderr. What is not a message, such as the words of ssh, of a crash or of an earlier
// release on another machine, becomes a note.
func Parse(stderr []byte) (messages []Message) {
	for line := range bytes.Lines(stderr) {
		var m Message
		if json.Unmarshal(line, &m) != nil {
			m = Message{Note: strings.TrimSpace(strings.TrimPrefix(string(line), "fl: "))}
		}
		if m != (Message{}) {
			messages = append(messages, m)
		}
	}
	return messages
}
