package queue

import (
	"slices"
	"testing"
	"time"

	"fl/lib/fleet"
	"fl/lib/state"
)

// fakeProbes answers yes to the questions that it is given, and keeps all that it is asked.
type fakeProbes struct{ yes, asked []string }

func (p *fakeProbes) answer(question string) bool {
	p.asked = append(p.asked, question)
	return slices.Contains(p.yes, question)
}

func (p *fakeProbes) hasMerged(id string) bool       { return p.answer("merged " + id) }
func (p *fakeProbes) hasNoChanges(id string) bool    { return p.answer("empty " + id) }
func (p *fakeProbes) agentTrustsRepo(id string) bool { return p.answer("trusted " + id) }

type change func(*facts)

// active returns a task whose agent has had its prompt, and is in that state.
func active(name string, s state.State, changes ...change) *facts {
	t := &facts{id: name, name: name, repo: "r", agent: "x", state: s, stage: fleet.Active, held: true, prompted: true}
	for _, change := range changes {
		change(t)
	}
	return t
}

// queued returns a task that waits in its holder.
func queued(name string, changes ...change) *facts {
	enqueue := func(t *facts) {
		t.stage = fleet.Queued
		t.prompted = false
		t.waitsFor = &state.Queue{}
	}
	return active(name, state.Starting, append([]change{enqueue}, changes...)...)
}

func after(name string) change {
	return func(t *facts) { t.waitsFor.After = append(t.waitsFor.After, state.Prerequisite{ID: name, Name: name}) }
}

func maxRunning(n int) change       { return func(t *facts) { t.waitsFor.MaxRunning = n } }
func spawnedBy(id string) change    { return func(t *facts) { t.waitsFor.Spawner = id } }
func atStage(s fleet.Stage) change  { return func(t *facts) { t.stage = s } }
func inState(s state.State) change  { return func(t *facts) { t.state = s } }
func withAgent(agent string) change { return func(t *facts) { t.agent = agent } }
func onAccount(name string) change  { return func(t *facts) { t.account = name } }
func inBatch(t *facts)              { t.batch = "batch" }
func elsewhere(t *facts)            { t.repo = "other" }
func unheld(t *facts)               { t.held = false }
func unprompted(t *facts)           { t.prompted = false }
func claimed(t *facts)              { t.claimed = true }
func removed(t *facts)              { t.removed = true }

var ruleTests = []struct {
	rule  string
	tasks []*facts
	yes   []string // the probes that come out true
	want  []string // for each queued task
	asked []string // all probes, since each costs a call of git or a read
}{
	{
		rule:  "with nothing to wait for, it starts",
		tasks: []*facts{active("a", state.Working), queued("q")},
		want:  []string{"starts"},
	},
	{
		rule:  "a usage limit holds the tasks of its account, in any repository, and takes no slot",
		tasks: []*facts{active("a", state.Paused), queued("o", elsewhere), queued("p"), queued("q", onAccount("b"), maxRunning(1))},
		want:  []string{"waits: once x's usage limit resets", "waits: once x's usage limit resets", "starts"},
	},
	{
		rule:  "a paused prerequisite may yet make changes",
		tasks: []*facts{active("a", state.Paused), queued("q", after("a"), onAccount("b"))},
		yes:   []string{"empty a"},
		want:  []string{"waits: after a"},
		asked: []string{"merged a"},
	},
	{
		rule:  "a stopped task is left alone, and takes no slot",
		tasks: []*facts{queued("p", unheld, after("a")), queued("q", maxRunning(1))},
		want:  []string{"is stopped", "starts"},
	},
	{
		rule:  "a task that is still being spawned keeps its turn",
		tasks: []*facts{queued("p", unheld, claimed, inState(state.Dormant)), queued("q", maxRunning(1))},
		want:  []string{"starts", "waits: once fewer than 1 are at work"},
	},

	{
		rule:  "it waits for those that have not merged",
		tasks: []*facts{active("a", state.Working), active("c", state.Idle), queued("q", after("a"), after("b"), after("c"))},
		yes:   []string{"merged b", "empty a"},
		want:  []string{"waits: after a, c"},
		asked: []string{"merged a", "merged b", "merged c", "empty c"},
	},
	{
		rule:  "it starts once all have merged, whatever became of them",
		tasks: []*facts{active("a", state.Failed), active("b", state.Dormant, removed), queued("q", after("a"), after("b"))},
		yes:   []string{"merged a", "merged b"},
		want:  []string{"starts"},
		asked: []string{"merged a", "merged b"},
	},
	{
		rule:  "a merge that is under way does not count yet",
		tasks: []*facts{active("a", state.Idle, claimed), queued("q", after("a"))},
		yes:   []string{"merged a"},
		want:  []string{"waits: after a"},
	},
	{
		rule:  "a prerequisite was removed",
		tasks: []*facts{active("a", state.Dormant, removed), queued("p", after("a")), queued("q", after("gone"))},
		want:  []string{"needs the user: a was removed before it merged", "needs the user: gone was removed before it merged"},
		asked: []string{"merged a", "merged gone"},
	},
	{
		rule:  "the merge of a prerequisite failed",
		tasks: []*facts{active("a", state.Failed, atStage(fleet.MergeFailed)), queued("q", after("a"))},
		want:  []string{"needs the user: the merge of a failed"},
		asked: []string{"merged a"},
	},
	{
		rule:  "a prerequisite has lost its directory",
		tasks: []*facts{active("a", state.Idle, atStage(fleet.Missing)), queued("q", after("a"))},
		want:  []string{"needs the user: a has failed"},
		asked: []string{"merged a"},
	},
	{
		rule:  "a failed prerequisite comes before one that is at work, and ends the search",
		tasks: []*facts{active("a", state.Working), active("b", state.Failed), queued("q", after("a"), after("b"), after("c"))},
		want:  []string{"needs the user: b has failed"},
		asked: []string{"merged a", "merged b"},
	},
	{
		rule:  "a prerequisite finished with no changes",
		tasks: []*facts{active("a", state.Idle), queued("q", after("a"))},
		yes:   []string{"empty a"},
		want:  []string{"needs the user: a has no changes to merge"},
		asked: []string{"merged a", "empty a"},
	},
	{
		rule: "a prerequisite that has not begun may yet make changes",
		tasks: []*facts{
			active("a", state.Dormant, withAgent("")),
			queued("b", unheld, inState(state.Dormant)),
			queued("q", after("a"), after("b")),
		},
		yes:   []string{"empty a", "empty b"},
		want:  []string{"is stopped", "waits: after a, b"},
		asked: []string{"merged a", "merged b"},
	},

	{
		rule:  "the first of a batch asks about trust for the rest",
		tasks: []*facts{queued("p", inBatch), queued("q", inBatch)},
		want:  []string{"starts", "waits: once you trust the repository, in p"},
		asked: []string{"trusted q"},
	},
	{
		rule:  "the rest start once the repository is trusted",
		tasks: []*facts{active("a", state.Waiting, inBatch, unprompted), queued("q", inBatch)},
		yes:   []string{"trusted q"},
		want:  []string{"starts"},
		asked: []string{"trusted q"},
	},
	{
		rule:  "or once any of the batch has had its prompt",
		tasks: []*facts{active("a", state.Waiting, inBatch, unprompted), active("b", state.Working, inBatch), queued("q", inBatch)},
		want:  []string{"starts"},
	},
	{
		rule:  "or once one is at rest in its holder",
		tasks: []*facts{active("a", state.Idle, inBatch, unprompted), queued("p", inBatch), queued("q", inBatch)},
		want:  []string{"starts", "starts"},
	},
	{
		rule:  "the one that asked has ended",
		tasks: []*facts{active("a", state.Failed, inBatch, unprompted, unheld), queued("q", inBatch)},
		want:  []string{"needs the user: a ended before the repository was trusted"},
		asked: []string{"trusted q"},
	},
	{
		rule:  "the next asks in place of one that was removed",
		tasks: []*facts{active("a", state.Dormant, inBatch, unprompted, unheld, removed), queued("q", inBatch)},
		want:  []string{"starts"},
	},
	{
		rule:  "each agent asks for itself, in each repository",
		tasks: []*facts{queued("o", inBatch), queued("p", inBatch, withAgent("y")), queued("q", inBatch, elsewhere)},
		want:  []string{"starts", "starts", "starts"},
	},
	{
		rule:  "outside a batch nothing waits for trust",
		tasks: []*facts{active("a", state.Waiting, unprompted), queued("q")},
		want:  []string{"starts"},
	},

	{
		rule:  "the oldest takes the free slot",
		tasks: []*facts{active("a", state.Waiting), queued("p", maxRunning(2)), queued("q", maxRunning(2))},
		want:  []string{"starts", "waits: once fewer than 2 are at work"},
	},
	{
		rule:  "agents at rest or in other repositories take no slot",
		tasks: []*facts{active("a", state.Idle), active("b", state.Working, elsewhere), queued("q", maxRunning(1))},
		want:  []string{"starts"},
	},
	{
		rule:  "the spawner takes no slot from its own tasks",
		tasks: []*facts{active("a", state.Working), queued("p", maxRunning(1)), queued("q", maxRunning(1), spawnedBy("a"))},
		want:  []string{"waits: once fewer than 1 are at work", "starts"},
	},
	{
		rule: "merges come before trust, and trust before slots",
		tasks: []*facts{
			active("a", state.Waiting, inBatch, unprompted),
			queued("p", after("a"), inBatch, maxRunning(1)),
			queued("q", inBatch, maxRunning(1)),
		},
		want:  []string{"waits: after a", "waits: once you trust the repository, in a"},
		asked: []string{"merged a", "trusted q"},
	},
}

func TestRules(t *testing.T) {
	for _, test := range ruleTests {
		t.Run(test.rule, func(t *testing.T) {
			probes := &fakeProbes{yes: test.yes}
			scheduler := newScheduler(test.tasks, probes)
			var got []string
			for _, task := range test.tasks {
				if !task.queued() {
					continue
				}
				d := scheduler.decide(task)
				if d.verdict == start {
					scheduler.admit(task)
				}
				got = append(got, d.String())
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
			if !slices.Equal(probes.asked, test.asked) {
				t.Errorf("asked %q, want %q", probes.asked, test.asked)
			}
		})
	}
}

func TestMergedOnRecord(t *testing.T) {
	a := state.Task{ID: "a"}
	merged := state.Task{ID: "a", Merged: time.Unix(1, 0)}
	held := &state.Step{Task: a, Landing: &state.Landing{After: "held"}}
	notHeld := &state.Step{Task: a, Landing: &state.Landing{After: "not held"}}
	rewritten := &state.Step{Task: a, Landing: notHeld.Landing, Removal: &state.Removal{}}
	dropped := &state.Step{Task: a, Removal: &state.Removal{}}
	landedElsewhere := &state.Step{Task: a, Removal: &state.Removal{LandedElsewhere: true}}
	ofAnother := &state.Step{Task: state.Task{ID: "b"}, Landing: held.Landing}

	tests := []struct {
		rule   string
		record *state.Task
		steps  []*state.Step
		want   bool
	}{
		{rule: "never merged", record: &a},
		{rule: "another task's landing", record: &a, steps: []*state.Step{ofAnother}},
		{rule: "the target holds the landing", record: &a, steps: []*state.Step{held}, want: true},
		{rule: "the landing was only recorded", record: &merged, steps: []*state.Step{notHeld}},
		{rule: "the last landing counts", record: &a, steps: []*state.Step{held, notHeld}},
		{rule: "landed, removed and rewritten", steps: []*state.Step{rewritten}, want: true},
		{rule: "landed, and removed later", steps: []*state.Step{held, dropped}, want: true},
		{rule: "removed without a merge", steps: []*state.Step{dropped}},
		{rule: "landed outside fl", steps: []*state.Step{landedElsewhere}, want: true},
		{rule: "landed outside fl, but still on record", record: &a, steps: []*state.Step{landedElsewhere}},
		{rule: "merged, and the step has expired", record: &merged, want: true},
	}
	targetHolds := func(step *state.Step) bool { return step.Landing.After == "held" }
	for _, test := range tests {
		records := &state.Records{Steps: test.steps}
		if test.record != nil {
			records.Tasks = append(records.Tasks, test.record)
		}
		if got := mergedOnRecord(records, "a", targetHolds); got != test.want {
			t.Errorf("%s: got %t, want %t", test.rule, got, test.want)
		}
	}
}
