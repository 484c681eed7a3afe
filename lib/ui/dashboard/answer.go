package dashboard

import (
	"fmt"
	"slices"
	"strconv"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/state"
	"fl/lib/text"
	"fl/lib/ui"
)

// asking returns the task under the cursor if the keys would now answer its question, and otherwise nil.
func (d *dashboard) asking() *fleet.Row {
	if d.input != nil || d.menu != nil || d.question != nil || d.overlay != nil || d.away != nil {
		return nil
	}
	if t := d.current(); t != nil && d.isUnanswered(t) {
		return t
	}
	return nil
}

func (d *dashboard) isUnanswered(t *fleet.Row) bool {
	return t.Question != nil && d.answered[t.ID] != t.Question.ID
}

// answerKey gives the choice that a key stands for to the question under the cursor.
func (d *dashboard) answerKey(key, choice string) {
	t := d.asking()
	if t == nil {
		d.explainNoQuestion()
		return
	}
	if number, err := strconv.Atoi(choice); err == nil && number > len(t.Question.Options) {
		d.complain(fmt.Sprintf("%s offers no option %d", t.Ref, number))
		return
	}
	d.decide(key, func() { d.sendAnswer(t, choice) })
}

func (d *dashboard) explainNoQuestion() {
	t := d.current()
	switch {
	case t == nil || d.overlay != nil || t.Question != nil:
	case t.State == state.Waiting:
		d.complain("fl cannot read what " + t.Ref + " asks; Enter opens its terminal")
	default:
		d.tell(t.Ref + " is not asking anything")
	}
}

// digit picks an option of the question under the cursor or, for a task that asks nothing, a follow-up.
func (d *dashboard) digit(key string) string {
	if t := d.current(); t != nil && t.State != state.Waiting && key <= "2" {
		return d.followUp(int(key[0] - '1'))
	}
	d.answerKey(key, key)
	return ""
}

// answerInWords asks first, since a line that was meant for another window can open the input and fill it.
func (d *dashboard) answerInWords(t *fleet.Row, words string) {
	d.question = &question{
		text: fmt.Sprintf("Answer %s with %q?", t.Ref, text.Headline(words, 100)),
		yes:  func() { d.sendAnswer(t, words) },
		back: d.view,
	}
}

// sendAnswer answers the question that a row has, and no later one, and moves on to the next task that waits.
func (d *dashboard) sendAnswer(t *fleet.Row, choice string) {
	d.answered[t.ID] = t.Question.ID
	d.start(job{
		doing:  "answering " + t.Ref + "…",
		done:   "answered " + t.Ref,
		stdin:  choice,
		failed: func(fault.Code, string) { delete(d.answered, t.ID) },
	}, []string{"answer", "--expect=" + t.Question.ID, byID(t)[0], "-"})
	if d.selected != t.ID { // the user has moved on by themselves
		return
	}
	tasks := d.visible()
	at := slices.IndexFunc(tasks, func(other *fleet.Row) bool { return other.ID == t.ID })
	for _, next := range slices.Concat(tasks[at+1:], tasks[:max(at, 0)]) {
		unreadable := next.State == state.Waiting && next.Question == nil
		if unreadable || d.isUnanswered(next) {
			d.selected = next.ID
			d.jumps++
			return
		}
	}
}

// answerHints returns the keys that answer a question, in pairs with what they do.
func answerHints(q *state.Question) (pairs []string) {
	if ui.TakesYesOrNo(q) {
		pairs = append(pairs, "y", "yes", "N", "no")
	}
	if len(q.Options) > 0 {
		pairs = append(pairs, fmt.Sprint("1-", min(len(q.Options), 9)), "option")
	}
	return append(pairs, "i", "in words")
}
