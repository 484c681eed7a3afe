// Package land brings a task's work into its target.
//
// A merge is built off to the side, from pinned commits, and the target only ever fast-forwards to it.
// Until that one step nothing has changed, and after it the target holds all of the work.
package land

import (
	"context"
	"fmt"
	"strings"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/state"
)

// Options says how to merge.
type Options struct {
	Keep       bool // the task stays
	Stop       bool // a busy agent is stopped first
	Committed  bool // only commits land, and the agent may be busy
	Approved   bool // only content that was approved lands
	Resolve    bool // a conflict or a failed check goes back to the agent
	Push       bool // the merge is built on the target's upstream, and pushed there first
	DryRun     bool
	NoCheck    bool
	NoSquash   bool
	NoVerify   bool // the pre-commit and commit-msg hooks, and the search for conflict markers, are skipped
	Unfinished bool // work lands even if its last turn did not finish
	Message    string
	Messages   map[string]string // by the id or the name of a task; they come before Message
	Expect     []string          // if there are any, only work with one of these ids lands
	Include    []string          // held-back files that land, and dropped ones whose removal does
	Target     string            // the tasks' new target, if it is to change
}

// Outcome is how a merge ended.
type Outcome string

// The outcomes.
const (
	Merged      Outcome = "merged"
	Empty       Outcome = "empty"
	Conflicted  Outcome = "conflict"
	CheckFailed Outcome = "check-failed"
	Refused     Outcome = "refused"
	Errored     Outcome = "error"
)

// Result is what became of one task.
type Result struct {
	Name    string   `json:"name"`
	Outcome Outcome  `json:"result"`
	Commit  *string  `json:"commit"`
	Files   []string `json:"files"` // that landed, or that conflict
	Held    []string `json:"held"`  // that were held back

	Pushed  fleet.NullString `json:"pushed"` // the upstream that got the commit
	ID      string           `json:"id"`
	Message *string          `json:"message"` // of the commit

	Target      string   `json:"-"`
	Uncommitted []string `json:"-"` // the files among them that the task had not committed
	Again       []string `json:"-"` // in a task's second merge, the files that it changes or deletes
	Removed     bool     `json:"-"`
	Err         error    `json:"-"`
}

// Queue merges tasks in turn, each on top of what landed before it, and tells report of each.
// Parents go first. One that fails stops only the tasks that are stacked on it. A single undo reverses them all.
func Queue(ctx context.Context, f *fleet.Fleet, tasks []*fleet.Task, options Options, report func(Result)) {
	command, dryRunTips := state.NewID(), map[string]string{}
	expected := Expect(ctx, f, tasks, options.Expect)
	var earlier []queued
	for _, t := range fleet.ParentsFirst(tasks) {
		if ctx.Err() != nil {
			return
		}
		m := &merging{f: f, t: t, Options: options, command: command, dryRunTips: dryRunTips, expected: expected, alone: len(tasks) == 1}
		m.result = Result{ID: t.ID, Name: t.Ref, Target: t.Target, Outcome: Empty, Files: []string{}, Held: []string{}}
		m.earlier = earlier
		if err := m.run(ctx); err != nil {
			m.fail(ctx, err)
		}
		earlier = append(earlier, queued{task: t, outcome: m.result.Outcome})
		m.trace("ended as %s", m.result.Outcome)
		report(m.result)
	}
}

// fail records why a merge did not happen. A refusal is only for now, and leaves no mark.
func (m *merging) fail(ctx context.Context, err error) {
	if m.Push {
		keepPushInHint(err)
	}
	m.result.Err, m.result.Outcome = err, Errored
	switch fault.CodeOf(err) {
	case fault.Refused, fault.Cancelled:
		m.result.Outcome = Refused
		return
	case fault.Conflict:
		m.result.Outcome = Conflicted
	case fault.CheckFailed:
		m.result.Outcome = CheckFailed
	}
	const most = 2000
	reason := fmt.Sprintf("%.*s", most, err)
	ofCheck := m.result.Outcome == CheckFailed && !m.Committed // a check of the commits alone says nothing of the rest
	if m.step == nil || reason == m.t.Error {
		return
	}
	m.f.Store.Log(state.NewEvent(&m.t.Task, "merge-failed", m.t.Status.State, strings.TrimSuffix(firstLine(reason), ":")))
	if err := m.f.Store.UpdateTask(context.WithoutCancel(ctx), m.t.ID, func(r *state.Task) { r.Error, r.ErrorOfCheck = reason, ofCheck }); err != nil {
		m.f.Note("cannot record the failure: %v", err)
	}
}

func conflictError(t *fleet.Task, files []string) error {
	return fault.New(fault.Conflict, "%s conflicts with %s in %s", t.Ref, t.Target, fault.List(files)).
		Hint("hand it back to its agent: fl merge --resolve %s", t.Ref)
}
