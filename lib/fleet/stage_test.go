package fleet

import (
	"testing"
	"time"

	"fl/lib/state"
)

// readyTask returns a task that has changed a file and finished its turn.
func readyTask() *Task {
	t := &Task{Review: &Review{}}
	t.Review.Files = 1
	t.Review.Tree = "tree"
	t.Status = state.Status{State: state.Done, Prompted: true}
	return t
}

func TestStages(t *testing.T) {
	failedCheck := func(task *Task, tree string) {
		task.Check = &state.Check{Tree: tree, Result: state.NotPassed}
	}
	for _, c := range []struct {
		name   string
		change func(*Task)
		want   Stage
	}{
		{"done with changes", func(*Task) {}, Ready},
		{"looked at", func(task *Task) { task.Status.State = state.Idle }, Ready},
		{"stopped after its turn", func(task *Task) { task.Status.State = state.Dormant }, Ready},
		{"working", func(task *Task) { task.Status.State = state.Working }, Active},
		{"waiting", func(task *Task) { task.Status.State = state.Waiting }, Active},
		{"failed", func(task *Task) { task.Status.State = state.Failed }, Active},
		{"a subagent is at work", func(task *Task) { task.Status.Subagents = 1 }, Active},
		{"only a shell is left", func(task *Task) { task.Status.Background = 1 }, Ready},
		{"interrupted", func(task *Task) { task.Status.LastTurn.Unfinished = state.Interrupted }, Active},
		{"only guessed to have ended", func(task *Task) { task.Status.LastTurn.Guessed = true }, Active},
		{"no changes", func(task *Task) { task.Review.Files = 0 }, Active},
		{"not counted", func(task *Task) { task.Review = nil }, Active},
		{"in place", func(task *Task) { task.Here = true }, Active},
		{"its check failed", func(task *Task) { failedCheck(task, "tree") }, Active},
		{"changed since its check failed", func(task *Task) { failedCheck(task, "older") }, Ready},
		{"its merge failed", func(task *Task) { task.Error = "conflict" }, MergeFailed},
		{"changed since a check failed its merge", func(task *Task) {
			failedCheck(task, "older")
			task.Error = "check failed"
			task.ErrorOfCheck = true
		}, Ready},
		{"being merged", func(task *Task) { task.Claim = state.ToMerge }, Merging},
		{"merged and removed", func(task *Task) { task.Removed, task.Merged = true, time.Now() }, Merged},
		{"removed without a merge", func(task *Task) { task.Removed = true }, Missing},
		{"just merged and kept", func(task *Task) {
			task.Review.Files = 0
			task.Merged = time.Now()
		}, Merged},
		{"merged long ago", func(task *Task) {
			task.Review.Files = 0
			task.Merged = time.Now().Add(-2 * MergedFor)
		}, Active},
		{"changed since it merged", func(task *Task) { task.Merged = time.Now() }, Ready},
		{"its directory is gone", func(task *Task) { task.missing = true }, Missing},
		{"its directory is yet to be made", func(task *Task) {
			task.missing = true
			task.Review = nil
			task.Claim = state.ToStart
		}, Active},
		{"queued", func(task *Task) {
			task.Queue = &state.Queue{}
			task.Status.Prompted = false
		}, Queued},
		{"started, though its record still says queued", func(task *Task) { task.Queue = &state.Queue{} }, Ready},
	} {
		task := readyTask()
		c.change(task)
		if got := task.Stage(); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
