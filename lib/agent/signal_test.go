package agent

import (
	"encoding/base64"
	"testing"

	"fl/lib/state"
)

func TestReadSignal(t *testing.T) {
	const shells = "2 shells still running"
	leftover := Signal{Body: "state=working:msg=" + base64.StdEncoding.EncodeToString([]byte(shells))}
	for _, test := range []struct {
		kind   string
		signal Signal
		want   Report
	}{
		{kind: "claude", signal: leftover, want: Report{State: state.Working, Message: shells, OnlyShells: true}},
		{kind: Shell, signal: leftover, want: Report{State: state.Working, Message: shells, OnlyShells: true}},
		{kind: "codex", signal: leftover, want: Report{State: state.Working, Message: shells}},
		{kind: Program, signal: Signal{Body: "state=blocked:kind=question"}, want: Report{State: state.Waiting, Question: true}},
		{kind: Program, signal: Signal{Body: "state=unheard-of"}},
		{kind: "claude", signal: Signal{IsTitle: true, Body: "state=done"}},
	} {
		if got := Named(test.kind).ReadSignal(test.signal); got != test.want {
			t.Errorf("%s, %+v: got %+v", test.kind, test.signal, got)
		}
	}
}
