package ui

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/fatih/color"

	"fl/lib/fleet"
	"fl/lib/state"
	"fl/lib/text"
)

// standing is where a task stands, in one word: its agent's state or its work's stage, whichever says more.
type standing struct {
	word string
	look
}

// stuckWord stands for a merge that has failed, and for a verification that needs the user.
const stuckWord = "stuck"

var mergedLook = look{glyph: "✓", colour: color.Faint}

func standingOf(t *fleet.Row) standing {
	ofAgent := standing{word: string(t.State), look: lookOf(t.State)}
	ofWork := func(l look) standing { return standing{word: string(t.Stage), look: l} }
	atRest := t.State == state.Done || t.State == state.Idle || t.State == state.Dormant
	switch {
	case t.State == state.Waiting:
		return ofAgent
	case t.Stage == fleet.Missing:
		return ofWork(look{glyph: "✗", colour: color.FgRed})
	case t.Stage == fleet.Merging, t.Stage == fleet.Verifying:
		return ofWork(look{glyph: "↻", colour: color.FgYellow})
	case t.Stage == fleet.Queued && t.State != state.Failed:
		return ofWork(look{glyph: "…", colour: color.Faint})
	case t.Removed:
		return ofWork(mergedLook)
	case !atRest:
		return ofAgent
	case t.Stage == fleet.MergeFailed:
		return standing{word: stuckWord, look: lookOf(state.Failed)}
	case t.Stage == fleet.Ready: // the glyph still says whether it has been read
		return ofWork(look{glyph: ofAgent.glyph, colour: color.FgGreen})
	case t.Stage == fleet.Merged:
		return ofWork(mergedLook)
	}
	return ofAgent
}

// Mark returns the glyph for where a task stands.
func (s Style) Mark(t *fleet.Row) string {
	of := standingOf(t)
	return s.Paint(of.glyph, of.colour)
}

// Standing returns the glyph and the word for where a task stands.
func (s Style) Standing(t *fleet.Row) string {
	of := standingOf(t)
	return s.Paint(of.glyph+" "+of.word, of.colour)
}

// Counts returns how many tasks stand where, in the order and the words of their rows.
func (s Style) Counts(tasks []*fleet.Row) string {
	var order []standing
	counts := map[string]int{}
	for _, t := range tasks {
		of := standingOf(t)
		if counts[of.word] == 0 {
			order = append(order, of)
		}
		counts[of.word]++
	}
	parts := make([]string, len(order))
	for i, of := range order {
		parts[i] = s.Paint(fmt.Sprint(counts[of.word], " ", of.word), of.colour)
	}
	return strings.Join(parts, gap)
}

// Gist returns what matters most about a task: its question, its failure or its reply, and otherwise its title.
func (s Style) Gist(t *fleet.Row) string {
	gist, _ := s.gist(t)
	return gist
}

// gist also returns how many columns the text gets before any badge has one.
func (s Style) gist(t *fleet.Row) (gist string, claim int) {
	const all, forReply, forTitle = math.MaxInt, 64, 24
	needsUser := t.State == state.Waiting || t.State == state.Failed
	switch {
	case needsUser && t.Message != "":
		return s.Paint(Text(t.Message), color.FgRed), all
	case t.Question != nil:
		return s.Paint(Text(text.Headline(t.Question.Text, text.MaxMessage)), color.FgRed), all
	case Was(t) != "":
		return s.Paint("was "+Was(t)+": ", color.FgYellow) + Text(cmp.Or(t.ReplyLine, t.Title)), forReply
	case t.State == state.Paused:
		return s.Paint(pausedUntil(t), color.FgBlue) + Text(t.Title), forReply
	case t.Stage == fleet.Queued && t.Message != "":
		return titled(s.Dim(Text(t.Message)), t), forReply
	case standingOf(t).word == stuckWord:
		first, _, _ := strings.Cut(string(t.Error), "\n")
		return s.Paint(Text(first), color.FgRed), all
	case t.Unfinished != nil && !t.State.Busy() && !t.Removed:
		return titled(s.Paint("unfinished", color.FgYellow), t), forReply
	}
	gist, claim = Text(t.Title), forTitle
	if t.ReplyLine != "" && !t.State.Busy() {
		gist, claim = Text(t.ReplyLine), forReply
		if text.EndsWithQuestion(string(t.ReplyLine)) {
			gist, claim = s.Paint(gist, color.FgYellow), all
		}
	}
	if t.Background > 0 {
		gist += s.Dim(fmt.Sprintf(" (%d in the background)", t.Background))
	}
	return gist, claim
}

func pausedUntil(t *fleet.Row) string {
	if t.ResumesAt == nil {
		return "usage limit: "
	}
	return "until " + Clock(*t.ResumesAt) + ": "
}

// Clock returns a time in the coming week, with its day unless it is soon.
func Clock(t time.Time) string {
	if time.Until(t) < 20*time.Hour {
		return t.Local().Format("15:04")
	}
	return t.Local().Format("Mon 15:04")
}

// titled follows some words with the task's title, if it has one.
func titled(words string, t *fleet.Row) string {
	if t.Title == "" {
		return words
	}
	return words + ": " + Text(t.Title)
}
