package proc

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// described is a process, with what its environment says of it.
type described struct {
	info
	marks []string // the variables of fl's that it has

	// withheld says that the system will not show its environment, as macOS does not for its own programs, /bin/sh among them.
	withheld bool
	dir      string // the working directory of such a process
}

var latest struct {
	sync.Mutex
	begun time.Time
	byPID map[int]described

	callers atomic.Int32 // that are in census, or waiting for the lock
}

// census reads every process. Callers that wait for one at the same time share it, so ending many trees takes few.
func census() (map[int]described, error) {
	asked := time.Now()
	latest.callers.Add(1)
	latest.Lock()
	defer leaveCensus()
	if latest.begun.After(asked) {
		return latest.byPID, nil
	}
	begun := time.Now()
	all, err := table()
	if err != nil {
		return nil, err
	}
	latest.begun = begun
	latest.byPID = make(map[int]described, len(all))
	for _, p := range all {
		latest.byPID[p.PID] = describe(p)
	}
	return latest.byPID, nil
}

// leaveCensus unlocks the latest census, and drops it if nobody waits for it, since a holder would keep it for days.
func leaveCensus() {
	if latest.callers.Add(-1) == 0 {
		latest.begun = time.Time{}
		latest.byPID = nil
	}
	latest.Unlock()
}

func describe(p info) described {
	entries := environ(p.PID)
	if len(entries) == 0 && withholdsEnvironments {
		return described{info: p, withheld: true, dir: workingDir(p.PID)}
	}
	marks := slices.DeleteFunc(entries, func(entry string) bool { return !strings.HasPrefix(entry, "FL_") })
	return described{info: p, marks: marks}
}

// Marked returns the processes whose environment holds entry, which is one of fl's variables.
func Marked(entry string) ([]ID, error) {
	all, err := census()
	var found []ID
	for _, p := range all {
		if slices.Contains(p.marks, entry) {
			found = append(found, p.ID)
		}
	}
	return found, err
}
