package agent

import (
	"slices"
	"strings"

	"fl/lib/state"
)

// View is what an agent's screen shows. It makes up for what the agent does not tell.
type View struct {
	// State is starting, working, waiting at a dialog or, at the input box, how the last turn ended: done, failed or idle.
	// A kind whose hooks tell that gives idle for all three. It is "" for a screen that shows none of these.
	State   state.State
	Message string
	Blank   bool // it shows no conversation yet
	Local   bool // the last thing entered was a slash command that began no turn
	Queued  bool // it keeps a message for later, and runs no hook for that until then
}

// question returns what the view's dialog asks, or "".
func (v View) question() string {
	if v.State != state.Waiting {
		return ""
	}
	return v.Message
}

// ViewCompletesSignals reports whether the kind signals its state, and only its View gives the reason.
func (k Kind) ViewCompletesSignals() bool { return k.profile.view != nil && k.profile.readHook == nil }

// ViewCompletesHooks reports whether the kind's hooks miss some changes of state, which its View shows.
func (k Kind) ViewCompletesHooks() bool { return k.profile.view != nil && k.profile.readHook != nil }

// View reads the agent's screen.
func (k Kind) View(screen []string) View {
	if k.profile.view == nil {
		return View{}
	}
	return k.profile.view(screen)
}

// chatLayout is how an agent draws a conversation above its input box: each item starts at the margin, with a mark.
type chatLayout struct {
	margin  string
	user    string
	answer  []string
	failure []string // the first gives the reason
	cancel  []string
}

// outcome tells from the rows above the input box how the last turn ended.
func (c chatLayout) outcome(rows []string) View {
	var failed View
	for i, row := range slices.Backward(rows) {
		item, atMargin := strings.CutPrefix(row, c.margin)
		switch {
		case !atMargin:
		case hasAnyPrefix(item, c.failure):
			failed.State = state.Failed
			if strings.HasPrefix(item, c.failure[0]) {
				failed.Message = shownErrorText(c.itemText(rows[i:]))
			}
		case strings.HasPrefix(item, c.user) && IsCommand(strings.TrimPrefix(item, c.user)):
			return View{State: state.Idle, Local: true}
		case hasAnyPrefix(item, c.answer):
			return orState(failed, state.Done)
		case hasAnyPrefix(item, c.cancel), strings.HasPrefix(item, c.user):
			return orState(failed, state.Idle)
		}
	}
	return orState(failed, state.Done) // an answer that is longer than the screen
}

func orState(v View, otherwise state.State) View {
	if v.State == "" {
		return View{State: otherwise}
	}
	return v
}

// itemText returns the words of the item that starts at the first row, without its mark.
func (c chatLayout) itemText(rows []string) string {
	words := strings.Fields(rows[0])[1:]
	for _, row := range rows[1:] {
		if !strings.HasPrefix(row, c.margin+"  ") || strings.TrimSpace(row) == "" {
			break
		}
		words = append(words, strings.Fields(row)...)
	}
	return strings.Join(words, " ")
}

// toolDialog reads a dialog in which a tool call that awaits approval has a row "? TOOL WHAT".
func toolDialog(rows []string) View {
	if anyRowHas(rows, "llow once") {
		for _, row := range slices.Backward(rows) {
			if call, found := strings.CutPrefix(Unframed(row), "? "); found {
				words := strings.Fields(strings.TrimRight(call, " ←"))
				return View{State: state.Waiting, Message: asksPermission + strings.Join(words, " ")}
			}
		}
	}
	return View{State: state.Waiting, Message: MenuHeading(rows)}
}

// inputMarks start the first row of an input box: as usual, with yolo, and in shell mode.
var inputMarks = []string{">", "*", "!"}

// isInputRow reports whether a row, less its margin, starts with one of the inputMarks.
func isInputRow(row string) bool {
	mark, _, _ := strings.Cut(row, " ")
	return slices.Contains(inputMarks, mark)
}

// inputRowHasDraft reads the first row of an input box. In shell mode a message would be run, so that counts as a draft.
func inputRowHasDraft(row string) bool {
	mark, typed, _ := strings.Cut(strings.TrimSpace(row), " ")
	isPlaceholder := strings.HasPrefix(typed, "  ") && strings.Contains(typed, "@path/to/file")
	isVimHint := strings.HasPrefix(typed, "  Press '")
	isEmpty := isPlaceholder || isVimHint
	return mark == "!" || !isEmpty
}
