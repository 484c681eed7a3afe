package ui

import (
	"slices"
	"testing"

	"fl/lib/fleet"
	"fl/lib/state"
)

func TestAfterRebootSpeaksOfEachMachine(t *testing.T) {
	got := AfterReboot([]*fleet.Row{
		{Ref: "box:a", Host: "box", Was: new(state.Done)},
		{Ref: "b", Was: new(state.Working)},
		{Ref: "c", Was: new(state.Waiting)},
		{Ref: "idle", Was: new(state.Idle)},
		{Ref: "stopped"},
	})
	want := []string{
		"stopped by a reboot or a crash: 1 waiting (c), 1 working (b); to carry on: fl resume --all",
		"stopped by a reboot or a crash: 1 unread (box:a); to carry on: fl --on box resume --all",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
