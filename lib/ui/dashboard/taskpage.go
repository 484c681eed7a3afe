package dashboard

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fatih/color"

	"fl/lib/fleet"
	"fl/lib/land"
	"fl/lib/text"
	"fl/lib/ui"
)

// taskPage opens with what a small preview must not hide: the question, a running check or the reply. The details follow.
func taskPage(ctx context.Context, f *fleet.Fleet, s ui.Style, t *fleet.Task) ([]string, error) {
	const checkLines = 6
	events, err := f.Events(ctx, t)
	row := t.Row()
	var suggestions []string
	for i, next := range followUps(row) {
		suggestions = append(suggestions, s.Bold(fmt.Sprint(i+1))+" "+next.title)
	}
	var opening []string
	detail := s.Detail
	switch reply := t.Reply(); {
	case row.Question != nil:
		opening = questionLines(s, row)
		detail = s.DetailBelowQuestion
	case land.RunningCheck(t) != nil:
		opening = checkPage(s, t, checkLines)
	case reply != "" && !row.State.Busy():
		opening = paragraphs(s, reply)
	}
	if opening != nil {
		opening = append(opening, "")
	}
	return append(opening, wrapped(s, detail(row, events, strings.Join(suggestions, "   ")))...), err
}

// paragraphs returns an agent's text as safe lines that fit.
func paragraphs(s ui.Style, content string) []string {
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(content)) {
		lines = append(lines, ui.Text(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")))
	}
	return wrapped(s, lines)
}

// questionLines puts the options before a long text, so that they are in view.
func questionLines(s ui.Style, t *fleet.Row) []string {
	const short = 4
	var options []string
	for i, label := range t.Question.Options {
		options = append(options, s.Bold(fmt.Sprint(i+1))+"  "+ui.Text(label))
	}
	options = wrappedIfAny(s, options)
	heading := []string{s.Fit(s.Paint(fmt.Sprintf("%s asks (%s):", ui.Text(t.Ref), ui.Text(t.Question.Kind)), color.FgRed, color.Bold))}
	body := paragraphs(s, t.Question.Text)
	if len(body) > short {
		return slices.Concat(heading, options, []string{""}, body)
	}
	return slices.Concat(heading, body, []string{""}, options)
}

// checkPage returns the last lines of the check that is running or, with none, of the last one.
func checkPage(s ui.Style, t *fleet.Task, most int) []string {
	check := land.RunningCheck(t)
	if check == nil {
		check = t.Check
	}
	if check == nil {
		return []string{s.Dim("no check has run; C runs it")}
	}
	log, err := land.ReadLog(check.Log, 0)
	if err != nil {
		return errorPage(s, err)
	}
	lines := strings.Split(strings.TrimSpace(log.Lines+log.Partial), "\n")
	lines = paragraphs(s, strings.Join(lines[max(0, len(lines)-most):], "\n"))
	verdict := s.Bold(ui.Text(fmt.Sprintf("check %s: %s", check.Result, text.Headline(check.Command, text.MaxMessage))))
	return append(lines[max(0, len(lines)-most):], s.Fit(verdict))
}
