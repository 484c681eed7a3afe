// Package land brings a task's work into its target.
//
// A merge is built off to the side, from pinned commits, and the target only ever fast-forwards to it.
// Until that one step nothing has changed, and after it the target holds all of the work.
package land

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"fl/lib/config"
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
	Each       bool // each task is checked on its own, and not in a batch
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

// Queue merges tasks, each on top of what landed before it, and tells report of each. Those that can are checked as a batch.
// Parents go first. One that fails stops only the tasks that are stacked on it. A single undo reverses them all.
func Queue(ctx context.Context, f *fleet.Fleet, tasks []*fleet.Task, options Options, report func(Result)) {
	q := &queue{
		f: f, options: options, report: report, command: state.NewID(), dryRunTips: map[string]string{},
		expected: Expect(ctx, f, tasks, options.Expect), alone: len(tasks) == 1,
	}
	if options.DryRun {
		q.usersFiles = usersFiles{}
	}
	for _, together := range q.split(ctx, fleet.ParentsFirst(tasks)) {
		q.mergeTogether(ctx, together)
	}
}

// SortAsQueued puts results in the order of their queue. A batch reports those that land first.
func SortAsQueued(results []Result, tasks []*fleet.Task) {
	ordered := fleet.ParentsFirst(tasks)
	position := func(r Result) int { return slices.IndexFunc(ordered, func(t *fleet.Task) bool { return t.ID == r.ID }) }
	slices.SortStableFunc(results, func(a, b Result) int { return position(a) - position(b) })
}

// queue is what the merges of one command share.
type queue struct {
	f          *fleet.Fleet
	options    Options
	report     func(Result)
	command    string
	dryRunTips map[string]string
	usersFiles usersFiles // set only in a dry run, since a merge may take long
	expected   Expectation
	alone      bool
	finished   []queued
}

func (q *queue) newMerging(t *fleet.Task) *merging {
	return &merging{
		f: q.f, t: t, Options: q.options, command: q.command, dryRunTips: q.dryRunTips, usersFiles: q.usersFiles,
		expected: q.expected, alone: q.alone, earlier: q.finished,
		result: Result{ID: t.ID, Name: t.Ref, Target: t.Target, Outcome: Empty, Files: []string{}, Held: []string{}},
	}
}

// mergeOne merges a task with a check of its own.
func (q *queue) mergeOne(ctx context.Context, t *fleet.Task) {
	if ctx.Err() != nil {
		return
	}
	m := q.newMerging(t)
	q.finish(ctx, m, m.run(ctx))
}

// finish reports a merge that has ended, with an error or without.
func (q *queue) finish(ctx context.Context, m *merging, err error) {
	if err != nil {
		m.fail(ctx, err)
	}
	q.finished = append(q.finished, queued{task: m.t, outcome: m.result.Outcome})
	m.trace("ended as %s", m.result.Outcome)
	q.report(m.result)
}

// split divides tasks into batches. Those of one target keep their order.
func (q *queue) split(ctx context.Context, tasks []*fleet.Task) [][]*fleet.Task {
	var batches [][]*fleet.Task
	latest := map[[2]string]int{} // the index of each target's last batch
	for _, t := range tasks {
		target := [2]string{t.GitDir, cmp.Or(q.options.Target, t.Target)}
		i, ok := latest[target]
		if ok && mayOvertake(t, slices.Concat(batches[i+1:]...)) && q.mayJoin(ctx, t, batches[i]) {
			batches[i] = append(batches[i], t)
			continue
		}
		latest[target] = len(batches)
		batches = append(batches, []*fleet.Task{t})
	}
	return batches
}

// mayOvertake reports whether a task can land ahead of some that have other targets, with the same outcome.
// It cannot if one of them is to land in its branch, is its target, or is below it in a stack.
func mayOvertake(t *fleet.Task, others []*fleet.Task) bool {
	return !slices.ContainsFunc(others, func(other *fleet.Task) bool {
		if other.GitDir != t.GitDir {
			return false
		}
		return other.Target == t.Branch || other.Branch == t.Target || t.IsStackedOn(other)
	})
}

// confinedAlike reports whether one check may run the code of two tasks. A wrapper confines only the agent.
func confinedAlike(a, b *fleet.Task) bool { return a.Sandbox == b.Sandbox }

// mayJoin reports whether a task can share a check with some of the same target.
// One check runs the code of them all, so they must be confined alike, and a stranger's code shares with none.
func (q *queue) mayJoin(ctx context.Context, t *fleet.Task, batch []*fleet.Task) bool {
	if q.options.Each || q.options.NoCheck || q.options.DryRun {
		return false
	}
	first := batch[0]
	if t.Git == nil || t.Untrusted || first.Untrusted || !confinedAlike(t, first) {
		return false
	}
	if slices.ContainsFunc(batch, func(other *fleet.Task) bool { return other.ID == t.ID }) {
		return false
	}
	settings, describes, err := describing(ctx, q.f, t)
	if err != nil || settings.Get(config.Check) == "" {
		return false
	}
	return !describes || !slices.ContainsFunc(batch, t.IsStackedOn) // a child is described once its parent has landed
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
