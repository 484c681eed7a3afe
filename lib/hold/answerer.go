package hold

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"fl/lib/agent"
	"fl/lib/fault"
	"fl/lib/text"
)

// answerer presses the keys of one answer.
type answerer struct {
	*holder
	asked     *question
	signature string // of the dialog that the keys are for
	pressed   bool
}

// whenShown waits until the dialog is drawn as ready wants it. Ready runs under the lock, and may press a key.
func (a *answerer) whenShown(ready func(agent.Menu) bool) error {
	return a.whileAsked(func() bool {
		menu, found := a.kind.ReadMenu(a.holder)
		return found && menu.Signature() == a.signature && ready(menu)
	})
}

// whileAsked waits for ready, unless the question ends first.
func (a *answerer) whileAsked(ready func() bool) error {
	limit := briefTime
	if a.pressed {
		limit = confirmTime
	}
	var done, ended bool
	a.await(limit, func() bool {
		ended = a.questions.current != a.asked
		done = !ended && ready()
		return ended || done
	})
	switch {
	case done:
		return nil
	case ended || !a.pressed:
		return a.questionChanged()
	}
	return a.notTaken()
}

func (a *answerer) notTaken() error {
	return fault.New(fault.Failed, "keys were pressed, but %s has not taken the answer", a.Task.Name).
		Hint("see its screen: fl peek %s", a.Task.Name).Offer(fault.ShowTerminal, a.Task.ID)
}

// key presses a named key, or types text. The lock must be held.
func (a *answerer) key(name string) bool {
	a.write([]byte(keyInput(name, a.screen.ApplicationCursor())))
	a.pressed = true
	a.trust.lastKey = a.tracker.now
	return true
}

func (a *answerer) choose(choice agent.Choice) error {
	var menu agent.Menu
	var readsLines bool
	err := a.whenShown(func(shown agent.Menu) bool {
		menu, readsLines = shown, a.lineMode()
		return true
	})
	if err != nil {
		return err
	}
	switch {
	case choice.Tick != nil:
		err = a.tick(choice.Tick, len(a.asked.Options))
	case choice.Option == agent.Dismiss:
		err = a.dismiss()
	case menu.Layout == agent.Prompt:
		err = a.spell(menu.Options[choice.Option].Spelled)
	case readsLines:
		err = a.spell(strconv.Itoa(choice.Option + 1))
	case choice.Words != "":
		err = a.fillIn(choice, menu)
	default:
		err = a.pick(choice.Option, menu)
	}
	if err != nil {
		return err
	}
	return a.awaitTaken()
}

// dismiss presses Esc, and once more if the dialog is still up much later. A busy agent can lose a lone Esc, by reading it
// together with what follows. No other key is repeated, since a second one could allow something.
func (a *answerer) dismiss() error {
	const patience = 5 * time.Second
	if err := a.whenShown(func(agent.Menu) bool { return a.key("esc") }); err != nil {
		return err
	}
	if !a.await(patience, func() bool { return !a.isStillUp() }) {
		a.locked(func() {
			if a.isStillUp() {
				a.key("esc")
			}
		})
	}
	return nil
}

// isStillUp reports whether the screen shows the dialog that the keys are for. The lock must be held.
func (a *answerer) isStillUp() bool {
	menu, found := a.kind.ReadMenu(a.holder)
	stillAsked := a.questions.current == a.asked // the next dialog may read the same
	return stillAsked && found && menu.Signature() == a.signature
}

// pick takes an option: with Enter or, in a list that shows no cursor, with its number.
func (a *answerer) pick(option int, menu agent.Menu) error {
	if menu.Cursor >= 0 {
		return a.pressOn(option, "enter")
	}
	const mostDigits = 9
	if menu.Layout != agent.List || option >= mostDigits || !strings.Contains(strings.ToLower(menu.Footer), "select") {
		return a.unreadable(condition{message: a.asked.asking.Message, dialog: true})
	}
	return a.whenShown(func(agent.Menu) bool { return a.key(strconv.Itoa(option + 1)) })
}

// pressOn moves the cursor to an option, one step at a time, and there presses a key if one is given.
func (a *answerer) pressOn(option int, key string) error {
	left := -1 // where the cursor was at the last step
	return a.whenShown(func(menu agent.Menu) bool {
		if menu.Cursor == option {
			return key == "" || a.key(key)
		}
		if menu.Cursor >= 0 && menu.Cursor != left {
			left = menu.Cursor
			a.key(arrowTowards(menu, option))
		}
		return false
	})
}

func arrowTowards(menu agent.Menu, option int) string {
	back, forth := "up", "down"
	if menu.Layout == agent.Buttons {
		back, forth = "left", "right"
	}
	if option < menu.Cursor {
		return back
	}
	return forth
}

// tick leaves just the chosen boxes ticked, and goes on to the next page.
func (a *answerer) tick(chosen []int, boxes int) error {
	for box := range boxes {
		wanted := slices.Contains(chosen, box)
		var isRight bool
		err := a.whenShown(func(menu agent.Menu) bool {
			isRight = menu.Options[box].Ticked == wanted
			return true
		})
		if err == nil && !isRight {
			err = a.pressOn(box, "space")
		}
		if err == nil {
			err = a.whenShown(func(menu agent.Menu) bool { return menu.Options[box].Ticked == wanted })
		}
		if err != nil {
			return err
		}
	}
	return a.pressOn(chosen[0], "right")
}

// spell types an answer at a prompt. A program that takes single keys has its answer at once, and gets no Enter.
func (a *answerer) spell(word string) error {
	var readsLines bool
	err := a.whenShown(func(agent.Menu) bool {
		readsLines = a.lineMode()
		if readsLines {
			return a.key(word + "\r")
		}
		return a.key(word)
	})
	if err != nil || readsLines {
		return err
	}
	time.Sleep(settleTime)
	a.locked(func() {
		if a.isStillUp() {
			a.key("enter")
		}
	})
	return nil
}

// fillIn types into an option's field, and presses Enter once the words show there.
func (a *answerer) fillIn(choice agent.Choice, menu agent.Menu) error {
	var err error
	if menu.Cursor >= 0 {
		err = a.pressOn(choice.Option, choice.Opens)
	} else {
		err = a.pick(choice.Option, menu)
	}
	if err != nil {
		return err
	}
	time.Sleep(settleTime) // for the field to open
	words := strings.Join(strings.Fields(text.Printable(choice.Words)), " ")
	var before int
	err = a.whileAsked(func() bool {
		before = a.echoes(words)
		return a.key(ansi.BracketedPasteStart + words + ansi.BracketedPasteEnd)
	})
	if err != nil {
		return err
	}
	if err := a.whileAsked(func() bool { return a.echoes(words) > before }); err != nil {
		return err
	}
	const pasteTime = 100 * time.Millisecond // an Enter that comes hard on a paste is taken for a part of it
	time.Sleep(pasteTime)
	return a.whileAsked(func() bool { return a.key("enter") })
}

// echoes counts the places where the screen shows the end of some words, or a stand-in for a long paste.
func (a *answerer) echoes(words string) int {
	const enough = 12
	shown := agent.Squeezed(strings.NewReplacer("│", "", "┃", "").Replace(strings.Join(a.Lines(), "")))
	typed := []rune(agent.Squeezed(words))
	return strings.Count(shown, string(typed[max(0, len(typed)-enough):])) + strings.Count(shown, "[Pasted")
}

// awaitTaken waits until the dialog has gone, or another has taken its place.
func (a *answerer) awaitTaken() error {
	lastShown := time.Now()
	taken := a.await(confirmTime, func() bool {
		if a.questions.current != a.asked {
			return true
		}
		menu, found := a.kind.ReadMenu(a.holder)
		if found && !a.lineMode() {
			lastShown = time.Now()
			return menu.Signature() != a.signature
		}
		if time.Since(lastShown) < settleTime {
			return false
		}
		a.tracker.submitted()
		return true
	})
	if !taken {
		return a.notTaken()
	}
	return nil
}

// confirm goes through a page that only asks whether the answer was meant.
func (a *answerer) confirm() error {
	var next agent.Menu
	var confirms bool
	a.locked(func() {
		menu, found := a.kind.ReadMenu(a.holder)
		next, confirms = menu, found && a.questions.current == a.asked && menu.Confirms()
	})
	if !confirms {
		return nil
	}
	time.Sleep(settleTime) // for it to be whole, and to take keys
	a.locked(func() {
		if menu, found := a.kind.ReadMenu(a.holder); found && menu.Confirms() {
			next = menu
		}
	})
	a.signature = next.Signature()
	return a.choose(agent.Choice{Option: 0})
}
