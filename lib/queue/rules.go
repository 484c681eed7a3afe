package queue

import (
	"fmt"
	"slices"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/lookup"
	"fl/lib/state"
)

// This file has every rule of the queue. It does no I/O, so each rule is a line in a table test.

// facts is what the rules know of one task.
type facts struct {
	id, name string
	repo     string
	agent    string // "" if none has been chosen
	account  string // the agent's login, whose usage limit it shares with others
	batch    string // set if the task waits for one of its batch to ask about trust
	waitsFor *state.Queue

	state    state.State
	stage    fleet.Stage
	held     bool // its holder is running
	claimed  bool // another fl is starting or merging it
	prompted bool
	removed  bool
}

func (t *facts) queued() bool { return t.stage == fleet.Queued }

// probes finds the facts that cost a call of git or the reading of a file. The rules ask only for those that they need.
type probes interface {
	hasMerged(id string) bool
	hasNoChanges(id string) bool
	agentTrustsRepo(id string) bool
}

// verdict is what is to become of a queued task.
type verdict string

const (
	skip      verdict = "is stopped"     // it takes no part until it is resumed
	start     verdict = "starts"         // its turn has come
	wait      verdict = "waits"          // for something that will pass
	needsUser verdict = "needs the user" // what it waits for will not happen by itself
)

// decision is a verdict, with its reason if the task stays queued.
type decision struct {
	verdict verdict
	reason  string
}

func (d decision) String() string {
	if d.reason == "" {
		return string(d.verdict)
	}
	return string(d.verdict) + ": " + d.reason
}

// trustGroup is the tasks for which one agent's question about trust is enough.
type trustGroup struct{ batch, agent, repo string }

func (t *facts) trustGroup() trustGroup {
	return trustGroup{batch: t.batch, agent: t.agent, repo: t.repo}
}

// scheduler decides which queued tasks may start.
type scheduler struct {
	tasks  []*facts
	probes probes
	atWork map[string][]string   // the ids of the busy tasks, by repository
	askers map[trustGroup]*facts // the task that is to ask about trust, or nil once that is settled
	paused map[string]*facts     // a task that a usage limit has paused, by account
}

// newScheduler takes all tasks, queued or not, oldest first.
func newScheduler(tasks []*facts, p probes) *scheduler {
	s := &scheduler{
		tasks:  tasks,
		probes: p,
		atWork: map[string][]string{},
		askers: map[trustGroup]*facts{},
		paused: map[string]*facts{},
	}
	for _, t := range tasks {
		if !t.queued() {
			s.count(t)
		}
	}
	return s
}

// admit takes note that a queued task starts, which bears on the decisions about later ones.
func (s *scheduler) admit(t *facts) {
	t.state = state.Starting
	s.count(t)
}

// count takes note of a task that has left the queue, or never was in it.
func (s *scheduler) count(t *facts) {
	if t.state.Busy() {
		s.atWork[t.repo] = append(s.atWork[t.repo], t.id)
	}
	if t.state == state.Paused { // it takes no slot, so that other agents go on
		s.paused[t.account] = t
	}
	group := t.trustGroup()
	atRest := t.held && !t.state.Busy()
	if t.prompted || atRest { // its agent is past any question about trust
		s.askers[group] = nil
		return
	}
	_, known := s.askers[group]
	if !known && !t.removed {
		s.askers[group] = t
	}
}

// decide says what is to become of a queued task. It waits for merges, trust, a usage limit and a free slot, in that order.
func (s *scheduler) decide(t *facts) decision {
	if !t.held && !t.claimed {
		return decision{verdict: skip}
	}
	if d := s.checkPrerequisites(t); d.verdict != start {
		return d
	}
	if d := s.checkTrust(t); d.verdict != start {
		return d
	}
	if paused := s.paused[t.account]; paused != nil {
		return decision{verdict: wait, reason: "once " + paused.agent + "'s usage limit resets"}
	}
	return s.checkSlots(t)
}

func (s *scheduler) checkPrerequisites(t *facts) decision {
	var unmerged []string
	for _, prerequisite := range t.waitsFor.After {
		d := s.checkPrerequisite(prerequisite)
		if d.verdict == needsUser {
			return d
		}
		if d.verdict == wait {
			unmerged = append(unmerged, prerequisite.Name)
		}
	}
	if len(unmerged) > 0 {
		return decision{verdict: wait, reason: "after " + fault.List(unmerged)}
	}
	return decision{verdict: start}
}

func (s *scheduler) checkPrerequisite(p state.Prerequisite) decision {
	t := lookup.First(s.tasks, func(t *facts) bool { return t.id == p.ID })
	switch {
	case t != nil && t.claimed: // a merge that is under way may yet be taken back
		return decision{verdict: wait}
	case s.probes.hasMerged(p.ID):
		return decision{verdict: start}
	case t == nil || t.removed:
		return decision{verdict: needsUser, reason: p.Name + " was removed before it merged"}
	case t.stage == fleet.MergeFailed:
		return decision{verdict: needsUser, reason: "the merge of " + p.Name + " failed"}
	case t.state == state.Failed || t.stage == fleet.Missing:
		return decision{verdict: needsUser, reason: p.Name + " has failed"}
	}
	finished := t.agent != "" && !t.queued() && !t.state.Busy() && t.state != state.Paused
	if finished && s.probes.hasNoChanges(t.id) {
		return decision{verdict: needsUser, reason: p.Name + " has no changes to merge"}
	}
	return decision{verdict: wait}
}

// checkTrust lets one agent of a batch ask whether the user trusts the repository, and has the others wait for the answer.
func (s *scheduler) checkTrust(t *facts) decision {
	asker := s.askers[t.trustGroup()]
	if t.batch == "" || asker == nil || s.probes.agentTrustsRepo(t.id) {
		return decision{verdict: start}
	}
	if !asker.state.Busy() {
		return decision{verdict: needsUser, reason: asker.name + " ended before the repository was trusted"}
	}
	return decision{verdict: wait, reason: "once you trust the repository, in " + asker.name}
}

func (s *scheduler) checkSlots(t *facts) decision {
	busy := len(s.atWork[t.repo])
	if slices.Contains(s.atWork[t.repo], t.waitsFor.Spawner) {
		busy-- // the agent that spawned the task may well be waiting for it
	}
	limit := t.waitsFor.MaxRunning
	if limit > 0 && busy >= limit {
		return decision{verdict: wait, reason: fmt.Sprintf("once fewer than %d are at work", limit)}
	}
	return decision{verdict: start}
}

// mergedOnRecord reports whether the records show that a task's work is in its target.
// It believes a landing only if the target holds it, since a landing is recorded before it is made.
func mergedOnRecord(records *state.Records, id string, targetHolds func(landed *state.Step) bool) bool {
	if last := lastRecord(records, id); last != nil && last.PR.IsMerged() && last.PR.MergeCommit != "" {
		return true
	}
	record := records.Task(id)
	for _, step := range slices.Backward(records.Steps) {
		if step.Task.ID != id {
			continue
		}
		if step.Landing != nil {
			// A removal shows that the landing was made, even if a rebase has rewritten it since.
			return step.Removal != nil || targetHolds(step)
		}
		if step.Removal != nil && step.Removal.LandedElsewhere && record == nil {
			return true
		}
	}
	return record != nil && !record.Merged.IsZero()
}
