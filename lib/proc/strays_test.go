package proc

import (
	"slices"
	"testing"
)

func TestStraysAreAllButTheHelpers(t *testing.T) {
	const holder, agent, server, itsChild, command, orphan, daemon, stranger = 10, 11, 12, 13, 14, 15, 16, 17
	byPID := map[int]described{}
	add := func(pid, parent, session int, marks ...string) {
		byPID[pid] = described{info: info{ID: ID{PID: pid}, parent: parent, session: session}, marks: marks}
	}
	add(holder, 1, holder, DetachedMark)
	add(agent, holder, agent)
	add(server, agent, agent)
	add(itsChild, server, agent)
	add(command, agent, command)
	add(orphan, holder, agent)
	add(daemon, 1, daemon, "FL_TASK_ID=a")
	add(stranger, 1, stranger)
	var got []int
	for _, id := range (Tree{Mark: "FL_TASK_ID=a", Parent: ID{PID: holder}, Root: ID{PID: agent}}).straysAmong(byPID) {
		got = append(got, id.PID)
	}
	slices.Sort(got)
	if want := []int{command, orphan, daemon}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
