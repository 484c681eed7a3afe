package hold

import (
	"strings"
	"testing"
	"time"

	"fl/lib/agent"
	"fl/lib/state"
)

func TestPauseOutlastsAllButATurn(t *testing.T) {
	tr := newTracker(agent.Named("claude"), "", state.Turn{}, time.Unix(0, 0))
	tr.hook(agent.Hook{Event: "UserPromptSubmit"})
	tr.report("state=error")
	tr.meetLimit(agent.TurnFailure{Resets: time.Unix(60, 0)})
	for _, report := range []string{"working", "blocked", "error", "working", "done", "idle"} { // menus and local commands
		tr.report("state=" + report)
		if got := tr.current().state; got != state.Paused || tr.last.Unfinished != state.Limited || tr.failures != 1 {
			t.Fatalf("after %s it is %s, with %+v and %d failures", report, got, tr.last, tr.failures)
		}
	}
	tr.hook(agent.Hook{Event: "UserPromptSubmit"})
	if got := tr.current().state; got != state.Working || !tr.resumesAt().IsZero() {
		t.Errorf("in a new turn it is %s, until %v", got, tr.resumesAt())
	}
}

func TestLimitWithoutResetIsTriedLessAndLess(t *testing.T) {
	tr := newTracker(agent.Named("codex"), "", state.Turn{}, time.Now())
	for _, minutes := range []time.Duration{5, 10, 20, 40, 60, 60} {
		tryAt := tr.meetLimit(agent.TurnFailure{}).tryAt
		if got := tryAt.Sub(tr.now); got != minutes*time.Minute {
			t.Errorf("it is tried after %v, want %d minutes", got, minutes)
		}
		if strings.Contains(tryAt.String(), "m=") {
			t.Errorf("%v is by a clock that stops while the machine sleeps", tryAt)
		}
	}
}
