package fleet

import (
	"errors"
	"testing"

	"fl/lib/fault"
	"fl/lib/state"
)

func TestHintForABusyTaskCanBePasted(t *testing.T) {
	busy := &Task{Ref: "a;b"}
	busy.Status.State = state.Working
	const want = "fl wait 'a;b'; or stop it first: fl merge --stop 'a;b'"
	refusal, ok := errors.AsType[*fault.Error](busy.CheckIdle("fl merge --stop"))
	if !ok {
		t.Fatal("a working task was not refused")
	}
	if refusal.Next != want {
		t.Errorf("the hint is %q, want %q", refusal.Next, want)
	}
}
