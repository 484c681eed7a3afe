// Package verify checks a task's merged result after each turn, and hands a failure back to its agent.
package verify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"al.essio.dev/pkg/shellescape"

	"fl/lib/agent"
	"fl/lib/checkpoint"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/land"
	"fl/lib/proc"
	"fl/lib/run"
	"fl/lib/state"
	"fl/lib/text"
)

// verifier is the verification of one turn.
type verifier struct {
	f       *fleet.Fleet
	t       *fleet.Task
	change  run.Change
	earlier state.Verification // of the turn before
	record  state.Verification
}

// Turn verifies the turn that a change has ended, and notifies the user unless the work goes back to the agent.
func Turn(ctx context.Context, f *fleet.Fleet, change run.Change) error {
	ctx, release := signal.NotifyContext(ctx, syscall.SIGTERM)
	defer release()
	f = fleet.At(ctx, f.Store, change.Event.Repo)
	t, err := f.ByID(ctx, change.Event.ID)
	if err != nil {
		return nil //nolint:nilerr // a task that has gone has nothing to verify
	}
	v := &verifier{f: f, t: t, change: change}
	began, err := v.begin(ctx)
	if err != nil || !began {
		return err
	}
	if !change.Finished {
		return v.settle(ctx, state.Skipped) // the next turn is the user's, so the tries start again
	}
	dismiss, err := startGuard(t)
	if err != nil {
		return v.giveUp(ctx, err, "fl check "+v.ref())
	}
	defer dismiss()
	return v.verify(ctx)
}

// begin puts the verifier on record, unless its turn has been dealt with or a later one has.
func (v *verifier) begin(ctx context.Context) (began bool, err error) {
	err = v.f.Store.UpdateTask(ctx, v.t.ID, func(r *state.Task) {
		if r.Verification != nil {
			v.earlier = *r.Verification
		}
		if !v.earlier.Turn.Before(v.change.Turn) {
			return
		}
		v.record = state.Verification{Turn: v.change.Turn, Verifier: proc.Identify(os.Getpid())}
		if v.earlier.Verdict == state.HandedBack {
			v.record.Tries = v.earlier.Tries
		}
		r.Verification = new(v.record)
		began = true
	})
	v.t.Verification = &v.record
	return began, err
}

func (v *verifier) verify(ctx context.Context) error {
	if v.isOvertaken() {
		return v.settle(ctx, state.Skipped)
	}
	tree, isEmpty, err := v.readWork(ctx)
	if err != nil {
		return v.giveUp(ctx, err, "fl check "+v.ref())
	}
	if isEmpty || tree == v.earlier.Tree {
		return v.passOver(ctx, isEmpty)
	}
	trial := land.NewTrial(v.f, v.t)
	problem := v.try(ctx, trial)
	switch {
	case ctx.Err() != nil:
		return nil //nolint:nilerr // it was ended, and shows as cut short
	case errors.Is(problem, context.Canceled), v.isOvertaken():
		return v.settle(ctx, state.Skipped)
	case problem == nil:
		v.record.Tree = tree
		return v.announce(ctx, state.Verified)
	}
	return v.handBack(ctx, trial, problem, tree)
}

// readWork returns the tree of the task's work, and whether the target has all of it.
func (v *verifier) readWork(ctx context.Context) (tree string, isEmpty bool, err error) {
	s, err := v.t.Snapshot(ctx)
	if err != nil {
		return "", false, err
	}
	merged, err := s.Merge(ctx)
	return s.Tree, merged.Empty && !checkpoint.IsResolving(v.t.Worktree), err
}

// passOver ends the verification of a turn that changed nothing. The user hears of it as of any turn.
func (v *verifier) passOver(ctx context.Context, isEmpty bool) error {
	verdict := state.Skipped
	if !isEmpty {
		verdict = v.earlier.Verdict
		v.earlier.Turn, v.earlier.Verifier = v.record.Turn, v.record.Verifier
		v.record = v.earlier
	}
	err := v.settle(ctx, verdict)
	if !v.change.Seen && v.change.Event.State == state.Done {
		run.Notify(ctx, v.f, &v.t.Task, v.change.Event, v.change.Title)
	}
	return err
}

// try runs the trial in its turn, and ends it as soon as it is overtaken.
func (v *verifier) try(ctx context.Context, trial land.Trial) error {
	ctx, release, err := v.untilOvertaken(ctx)
	if err != nil {
		return err
	}
	defer release()
	leave, err := takeSlot(ctx, v.f.Store)
	if err != nil {
		return err
	}
	defer leave()
	problem := trial.Run(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return problem
}

// handBack gives a problem to the agent, if it is the agent's to mend, and otherwise to the user.
func (v *verifier) handBack(ctx context.Context, trial land.Trial, problem error, tree string) error {
	ref := v.ref()
	headline := land.Headline(problem)
	v.record.Conflicted = fault.CodeOf(problem) == fault.Conflict
	isMendable := v.record.Conflicted || fault.CodeOf(problem) == fault.CheckFailed
	switch {
	case land.IsTargetsFault(problem):
		return v.giveUp(ctx, problem, fmt.Sprintf("fix %s; then: fl check %s", v.t.Target, ref))
	case !isMendable:
		return v.giveUp(ctx, fmt.Errorf("the check could not be run: %w", problem), "fl check "+ref)
	case v.t.Agent == agent.Shell:
		return v.giveUp(ctx, problem, v.mendHint())
	case text.EndsWithQuestion(v.change.Event.ReplyLine):
		// The question comes first, since a row and a notification show only the start.
		return v.giveUp(ctx, fmt.Errorf("its agent asks %q, and %s", v.change.Event.ReplyLine, headline), "answer it: fl send "+ref+" TEXT")
	case v.record.Tries >= land.HandBacks:
		v.record.Tree = tree
		return v.giveUp(ctx, fmt.Errorf("after %d tries, %w", v.record.Tries, problem), v.mendHint())
	}
	v.record.Tries++
	if err := v.settle(ctx, state.HandedBack); err != nil {
		return err
	}
	v.log(v.t.Status.State, fmt.Sprintf("%s; handing it back (%d of %d)", headline, v.record.Tries, land.HandBacks))
	err := trial.HandBack(ctx, problem)
	if err == nil || v.isOvertaken() {
		return nil
	}
	return v.giveUp(ctx, fmt.Errorf("%s, and that could not be handed back: %w", headline, err), "fl merge --resolve "+ref)
}

// ref returns the task's name as a word of a command.
func (v *verifier) ref() string { return shellescape.Quote(v.t.Ref) }

func (v *verifier) mendHint() string {
	hint := fmt.Sprintf("fix it yourself in %s, or say how: fl send %s TEXT", shellescape.Quote(v.t.Path), v.ref())
	if v.record.Conflicted || v.t.Check == nil {
		return hint
	}
	return "all of the log is in " + shellescape.Quote(v.t.Check.Log) + "; " + hint
}

// giveUp leaves the task to the user.
func (v *verifier) giveUp(ctx context.Context, why error, hint string) error {
	const maxWhy = 2000
	v.record.Why = state.Abridge(why.Error(), maxWhy)
	v.record.Hint = hint
	return v.announce(ctx, state.Stuck)
}

// announce records a last verdict, and notifies the user of it.
func (v *verifier) announce(ctx context.Context, verdict state.Verdict) error {
	if err := v.settle(ctx, verdict); err != nil {
		return err
	}
	if verdict == state.Stuck {
		run.Notify(ctx, v.f, &v.t.Task, v.log(state.Failed, land.Headline(errors.New(v.record.Why))), v.change.Title)
		return nil
	}
	event := v.log(state.Done, "the check has passed")
	event.Reply, event.ReplyLine = v.change.Event.Reply, v.change.Event.ReplyLine
	run.Notify(ctx, v.f, &v.t.Task, event, v.change.Title)
	return nil
}

func (v *verifier) log(s state.State, message string) state.Event {
	event := state.NewEvent(&v.t.Task, "verify", s, message)
	v.f.Store.Log(event)
	return event
}

// settle records a verdict, unless another process has taken over the record.
func (v *verifier) settle(ctx context.Context, verdict state.Verdict) error {
	v.record.Verdict = verdict
	return v.f.Store.UpdateTask(ctx, v.t.ID, func(r *state.Task) {
		if r.Verification != nil && r.Verification.Verifier == v.record.Verifier {
			r.Verification = new(v.record)
		}
	})
}

// isOvertaken reports whether a new turn, a merge or a sync has made this verification pointless.
func (v *verifier) isOvertaken() bool {
	live := v.f.Store.Live()
	status := live.Status(v.t.ID)
	claim := live.Claimed(v.t.ID)
	return status.State.Busy() || status.TurnEnded.After(v.change.Turn) || claim == state.ToMerge || claim == state.ToSync
}

// untilOvertaken returns a context that ends once the verification is overtaken.
func (v *verifier) untilOvertaken(ctx context.Context) (watched context.Context, release func(), err error) {
	changes, err := v.f.Store.Watch()
	if err != nil {
		return nil, nil, err
	}
	watched, cancel := context.WithCancel(ctx)
	go func() {
		defer changes.Close()
		defer cancel()
		for !v.isOvertaken() {
			select {
			case <-changes.Events:
			case <-changes.Errors: //nolint:errcheck // changes were missed, which looking again makes good
			case <-watched.Done():
				return
			}
		}
	}()
	return watched, cancel, nil
}
