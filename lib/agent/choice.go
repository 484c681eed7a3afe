package agent

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fl/lib/state"
	"fl/lib/text"
)

// What an answer means in a dialog. Options are found by their labels, since agents add to them and reorder them.

// Choice is what to do in a dialog.
type Choice struct {
	Option  int    // the option to take, or Dismiss
	Tick    []int  // in place of that, the only boxes to leave ticked
	Opens   string // the key that opens the option's field, if the cursor alone does not
	Words   string // what to type into that field
	Message string // what to tell the agent afterwards, since the dialog has no field for it
}

// Dismiss is the option of a dialog that is closed with Esc.
const Dismiss = -1

// noneOfTheAbove is an option that takes the user's own words as a note.
const noneOfTheAbove = "None of the above"

var (
	consents = text.LazyRegexp(`(?i)^(yes|allow|always allow|trust|confirm|submit)\b`)
	declines = text.LazyRegexp(`(?i)^(no|don.t|reject|deny|cancel|quit|exit)\b`)
	lasts    = text.LazyRegexp(`(?i)\b(always|don.t ask|this session|remember)\b`)

	// reachesFurther matches consent to more than the thing that is asked about.
	reachesFurther = text.LazyRegexp(`(?i)\b(auto|bypass|accept edits|all (edits|tools|server|file)|approve all|` +
		`this user|parent folder|clear context)\b`)

	// quotedInLabel matches the commands and paths in a label, whose words say nothing about the option.
	quotedInLabel = text.LazyRegexp("`[^`]*`|\\B'[^']*'|\\S*/\\S*|\\(.*\\)")

	// editsFile matches the message of a prompt in which "always" means every edit from then on.
	editsFile = text.LazyRegexp(`(?i)^allow (edit|write|create|replace)`)
)

// Choose works out what an answer means: yes, no, always, an option's number or label, or the user's own words.
func (a Asking) Choose(answer string) (Choice, error) {
	if a.Options[0].Box {
		return a.chooseSeveral(answer)
	}
	if _, err := strconv.Atoi(answer); err == nil {
		i, err := a.optionNamed(answer)
		return a.take(i), err
	}
	if i, err := a.optionNamed(answer); err == nil {
		return a.take(i), nil
	}
	switch strings.ToLower(answer) {
	case "yes", "y":
		return a.chooseYes()
	case "no", "n":
		return a.chooseNo()
	case "always":
		return a.chooseAlways()
	}
	return a.chooseWords(answer)
}

// optionNamed finds an option by its number or its label.
func (a Asking) optionNamed(name string) (int, error) {
	labels := a.Labels()
	if n, err := strconv.Atoi(name); err == nil {
		if n < 1 || n > len(labels) {
			return 0, fmt.Errorf("it has options 1 to %d", len(labels))
		}
		return n - 1, nil
	}
	i := slices.IndexFunc(labels, func(label string) bool { return strings.EqualFold(label, name) })
	if i < 0 {
		return 0, fmt.Errorf("it has no option %q", name)
	}
	return i, nil
}

// take chooses an option. One that names Esc as its key may open a field at Enter, so it is given that key.
func (a Asking) take(i int) Choice {
	label := strings.ToLower(a.Options[i].whole())
	if a.Kind == state.AsksPermission && declines().MatchString(label) && strings.Contains(label, "(esc") {
		return Choice{Option: Dismiss}
	}
	return Choice{Option: i}
}

// find returns the first option whose own words pass a test, or -1.
func (a Asking) find(passes func(words string) bool) int {
	return slices.IndexFunc(a.Options, func(o Option) bool {
		if a.describesOptions() {
			return passes(o.Label)
		}
		return passes(quotedInLabel().ReplaceAllString(o.whole(), ""))
	})
}

func isNarrow(words string) bool {
	return !reachesFurther().MatchString(words) && !strings.Contains(strings.ToLower(words), "switch to")
}

func (a Asking) chooseYes() (Choice, error) {
	i := a.find(func(words string) bool {
		if a.Kind == state.AsksPlan { // every yes to a plan leaves plan mode, for the session
			return consents().MatchString(words) && !reachesFurther().MatchString(words)
		}
		return consents().MatchString(words) && isNarrow(words) && !lasts().MatchString(words)
	})
	if i < 0 && a.describesOptions() { // the question itself is what the user consents to
		i = a.find(consents().MatchString)
	}
	if i < 0 {
		return Choice{}, errors.New("none of its options is a plain yes")
	}
	return Choice{Option: i}, nil
}

func (a Asking) chooseNo() (Choice, error) {
	if i := a.find(declines().MatchString); i >= 0 {
		return a.take(i), nil
	}
	if a.Kind == state.AsksQuestion {
		return Choice{}, errors.New("none of its options is a plain no")
	}
	return Choice{Option: Dismiss}, nil
}

func (a Asking) chooseAlways() (Choice, error) {
	i := a.find(func(words string) bool {
		return consents().MatchString(words) && isNarrow(words) && lasts().MatchString(words)
	})
	if i < 0 && a.Kind == state.AsksTrust { // its yes is remembered
		return a.chooseYes()
	}
	if i < 0 || editsFile().MatchString(a.Message) {
		return Choice{}, errors.New("none of its options allows just this from now on")
	}
	return Choice{Option: i}, nil
}

func (a Asking) chooseWords(words string) (Choice, error) {
	if i := a.ownWords(); i >= 0 {
		return Choice{Option: i, Words: words}, nil
	}
	if i, err := a.optionNamed(noneOfTheAbove); err == nil && strings.Contains(a.Footer, "tab ") {
		return Choice{Option: i, Opens: "tab", Words: words}, nil
	}
	if a.Kind != state.AsksPermission && a.Kind != state.AsksPlan {
		return Choice{}, errors.New("it takes no text")
	}
	refusal, err := a.chooseNo()
	if refusal.Option != Dismiss && strings.Contains(a.Footer, "tab to amend") {
		refusal.Opens, refusal.Words = "tab", words
		return refusal, err
	}
	refusal.Message = words
	return refusal, err
}

// chooseSeveral takes numbers or labels, parted by commas.
func (a Asking) chooseSeveral(answer string) (Choice, error) {
	if !strings.Contains(a.Footer, "space to toggle") {
		return Choice{}, errors.New("fl cannot tick its boxes")
	}
	if i, err := a.optionNamed(answer); err == nil { // a label may have a comma of its own
		return Choice{Tick: []int{i}}, nil
	}
	var choice Choice
	for name := range strings.SplitSeq(answer, ",") {
		i, err := a.optionNamed(strings.TrimSpace(name))
		if err != nil {
			return Choice{}, fmt.Errorf("%w; give numbers or labels, such as 1,2", err)
		}
		choice.Tick = append(choice.Tick, i)
	}
	return choice, nil
}
