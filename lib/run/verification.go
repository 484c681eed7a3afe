package run

import (
	"context"
	"fmt"
	"os"

	"fl/lib/diag"
	"fl/lib/fleet"
	"fl/lib/proc"
	"fl/lib/state"
	"fl/lib/task"
)

// VerifyCommand is the subcommand of fl that verifies the turn which a Change has ended.
const VerifyCommand = "_verify"

// Notify tells the user of an event. Having no terminal, it logs what goes wrong.
func Notify(ctx context.Context, f *fleet.Fleet, t *state.Task, event state.Event, title string) {
	if err := notifyUser(ctx, f, t, event, title); err != nil {
		task.LogEvent(f, t, "notify-failed", event.State, err.Error())
		diag.Errorf("notify of %s failed; for why, see: fl events", t.Name) // a command's output may hold a token
	}
}

// stopVerifier ends the verification of a task's last turn, or keeps it from starting, and reports whether there was one.
func stopVerifier(ctx context.Context, f *fleet.Fleet, t *fleet.Task) (stopped bool, err error) {
	if !t.Verify {
		return false, nil
	}
	var verifier proc.ID
	err = f.Store.UpdateTask(ctx, t.ID, func(r *state.Task) {
		t.Verification = r.Verification
		stopped = t.IsVerifying()
		if r.Verification != nil {
			verifier = r.Verification.Verifier
		}
		if stopped && verifier.PID != os.Getpid() {
			r.Verification = &state.Verification{Turn: t.Status.TurnEnded}
		}
	})
	if err != nil {
		return false, fmt.Errorf("end the verification of %s: %w", t.Ref, err)
	}
	if !stopped || verifier.PID == os.Getpid() { // a hand-back may restart the agent
		return false, nil
	}
	verifier.Terminate()
	if !proc.Await(ctx, stopGrace, func() bool { return !verifier.Alive() }) {
		verifier.Kill()
	}
	return true, nil
}

// renewTries gives the agent all its hand-backs again, unless the message that it is being sent is one of them.
func renewTries(ctx context.Context, f *fleet.Fleet, t *fleet.Task) error {
	v := t.Verification
	if v == nil || v.Tries == 0 || v.Verifier.PID == os.Getpid() {
		return nil
	}
	return f.Store.UpdateTask(ctx, t.ID, func(r *state.Task) {
		if r.Verification != nil {
			r.Verification.Tries = 0
		}
	})
}
