package agent

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// zeroWidthSpace hides the first character of a message from an input box that trims spaces.
const zeroWidthSpace = "\u200b"

// Literal changes a message so that the agent's input box submits it as it is.
func (k Kind) Literal(text string) string {
	if k.profile.literal == nil || slices.Contains(k.profile.menuCommands, text) {
		return text
	}
	// A final backslash, $word or @word would take the Enter for itself.
	return k.profile.literal(text) + " "
}

// unchanged is the literal of an agent in which only a typed "!" means a shell command. It still needs Literal's space.
func unchanged(text string) string { return text }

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

// InputBox is what can be seen of the place where an agent takes messages.
type InputBox struct {
	Screen        []string
	Before, After string // the cursor's row on each side of it, without dimmed text such as a placeholder
}

// HasDraft reports whether the input box is known to hold unsent text, which a message would join.
func (k Kind) HasDraft(box InputBox) bool {
	return k.profile.hasDraft != nil && k.profile.hasDraft(box)
}

// hasDraftAfterMark reads an input box whose first row starts with a mark of one character.
func hasDraftAfterMark(box InputBox) bool {
	marks := utf8.RuneCountInString(strings.TrimSpace(box.Before))
	onLaterRow := marks == 0 && box.Before != ""
	return marks > 1 || onLaterRow || strings.TrimSpace(box.After) != ""
}

// IdlesTooEarly reports whether the agent says that it is idle before it takes messages. Its SessionStart hook comes after.
func (k Kind) IdlesTooEarly() bool { return k.profile.idlesTooEarly }

// DropsResizes reports whether the agent can throw a change of size away with pending keys, and go on drawing for the old size.
func (k Kind) DropsResizes() bool { return k.profile.dropsResizes }

// EnterDelay returns how long to wait between pasting a message and pressing Enter.
// Many programs take an Enter that comes hard on a paste for a part of it.
func (k Kind) EnterDelay() time.Duration {
	if k.Reports() {
		return k.profile.enterDelay
	}
	return 400 * time.Millisecond
}
