package fleet

import (
	"testing"
	"time"

	"fl/lib/state"
)

func TestTimeWorkedLeavesOutWaitingAndRest(t *testing.T) {
	at := func(minute int) time.Time { return time.Unix(1e9, 0).Add(time.Duration(minute) * time.Minute) }
	events := []state.Event{
		{Time: at(0), Type: "spawn"},
		{Time: at(1), Type: "state", State: state.Working},
		{Time: at(3), Type: "state", State: state.Waiting},
		{Time: at(20), Type: "state", State: state.Working},
		{Time: at(21), Type: "check", State: state.Working},
		{Time: at(24), Type: "state", State: state.Done},
		{Time: at(50), Type: "state", State: state.Working},
	}
	for current, want := range map[state.State]time.Duration{state.Working: 16 * time.Minute, state.Dormant: 6 * time.Minute} {
		if got := timeWorked(events, current, at(60)); got != want {
			t.Errorf("%s: got %v, want %v", current, got, want)
		}
	}
}
