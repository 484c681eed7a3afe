package land

import (
	"fmt"
	"testing"

	"fl/lib/fleet"
	"fl/lib/state"
)

func TestLineups(t *testing.T) {
	named := func(name, group, target string) *fleet.Task {
		return &fleet.Task{Ref: name, Task: state.Task{ID: name, Group: group, Target: target}}
	}
	a, b, c, apart := named("a", "", "main"), named("b", "", "main"), named("c", "", "main"), named("apart", "", "dev")
	x1, x2, y1, y2 := named("x1", "x", "main"), named("x2", "x", "main"), named("y1", "y", "main"), named("y2", "y", "main")
	for _, test := range []struct {
		tasks     []*fleet.Task
		conflicts []fleet.Conflict
		want      string
	}{
		{tasks: []*fleet.Task{a, b, apart, c}, want: "[[a b c] [apart]]"},
		{tasks: []*fleet.Task{a, b, c}, conflicts: []fleet.Conflict{{A: b, B: c}}, want: "[[a b] [a c]]"},
		{tasks: []*fleet.Task{x1, x2, y1, y2}, want: "[[x1 y1] [x1 y2] [x2 y1] [x2 y2]]"},
	} {
		var got [][]string
		for _, lineup := range lineups(test.tasks, test.conflicts) {
			got = append(got, fleet.Refs(lineup))
		}
		if fmt.Sprint(got) != test.want {
			t.Errorf("got %v, want %s", got, test.want)
		}
	}
}
