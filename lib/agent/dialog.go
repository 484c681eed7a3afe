package agent

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"fl/lib/text"
)

// Dialog returns what a dialog on the agent's screen asks, or "" if there is none. In a dialog, Enter chooses something.
func (k Kind) Dialog(screen []string) string {
	if k.profile.view != nil {
		return k.View(screen).question()
	}
	if k.profile.dialog != nil {
		return k.profile.dialog(screen)
	}
	return dialogByFooter(screen)
}

// HidesDialogs reports whether the agent can have a dialog up that fl does not see, so that no message is safe to type.
func (k Kind) HidesDialogs() bool { return k.profile.hidesDialogs }

// menuFooter is compiled on first use: only a holder needs it, and every command pays for start-up.
var menuFooter = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\benter (to )?(select|confirm|continue|save)\b|\besc (to )?(cancel|close|back|exit)\b`)
})

// dialogByFooter recognises a menu by the keys that its last row offers.
func dialogByFooter(screen []string) string {
	if len(screen) == 0 || !menuFooter().MatchString(screen[len(screen)-1]) {
		return ""
	}
	return MenuHeading(screen)
}

// MenuHeading returns the question nearest the bottom of a screen that shows a menu.
func MenuHeading(screen []string) string {
	for _, line := range slices.Backward(screen) {
		before, _, found := strings.Cut(Unframed(line), "?")
		if found && before != "" {
			return before + "?"
		}
	}
	return "choose from a menu"
}

// Unframed returns a row of the screen without the box that is drawn around it, fit to be a message.
func Unframed(line string) string {
	return text.Headline(strings.Trim(line, " │─╭╮╰╯"), text.MaxMessage)
}
