// Package message is what a command says beside its result, in the form in which the dashboard and the server read it.
package message

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Option, before the name of a command, has it write its messages to stderr as JSON, one a line.
const Option = "--_messages"

// Message is one thing that a command says.
type Message struct {
	Note     string `json:"note,omitempty"`     // a remark or an error
	Hint     string `json:"hint,omitempty"`     // the next step after the error before it
	Snapshot string `json:"snapshot,omitempty"` // the id of the work that the result shows
}

// Parse reads a command's stderr. What is not a message, such as the words of ssh or of a crash, becomes a note.
func Parse(stderr []byte) (messages []Message) {
	for line := range bytes.Lines(stderr) {
		var m Message
		if json.Unmarshal(line, &m) != nil {
			m.Note = strings.TrimSpace(string(line))
		}
		if m != (Message{}) {
			messages = append(messages, m)
		}
	}
	return messages
}
