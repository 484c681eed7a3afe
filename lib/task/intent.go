package task

import (
	"errors"
	"slices"

	"fl/lib/diag"
	"fl/lib/fsutil"
	"fl/lib/state"
)

// The operations that the next command sees to if they are cut short, by a kill or by a full disk.
// A spawn and a removal are taken back, and an undo is finished. A merge stands if the target has it, and is taken back if not.
// So is a sync, by whether the task's branch has moved.
const (
	OpSpawn  = "spawn"
	OpMerge  = "merge"
	OpPush   = "push" // a merge that goes to the upstream first
	OpRemove = "rm"
	OpSync   = "sync"
	OpUndo   = "undo"
)

// WithIntent runs the part of an operation that changes things. The intent is on disk meanwhile, and stays there for
// the next command if work is cut short, or fails in a way that it cannot have cleaned up after.
func WithIntent(store state.Store, intent state.Intent, work func() error) error {
	begun, err := store.Intend(intent)
	if err != nil {
		return err
	}
	err = work()
	if err != nil && needsRepair(store, begun, err) {
		diag.Tracef("%s failed half way, and is left for the next command to put right", intent.Op)
		begun.End(false)
		return err
	}
	begun.End(true)
	return err
}

// needsRepair reports whether an operation that failed may have left things half changed. On a full disk its own
// rollback may have failed too.
func needsRepair(store state.Store, intent *state.Intent, err error) bool {
	if errors.As(err, &halfDoneError{}) || fsutil.IsFull(store.Dir) {
		return true
	}
	return slices.ContainsFunc(intent.Steps, func(step *state.Step) bool { return fsutil.IsFull(step.Task.GitDir) })
}

type halfDoneError struct{ error }

func (e halfDoneError) Unwrap() error { return e.error }

// HalfDone marks the error of a step that may have changed things before it failed, so that it is put right like one
// that was cut short.
func HalfDone(err error) error { return halfDoneError{error: err} }
