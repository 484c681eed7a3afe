package proc

import (
	"context"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"fl/lib/fsutil"
)

// Tree is everything that one agent started.
type Tree struct {
	Mark   string // an environment entry that they inherit, which finds those that were orphaned
	Parent ID     // a process whose descendants belong, though it does not
	Root   ID     // a process that belongs, with its descendants
	Dir    string // a folder that was made for the agent, if any, which finds orphans whose environment is withheld
	Spared []ID   // processes that do not belong, nor any below them but Root and its descendants
}

// members returns the tree's processes, and those below any of known.
func (t Tree) members(known []ID) ([]ID, error) {
	byPID, err := census()
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	return t.membersAmong(byPID, known), nil
}

func (t Tree) membersAmong(byPID map[int]described, known []ID) (found []ID) {
	s := search{Tree: t, byPID: byPID, known: known, verdicts: map[int]bool{os.Getpid(): false}}
	for _, p := range byPID {
		if s.belongs(p.PID) {
			found = append(found, p.ID)
		}
	}
	return found
}

// search decides, for each process of one census, whether it is in a tree.
type search struct {
	Tree
	byPID    map[int]described
	known    []ID
	verdicts map[int]bool
}

func (s search) belongs(pid int) bool {
	verdict, decided := s.verdicts[pid]
	p, running := s.byPID[pid]
	if decided || !running {
		return verdict
	}
	s.verdicts[pid] = false // a table read while pids are reused can hold a cycle
	s.verdicts[pid] = s.decide(p)
	return s.verdicts[pid]
}

func (s search) decide(p described) bool {
	switch {
	case slices.Contains(p.marks, DetachedMark):
		return false
	case s.isSpared(p):
		return false
	case p.ID == s.Root, slices.Contains(s.known, p.ID), slices.Contains(p.marks, s.Mark):
		return true
	case s.Parent.PID > 0 && s.byPID[p.parent].ID == s.Parent:
		return true
	case s.belongs(p.parent):
		return true
	}
	return p.withheld && s.isOwnOrphan(p)
}

func (s search) isSpared(p described) bool {
	if len(s.Spared) == 0 {
		return false
	}
	for range s.byPID { // a bound, in case of a cycle
		if p.ID == s.Root || p.PID == 0 {
			return false
		}
		if slices.Contains(s.Spared, p.ID) {
			return true
		}
		p = s.byPID[p.parent]
	}
	return false
}

// isOwnOrphan finds, by its session or its directory, an orphan that cannot be asked for its mark.
func (s search) isOwnOrphan(p described) bool {
	const initPID = 1
	if p.parent != initPID {
		return false
	}
	leadsSession := func(id ID) bool { return id.PID == p.session && id.PID > 0 }
	if leadsSession(s.Root) || slices.ContainsFunc(s.known, leadsSession) || s.belongs(p.session) {
		return true
	}
	if s.Dir == "" || p.hasTerminal || !fsutil.Within(p.dir, s.Dir) {
		return false
	}
	// It is the user's own if launchd or a shell that still runs began it, or if anything in its session is known to be theirs.
	if _, running := s.byPID[p.session]; running && p.session != p.PID {
		return false
	}
	for _, other := range s.byPID {
		if other.session == p.session && !other.withheld && !slices.Contains(other.marks, s.Mark) {
			return false
		}
	}
	return true
}

// End asks the tree's processes to exit, kills those left after grace, and returns once none remains.
// It reports whether there were any. The caller is spared, so an agent can stop itself.
func (t Tree) End(ctx context.Context, grace time.Duration) (found bool, err error) {
	const killWait = 5 * time.Second
	var members []ID
	for start := time.Now(); ; found = true {
		if members, err = t.members(members); err != nil || len(members) == 0 {
			return found, err
		}
		late := time.Since(start) - grace
		if late > killWait {
			return true, fmt.Errorf("process %d does not end", members[0].PID)
		}
		// Interactive shells ignore TERM, and a stopped process acts on nothing until CONT.
		signals, patience := []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGCONT}, -late
		if late >= 0 {
			signals, patience = []syscall.Signal{syscall.SIGKILL}, time.Second
		}
		for _, id := range members {
			id.signal(signals...)
		}
		Await(ctx, patience, func() bool { return !slices.ContainsFunc(members, ID.Alive) })
		if ctx.Err() != nil {
			return true, ctx.Err()
		}
	}
}
