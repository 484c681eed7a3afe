package fleet

import (
	"context"
	"time"

	"fl/lib/fault"
	"fl/lib/proc"
	"fl/lib/state"
)

// verifierStartTime is how long a turn counts as being verified before its verifier has said so.
// No reader can then see the turn as done in between.
const verifierStartTime = 30 * time.Second

// IsVerifying reports whether the task's last turn is being verified, or is about to be.
func (t *Task) IsVerifying() bool {
	if !t.Verify || t.Removed || !t.Status.HasFinishedTurn() {
		return false
	}
	v := t.Verification
	if v == nil || v.Turn.Before(t.Status.TurnEnded) {
		return time.Since(t.Status.TurnEnded) < verifierStartTime
	}
	return v.IsOpen() && !v.VerifierEnded
}

// Stuck returns why the verification of the task's last turn needs the user, or nil if it does not.
func (t *Task) Stuck() *fault.Error {
	v := t.Verification
	if v == nil || t.Removed || t.Status.State.Busy() {
		return nil
	}
	isOutdated := t.Status.TurnEnded.After(v.Turn) || t.Merged.After(v.Turn)
	if isOutdated || t.Checked() == state.Passed {
		return nil
	}
	switch {
	case v.Verdict == "" && v.VerifierEnded:
		return fault.New(fault.Failed, "the verification of %s was cut short", t.Ref).Hint("fl check %s", t.Ref)
	case v.Verdict != state.Stuck:
		return nil
	case v.Conflicted:
		return fault.New(fault.Conflict, "%s", v.Why).HintAsIs(v.Hint)
	}
	return fault.New(fault.CheckFailed, "%s", v.Why).HintAsIs(v.Hint)
}

// awaitVerifier waits while the turn that a task's status tells of is being verified. It reports whether no other turn has begun.
func (f *Fleet) awaitVerifier(ctx context.Context, t *Task) (settled bool, err error) {
	turn := t.Status.TurnEnded
	for {
		now, err := f.Reload(ctx, t)
		if err != nil {
			t.Verification = nil // a task that has gone has nothing left to verify
			return true, ctx.Err()
		}
		if now.Status.TurnEnded.After(turn) {
			return false, nil
		}
		t.Verification, t.Check, t.Merged, t.Removed = now.Verification, now.Check, now.Merged, now.Removed
		if !t.IsVerifying() {
			return !now.Status.State.Busy(), nil // a verifier ends only once its hand-back has begun a turn
		}
		if v := t.Verification; v != nil && v.Turn.Equal(turn) {
			proc.Await(ctx, time.Minute, func() bool { return !v.Verifier.Alive() })
		}
		if err := pause(ctx); err != nil {
			return false, err
		}
	}
}
