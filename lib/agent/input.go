package agent

import (
	"slices"
	"strings"
	"unicode"
)

// Literal changes a message so that the agent's input box submits it as it is.
func (k Kind) Literal(text string) string {
	if k.profile.literal == nil {
		return text
	}
	// A final backslash, $word or @word would take the Enter for itself.
	return k.profile.literal(text) + " "
}

// StartsAfresh reports whether a message ends the agent's conversation and begins another.
func (k Kind) StartsAfresh(text string) bool {
	return slices.Contains(k.profile.clearCommands, text)
}

// IsCommand reports whether a message is a slash command, which need not start a turn.
func IsCommand(text string) bool {
	name, ok := strings.CutPrefix(text, "/")
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name = name[:end]
	}
	return ok && name != "" && !strings.ContainsAny(name, "/.")
}
