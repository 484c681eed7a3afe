package ui

import (
	"strings"
	"testing"

	"fl/lib/fleet"
	"fl/lib/state"
)

func TestDetailShowsAQuestionOnce(t *testing.T) {
	row := &fleet.Row{
		State:    state.Waiting,
		Message:  "answer: Which colour?",
		Question: &state.Question{Kind: state.AsksQuestion, Text: "Which colour?", Options: []string{"Red", "Blue"}},
	}
	s := Style{Terminal: true}
	whole := strings.Join(s.Detail(row, nil, ""), "\n")
	if strings.Count(whole, "Which colour?") != 1 || strings.Contains(whole, "yes") {
		t.Errorf("want the question once, and no offer of yes:\n%s", whole)
	}
	if below := strings.Join(s.DetailBelowQuestion(row, nil, ""), "\n"); strings.Contains(below, "Which colour?") {
		t.Errorf("the question is repeated:\n%s", below)
	}
}

func TestSmallUsageIsNotRoundedUp(t *testing.T) {
	row := &fleet.Row{Usage: &fleet.Usage{Input: 21000, Output: 20}}
	if got, want := usageOf(row), "21.0k in, 20 out, 0 cached"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
