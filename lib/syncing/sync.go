// Package syncing brings targets up to date with their remotes, and tasks with their targets.
//
// Package rebase works out a task's new commits, index and files off to the side, so a conflict changes nothing.
package syncing

import (
	"context"
	"errors"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/rebase"
	"fl/lib/state"
)

// Options says how to sync.
type Options struct {
	Resolve bool // a conflict goes to the task's agent
}

// Outcome is how the sync of a task ended.
type Outcome string

// The outcomes.
const (
	Current    = Outcome(rebase.Current)
	Rebased    = Outcome(rebase.Rebased)
	Merged     = Outcome(rebase.Merged)
	Conflicted = Outcome("conflict")
	Refused    = Outcome("refused")
	Errored    = Outcome("error")
)

// Result is what became of one task. fl-json(5) describes the fields.
type Result struct {
	Name    string           `json:"name"`
	Outcome Outcome          `json:"result"`
	Onto    string           `json:"onto"`
	Commit  fleet.NullString `json:"commit"`
	Dropped int              `json:"dropped"`
	Files   []string         `json:"files"` // that conflict

	Commits   int   `json:"-"` // that were rebased
	Published bool  `json:"-"` // it was merged because its commits have been pushed
	Err       error `json:"-"`
}

// Changed reports whether the task has moved.
func (r Result) Changed() bool { return r.Outcome == Rebased || r.Outcome == Merged }

// Tasks brings tasks up to date, several at a time, and returns their results in the order in which it took them.
// One that fails does not stop the rest. A single undo reverses them all.
func Tasks(ctx context.Context, f *fleet.Fleet, tasks []*fleet.Task, options Options) []Result {
	command := state.NewID()
	results := []Result{}
	for _, wave := range inWaves(tasks) {
		if ctx.Err() != nil {
			break
		}
		results = append(results, syncWave(ctx, f, wave, options, command)...)
	}
	return results
}

func syncWave(ctx context.Context, f *fleet.Fleet, wave []*fleet.Task, options Options, command string) []Result {
	results := make([]Result, len(wave))
	branches := &branchCache{byRepo: map[string]git.Refs{}}
	var group errgroup.Group
	group.SetLimit(2 * runtime.NumCPU())
	for i, t := range wave {
		group.Go(func() error {
			y := &taskSync{f: f, t: t, Options: options, command: command, branches: branches}
			y.result = Result{Name: t.Ref, Onto: t.Target, Files: []string{}}
			if err := y.run(ctx); err != nil {
				y.fail(err)
			}
			results[i] = y.result
			return nil
		})
	}
	_ = group.Wait() // each result has its own error
	return results
}

// fail records why a task was not synced.
func (y *taskSync) fail(err error) {
	y.result.Err = err
	switch fault.CodeOf(err) {
	case fault.Refused, fault.Cancelled:
		y.result.Outcome = Refused
	case fault.Conflict:
		y.result.Outcome = Conflicted
	default:
		y.result.Outcome = Errored
	}
	if conflict, ok := errors.AsType[*rebase.Conflict](err); ok {
		y.result.Files = conflict.Files
	}
}

// branchCache reads each repository's branches once for a wave. A branch that has moved since then refuses to be updated.
type branchCache struct {
	mutex  sync.Mutex
	byRepo map[string]git.Refs
}

func (c *branchCache) of(ctx context.Context, repo *git.Repo) (git.Refs, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if refs, known := c.byRepo[repo.Common]; known {
		return refs, nil
	}
	refs, err := repo.Refs(ctx)
	if err == nil {
		c.byRepo[repo.Common] = refs
	}
	return refs, err
}
