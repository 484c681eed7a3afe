// Package text makes text from users and agents safe to show or to type.
package text

import (
	"strings"
	"unicode"
)

// MaxMessage is the most characters of a message or title that are kept.
const MaxMessage = 300

// Headline makes text fit one row: control characters and runs of space become one space, and it is cut at limit.
func Headline(text string, limit int) string {
	text = text[:min(len(text), 8*limit)]
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " "))
	if len(runes) > limit {
		return strings.TrimSpace(string(runes[:limit-1])) + "…"
	}
	return string(runes)
}

// Printable drops the control characters, other than newline and tab, that could drive a terminal or end a paste.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
}
