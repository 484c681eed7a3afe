package task

import (
	"errors"
	"slices"

	"fl/lib/fsutil"
	"fl/lib/state"
)

// The operations that the next command sees to if they are cut short, by a kill or by a full disk.
// A spawn and a removal are taken back, and an undo is finished. A merge stands if the target has it, and is taken back if not.
const (
	OpSpawn  = "spawn"
	OpMerge  = "merge"
	OpRemove = "rm"
	OpUndo   = "undo"
)

// WithIntent runs the part of an operation that changes things.
func WithIntent(store state.Store, intent state.Intent, work func() error) error {
	begun, err := store.Intend(intent)
	if err != nil {
		return err
	}
	err = work()
	begun.End(err == nil || !errors.As(err, &halfDone{}) && !diskFull(store, begun.Steps))
	return err
}

type halfDone struct{ error }

func (h halfDone) Unwrap() error { return h.error }

// HalfDone marks the error of a step that may have changed things before it failed, so that it is put right like one that was cut short.
func HalfDone(err error) error { return halfDone{err} }

func diskFull(store state.Store, steps []*state.Step) bool {
	return fsutil.IsFull(store.Dir) || slices.ContainsFunc(steps, func(step *state.Step) bool { return fsutil.IsFull(step.Task.GitDir) })
}
