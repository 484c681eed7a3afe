package agent

import (
	"cmp"
	"encoding/json"
	"strings"

	"fl/lib/text"
)

// apiErrorText replaces the JSON that a model's API answered, at the end of an error, with the words in it.
func apiErrorText(message string) string {
	start := strings.Index(message, "{")
	if start < 0 {
		return message
	}
	var answer struct {
		Message, Detail string
		Error           struct{ Message string }
	}
	_ = json.Unmarshal([]byte(message[start:]), &answer) // what has no words stays as it is
	return message[:start] + cmp.Or(answer.Error.Message, answer.Message, answer.Detail, message[start:])
}

// shownErrorText is apiErrorText for an error on the screen, whose JSON may be cut short or have words after it.
func shownErrorText(shown string) string {
	_, rest, _ := strings.Cut(shown, `"message":`)
	var message string
	if json.NewDecoder(strings.NewReader(rest)).Decode(&message) == nil && message != "" {
		shown = "API error: " + message
	}
	return text.Headline(shown, text.MaxMessage)
}
