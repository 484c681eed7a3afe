package agent

import (
	"cmp"
	"encoding/json"
	"strings"
)

// apiErrorText replaces the JSON that a model's API answered, at the end of an error, with the words in it.
func apiErrorText(message string) string {
	start := strings.Index(message, "{")
	if start < 0 {
		return message
	}
	var answer struct {
		Message string
		Error   struct{ Message string }
	}
	_ = json.Unmarshal([]byte(message[start:]), &answer) // what has no words stays as it is
	return message[:start] + cmp.Or(answer.Error.Message, answer.Message, message[start:])
}
