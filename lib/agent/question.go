package agent

import (
	"slices"
	"strings"

	"fl/lib/state"
	"fl/lib/text"
)

// Asking is a dialog, and what is known of it besides its screen.
type Asking struct {
	Menu
	Kind    state.QuestionKind
	Message string // the agent's state's
}

var (
	ownWordsLabel = text.LazyRegexp(`^(Type (something|your own|here)|Enter a custom|Tell \w+ what)`)
	planHeading   = text.LazyRegexp(`(?i)^(implement this plan\?|ready to code\?|allow ExitPlanMode|allow (the |this )?plan\b)`)
	trustHeading  = text.LazyRegexp(`(?i)\btrust (this|the files)\b`)
)

// Classify tells what a menu asks, given the message with which the agent waits.
func Classify(menu Menu, message string) Asking {
	a := Asking{Menu: menu, Message: message, Kind: state.AsksMenu}
	switch {
	case planHeading().MatchString(message):
		a.Kind = state.AsksPlan
	case strings.HasPrefix(message, asksQuestion):
		a.Kind = state.AsksQuestion
	case strings.HasPrefix(message, asksPermission):
		a.Kind = state.AsksPermission
	case trustHeading().MatchString(message):
		a.Kind = state.AsksTrust
	case a.ownWords() >= 0:
		a.Kind = state.AsksQuestion
	}
	return a
}

// ownWords returns the option that is a field to type in, or -1.
func (m Menu) ownWords() int {
	return slices.IndexFunc(m.Options, func(o Option) bool { return ownWordsLabel().MatchString(o.Label) })
}

// describesOptions reports whether what follows a label explains it. In other dialogs it is more of the label.
func (a Asking) describesOptions() bool {
	return a.Kind == state.AsksQuestion || a.Kind == state.AsksMenu
}

// Labels returns the options that a number can choose. A last one that is only a field for text is not among them.
func (a Asking) Labels() []string {
	options := a.Options
	if last := len(options) - 1; a.ownWords() == last {
		options = options[:last]
	}
	labels := make([]string, len(options))
	for i, option := range options {
		labels[i] = option.Label
		if a.Kind == state.AsksPermission || a.Kind == state.AsksTrust {
			labels[i] = option.whole()
		}
	}
	return labels
}

func (o Option) whole() string { return strings.TrimSpace(o.Label + " " + o.More) }

// Shows returns which of the requests that hooks have told of is the one in the dialog, or -1. The oldest wins a tie.
func (a Asking) Shows(requests []*Request) int {
	shown := Squeezed(strings.Join(a.Body, ""))
	best, longest := -1, 0
	for i, r := range requests {
		if r.IsPlan && a.Kind == state.AsksPlan {
			best = i
		}
		clue := Squeezed(r.Clue)
		if a.Kind == state.AsksPermission && len(clue) > longest && strings.Contains(shown, clue) {
			best, longest = i, len(clue)
		}
	}
	return best
}

// Text returns all that the dialog asks, given the requests that are open.
func (a Asking) Text(requests []*Request) string {
	if i := a.Shows(requests); i >= 0 {
		return requests[i].Text
	}
	var parts []string
	if a.Kind == state.AsksPermission { // one that is too long for the screen cannot be told from the others
		for _, r := range requests {
			parts = append(parts, r.Text)
		}
	}
	parts = append(parts, strings.Join(a.Body, "\n"))
	if a.describesOptions() {
		parts = append(parts, a.descriptions())
	}
	if a.Options[0].Box {
		parts = append(parts, "Several may be chosen, such as: 1,2")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

func (a Asking) descriptions() string {
	var lines []string
	for _, option := range a.Options[:len(a.Labels())] {
		if option.More != "" && option.Label != noneOfTheAbove {
			lines = append(lines, option.Label+": "+option.More)
		}
	}
	return strings.Join(lines, "\n")
}

// Confirms reports whether the menu only asks to confirm the answer that was just given. Its first option does.
func (m Menu) Confirms() bool {
	first := m.Options[0].Label
	isButton := first == "Confirm" && m.Layout == Buttons
	return first == "Submit answers" || isButton
}
