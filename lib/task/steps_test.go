package task

import (
	"slices"
	"testing"

	"fl/lib/fault"
	"fl/lib/state"
)

func stepIn(repo, name, command, id string) *state.Step {
	return &state.Step{ID: id, Command: command, Task: state.Task{Repo: repo, Name: name}}
}

func isInApp(t *state.Task) bool { return t.Repo == "/src/app" }

func TestUndoPicksTheLastLocalCommand(t *testing.T) {
	all := []*state.Step{
		stepIn("/src/app", "old", "first", "1"),
		stepIn("/src/app", "auth", "second", "2"),
		stepIn("/src/lib", "docs", "second", "3"),
		stepIn("/src/app", "between", "first", "4"),
		stepIn("/src/app", "search", "second", "5"),
		stepIn("/src/app", "half-undone", "", "6"),
		stepIn("/src/lib", "newest", "third", "7"),
	}
	var got []string
	for _, step := range stepsOfLastCommand(all, isInApp) {
		got = append(got, step.ID)
	}
	if want := []string{"5", "2"}; !slices.Equal(got, want) {
		t.Errorf("got steps %v, want %v", got, want)
	}
}

func TestUndoPicksAStepByName(t *testing.T) {
	all := []*state.Step{
		stepIn("/src/app", "auth", "a", "1"),
		stepIn("/src/app", "auth", "", "2"),
		stepIn("/src/lib", "auth", "b", "3"),
		stepIn("/src/lib", "docs", "c", "4"),
		stepIn("/src/lib", "docs", "d", "5"),
		stepIn("/src/lib", "lint", "e", "6"),
		stepIn("/src/web", "lint", "f", "7"),
	}
	for name, want := range map[string]string{"auth": "2", "lib:auth": "3", "/src/lib:auth": "3", "docs": "5", "lib:lint": "6"} {
		step, err := lastStepOf(all, name, isInApp)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		if step.ID != want {
			t.Errorf("%s: got step %s, want %s", name, step.ID, want)
		}
	}
	for name, want := range map[string]fault.Code{"lint": fault.Usage, "nothing": fault.Failed, "web:auth": fault.Failed} {
		if _, err := lastStepOf(all, name, isInApp); fault.CodeOf(err) != want {
			t.Errorf("%s: got %v, want exit code %d", name, err, want)
		}
	}
}
