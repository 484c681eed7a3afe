package proc

import (
	"slices"
	"testing"
)

func TestOrphansWhoseEnvironmentIsWithheld(t *testing.T) {
	const agent, orphan, other, ended = 1_000_010, 1_000_020, 1_000_030, 1_000_040
	process := func(pid, parent, session int, marks ...string) described {
		return described{info: info{ID: ID{PID: pid}, parent: parent, session: session}, marks: marks}
	}
	for _, c := range []struct {
		name     string
		session  int
		dir      string
		terminal bool
		others   []described
		want     bool
	}{
		{name: "in the agent's session", session: agent, dir: "/", terminal: true, want: true},
		{name: "in the session of a tool that still runs", session: other, dir: "/", others: []described{process(other, agent, other)}, want: true},
		{name: "left in the worktree by a tool that has ended", session: ended, dir: "/w/a/sub", want: true},
		{name: "a daemon in the worktree", session: orphan, dir: "/w/a", want: true},
		{name: "with a child that has the mark", session: ended, dir: "/w/a", others: []described{process(other, orphan, ended, "FL_TASK_ID=a")}, want: true},
		{name: "in another worktree", session: ended, dir: "/w/a-2"},
		{name: "on the user's terminal", session: ended, dir: "/w/a", terminal: true},
		{name: "begun by a program of the user's that still runs", session: other, dir: "/w/a", others: []described{process(other, 1, other)}},
		{name: "with a child that lacks the mark", session: ended, dir: "/w/a", others: []described{process(other, orphan, ended)}},
	} {
		shell := process(orphan, 1, c.session)
		shell.withheld, shell.dir, shell.hasTerminal = true, c.dir, c.terminal
		byPID := map[int]described{agent: process(agent, 1, agent), orphan: shell}
		for _, p := range c.others {
			byPID[p.PID] = p
		}
		members := Tree{Mark: "FL_TASK_ID=a", Root: ID{PID: agent}, Dir: "/w/a"}.membersAmong(byPID, nil)
		if got := slices.Contains(members, shell.ID); got != c.want {
			t.Errorf("%s: it belongs is %t", c.name, got)
		}
	}
}

func TestEnvironmentInProcArgs(t *testing.T) {
	const opening = "\x02\x00\x00\x00/bin/sh\x00\x00\x00sh\x00FL_TASK_ID=argument\x00"
	for raw, want := range map[string][]string{
		opening + "A=1\x00B=2\x00\x00ptr_munge=\x00": {"A=1", "B=2"},
		opening: nil,
		"":      nil,
	} {
		if got := environmentInProcArgs([]byte(raw)); !slices.Equal(got, want) {
			t.Errorf("%q: got %q", raw, got)
		}
	}
}

func TestASparedProcessKeepsAllBelowItButTheRoot(t *testing.T) {
	const agent, daemon, worker, tool, other = 1_000_010, 1_000_020, 1_000_030, 1_000_040, 1_000_050
	byPID := map[int]described{}
	for pid, parent := range map[int]int{agent: 1, daemon: agent, worker: daemon, tool: worker, other: daemon} {
		byPID[pid] = described{info: info{ID: ID{PID: pid}, parent: parent}, marks: []string{"FL_TASK_ID=a"}}
	}
	for _, c := range []struct {
		tree Tree
		want []ID
	}{
		{tree: Tree{Root: ID{PID: agent}, Mark: "FL_TASK_ID=a"}, want: []ID{{PID: agent}}},
		{tree: Tree{Root: ID{PID: worker}, Mark: "FL_TASK_ID=b"}, want: []ID{{PID: worker}, {PID: tool}}},
	} {
		c.tree.Spared = []ID{{PID: daemon}}
		got := c.tree.membersAmong(byPID, nil)
		slices.SortFunc(got, func(a, b ID) int { return a.PID - b.PID })
		if !slices.Equal(got, c.want) {
			t.Errorf("from %d: got %v, want %v", c.tree.Root.PID, got, c.want)
		}
	}
}
