package spawn

import (
	"slices"
	"strings"

	"fl/lib/fault"
)

// refuseCycle finds the first tasks of a batch that wait for each other, and sets the err of the first of those.
// It need look no further than the batch, since no older task can wait for a new one.
func refuseCycle(batch []*spawning) {
	cycle := findCycle(batch)
	if cycle == nil {
		return
	}
	var names []string
	for _, s := range cycle {
		names = append(names, s.record.Name)
	}
	cycle[0].err = fault.New(fault.Usage, "these tasks wait for each other: %s", strings.Join(names, " after ")).
		Hint("take one after out")
}

// findCycle returns tasks of which each waits for the next, and the last is the first again. It returns nil if there are none.
func findCycle(batch []*spawning) []*spawning {
	search := cycleSearch{byID: map[string]*spawning{}, acyclic: map[*spawning]bool{}}
	for _, s := range batch {
		search.byID[s.record.ID] = s
	}
	for _, s := range batch {
		if cycle := search.visit(s, nil); cycle != nil {
			return cycle
		}
	}
	return nil
}

// cycleSearch is a depth-first search along what tasks wait for.
type cycleSearch struct {
	byID    map[string]*spawning
	acyclic map[*spawning]bool // the tasks that are known to lead to no cycle
}

// visit returns a cycle that s leads to, or nil. Path is the tasks by which s was reached.
func (c cycleSearch) visit(s *spawning, path []*spawning) []*spawning {
	if s == nil || s.record.Queue == nil || c.acyclic[s] {
		return nil
	}
	if i := slices.Index(path, s); i >= 0 {
		return append(path[i:], s)
	}
	path = append(path, s)
	for _, prerequisite := range s.record.Queue.After {
		if cycle := c.visit(c.byID[prerequisite.ID], path); cycle != nil {
			return cycle
		}
	}
	c.acyclic[s] = true
	return nil
}
