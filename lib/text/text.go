// Package text makes text from users and agents safe to show or to type.
package text

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// MaxMessage is the most characters of a message or title that are kept.
const MaxMessage = 300

// Headline makes text fit one row: colours go, control characters and runs of space become one space, and it is cut at limit characters.
func Headline(text string, limit int) string {
	const bytesPerCharacter = 8 // enough for any character and some space, and it bounds the work on a long text
	text = uncoloured(text)
	text = text[:min(len(text), bytesPerCharacter*limit)]
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	runes := []rune(strings.Join(words, " "))
	if len(runes) > limit {
		return strings.TrimSpace(string(runes[:limit-1])) + "…"
	}
	return string(runes)
}

// Printable drops colours, and the control characters, other than newline and tab, that could drive a terminal or end a paste.
// Every kind of line ending becomes a newline.
func Printable(text string) string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(uncoloured(text))
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// Plain is Printable for what may have been copied from a terminal: links, cursor codes and all other sequences go whole.
// A sequence can hold any text, so Plain is not for what the user is asked to approve.
func Plain(text string) string { return Printable(ansi.Strip(text)) }

// uncoloured drops the codes that colour pasted output, of which "[32m" would be left if only the escape went.
func uncoloured(text string) string {
	const introducer = "\x1b["
	text = strings.ReplaceAll(text, "\x1b(B", "") // tput ends a colour with this, and then the usual code
	var plain strings.Builder
	for {
		before, code, found := strings.Cut(text, introducer)
		if !found && plain.Len() == 0 {
			return text
		}
		plain.WriteString(before)
		if !found {
			return plain.String()
		}
		final := strings.TrimLeft(code, "0123456789;:")
		if strings.HasPrefix(final, "m") || strings.HasPrefix(final, "K") { // grep and compilers follow each colour with a K
			text = final[1:]
			continue
		}
		plain.WriteString(introducer)
		text = code
	}
}
