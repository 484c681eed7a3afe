package verify

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"fl/lib/background"
	"fl/lib/fleet"
	"fl/lib/land"
	"fl/lib/proc"
	"fl/lib/run"
	"fl/lib/state"
	"fl/lib/task"
)

// GuardCommand is the subcommand of fl that calls Guard.
const GuardCommand = "_verify-guard"

// startGuard starts a process that cleans up after this one, should it be killed.
func startGuard(t *fleet.Task) (dismiss func(), err error) {
	detached, _, _ := strings.Cut(proc.DetachedMark, "=")
	if err := os.Unsetenv(detached); err != nil { // a check that inherited the mark would be spared
		return nil, fmt.Errorf("start the verifier's guard: %w", err)
	}
	guard := background.Command(task.Environment(), GuardCommand, "--task", t.ID, "--verifier", strconv.Itoa(os.Getpid()))
	lifeline, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the verifier's guard: %w", err)
	}
	return func() {
		_ = guard.Process.Kill() // it may have been ended already
		_ = guard.Wait()
		_ = lifeline.Close()
	}, nil
}

// Guard waits until a verifier has died, and so closed the lifeline. It then ends the check, and leaves the task to the user.
func Guard(ctx context.Context, f *fleet.Fleet, lifeline io.Reader, id string, verifierPID int) error {
	_, _ = io.Copy(io.Discard, lifeline) // either way it is closed
	if _, err := (proc.Tree{Mark: land.CheckerMark(verifierPID)}).End(ctx, time.Second); err != nil {
		return fmt.Errorf("end the check of a verifier that has died: %w", err)
	}
	t, err := f.ByID(ctx, id)
	if err != nil {
		return nil //nolint:nilerr // a task that has gone has no verdict to record
	}
	record := t.Verification
	if record == nil || record.Verifier.PID != verifierPID || record.Verdict != "" {
		return nil
	}
	v := &verifier{f: f, t: t}
	run.Notify(ctx, f, &t.Task, v.log(state.Failed, "its verification was cut short"), t.Title())
	return f.Store.UpdateTask(ctx, id, func(r *state.Task) { // which has every view look again
		if r.Verification != nil && r.Verification.Verifier == record.Verifier {
			r.Verification.Verifier = proc.ID{}
		}
	})
}
