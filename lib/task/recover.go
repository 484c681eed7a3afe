package task

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/proc"
	"fl/lib/review"
	"fl/lib/small"
	"fl/lib/state"
)

// The operations that the next command sees to if they are cut short, by a kill or by a full disk.
// A spawn and a removal are taken back, and an undo is finished. A merge stands if the target has it, and is taken back if not.
const (
	opSpawn  = "spawn"
	opMerge  = "merge"
	opRemove = "rm"
	opUndo   = "undo"
)

// intending runs the part of an operation that changes things.
func intending(store state.Store, intent state.Intent, work func() error) error {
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

// Merging runs the part of a merge that records a step's landing and moves its target.
func Merging(store state.Store, step *state.Step, work func() error) error {
	return intending(store, state.Intent{Op: opMerge, Steps: []*state.Step{step}}, work)
}

func diskFull(store state.Store, steps []*state.Step) bool {
	return isFull(store.Dir) || slices.ContainsFunc(steps, func(step *state.Step) bool { return isFull(step.Task.GitDir) })
}

// Recover sees to the operations that were cut short, and returns the tasks whose undo it finished. With none it reads one empty folder.
//
// A repair that fails is tried again by each later command. In a hurry, as for a command that only reads,
// it waits for no lock, and one that keeps failing is tried only now and then.
func Recover(ctx context.Context, f *fleet.Fleet, hurry bool) (undone []string) {
	const eagerTries, pause = 5, time.Minute
	ctx = context.WithoutCancel(ctx)
	for _, intent := range f.Store.Interrupted() {
		_, err := f.Store.Load()
		inOwnHook := os.Getenv(envLanding) != "" // it must not wait for its own merge
		resting := hurry && intent.Failure.Tries >= eagerTries && time.Since(intent.Failure.Last) < pause
		if err != nil || inOwnHook || resting { // the command says what is wrong with the records
			intent.End(false)
			continue
		}
		finished, err := repair(ctx, f, intent, hurry)
		undone = append(undone, finished...)
		if err == nil {
			intent.End(true)
			continue
		}
		if err.Error() != intent.Failure.Error {
			f.Note("cannot yet put right the %s that was cut short, and will try again; see fl doctor: %v", intent.Op, err)
		}
		intent.Fail(err)
	}
	return undone
}

// awaitGit waits for a git that has outlived the fl which started it. In a hurry it does so briefly, and only the first time.
func awaitGit(ctx context.Context, intent *state.Intent, hurry bool) error {
	patience := 10 * time.Second
	switch {
	case hurry && intent.Failure.Tries > 0:
		patience = 0
	case hurry:
		patience = time.Second / 2
	}
	if !proc.Await(ctx, patience, func() bool { return !git.RunningFor(intent.PID) }) {
		return errors.New("its git is still at work")
	}
	return nil
}

func repair(ctx context.Context, f *fleet.Fleet, intent *state.Intent, hurry bool) (undone []string, err error) {
	if err := awaitGit(ctx, intent, hurry); err != nil {
		return nil, err
	}
	if hurry {
		ctx = proc.Hurried(ctx)
	}
	for _, id := range slices.Sorted(maps.Keys(intent.Tasks)) {
		err = errors.Join(err, recoverSpawn(ctx, f, id, intent.Tasks[id]))
	}
	if intent.Op == opSpawn { // those that it had queued have not been looked at
		err = errors.Join(err, advance(ctx, f))
	}
	for _, step := range intent.Steps {
		switch t := &step.Task; {
		case !t.Here && !small.Exists(t.GitDir):
		case intent.Op == opUndo:
			err, undone = errors.Join(err, recoverUndo(ctx, f, step, intent.Time)), append(undone, step.Task.Name)
		case intent.Op == opMerge:
			err = errors.Join(err, recoverMerge(ctx, f, step, intent.Time))
		case intent.Op == opRemove:
			err = errors.Join(err, recoverRemoval(ctx, f, step))
		}
	}
	return undone, err
}

func recoverSpawn(ctx context.Context, f *fleet.Fleet, id, start string) error {
	records, err := f.Store.Load()
	if err != nil {
		return err
	}
	f.Store.Unclaim(id)
	s := &spawning{Order: Order{Fleet: f}, start: start}
	if records.Task(id) == nil && !slices.ContainsFunc(records.Steps, func(step *state.Step) bool { return step.Task.ID == id }) {
		return small.RemoveTree(f.Store.TaskFile(id, ""))
	} else if records.Task(id) == nil || f.Store.EverHeld(id) {
		return nil
	}
	if s.record = *records.Task(id); !s.record.Here && small.Exists(s.record.GitDir) {
		s.Repo = repoOf(&s.record)
		unlock, err := lockWorktrees(ctx, f, s.Repo)
		if err != nil {
			return err
		}
		defer unlock()
		linked, err := s.Repo.Linked(ctx)
		if i := slices.IndexFunc(linked, func(w *git.Worktree) bool { return w.Owner == id || w.Owner == "" && w.Path == s.record.Path }); i >= 0 {
			s.worktree = linked[i]
			confineGit(ctx, &s.record, s.worktree)
		}
		tip, tipErr := s.Repo.Git().Resolve(ctx, git.Heads+s.record.Branch)
		if err = cmp.Or(err, tipErr); err != nil {
			return err
		}
		if s.record.OwnsBranch = s.record.OwnsBranch && tip != ""; s.record.OwnsDir && (cmp.Or(tip, start) != start || !untouched(ctx, s.worktree)) {
			f.Note("kept %s, whose spawn was cut short, since there is work in it; to start it: fl resume %[1]s", s.record.Name)
			return nil
		} else if s.record.OwnsDir {
			s.Repo.ClearDraft(s.record.Path)
		}
	}
	if err := s.rollBack(ctx); err != nil {
		return err
	}
	f.Note("took back the spawn of %s, which was cut short", s.record.Name)
	return nil
}

// untouched reports whether a worktree, which may be nil, holds nothing but what git and fl have put there.
func untouched(ctx context.Context, w *git.Worktree) bool {
	if w == nil || w.Missing() {
		return true
	}
	g, whole := w.Git(), small.Exists(w.IndexFile())
	if !whole {
		if g = g.Index(filepath.Join(w.GitDir, "fl-index")); g.Run(ctx, "read-tree", "HEAD") != nil {
			return false
		}
	}
	status, err := g.Records(ctx, "status", "--porcelain", "-z", "--untracked-files=all", "--ignored", "--no-renames")
	own := review.KeptOut(w)
	return err == nil && !slices.ContainsFunc(status, func(record string) bool {
		return !slices.Contains(own, record[3:]) && (whole || record[0] != ' ')
	})
}

func recoverRemoval(ctx context.Context, f *fleet.Fleet, step *state.Step) error {
	repo := repoOf(&step.Task)
	unlock, err := lockWorktrees(ctx, f, repo) // which puts back one that is pending
	if err != nil {
		return err
	}
	defer unlock()
	records, err := f.Store.Load()
	if err != nil {
		return err
	}
	if saved := records.Step(step.ID); saved != nil && saved.Removal != nil && saved.Removal.Pending {
		return errors.New("it is still in the trash")
	} else if saved != nil && saved.Removal != nil || records.Task(step.Task.ID) == nil {
		return nil
	}
	_ = os.Remove(trashDir(repo, step)) // if it is empty
	return deleteRefs(ctx, repo, func(string) bool { return true }, Pins(step))
}

// recoverMerge takes a step as it was just before it was recorded, with the landing that it was to have.
func recoverMerge(ctx context.Context, f *fleet.Fleet, step *state.Step, since time.Time) error {
	t, l, repo := &step.Task, step.Landing, repoOf(&step.Task)
	unlock, err := LockTargets(ctx, f, repo)
	if err != nil {
		return err
	}
	defer unlock()
	tip, err := repo.Git().Resolve(ctx, git.Heads+t.Target)
	if landed, _ := repo.Git().Contains(ctx, tip, l.After); landed || err != nil {
		return err
	}
	if tip == l.Before {
		err = mendTarget(ctx, repo, t.Target, l.Before, l.After, since)
	}
	if err == nil {
		f.Note("took back the merge of %s, which was cut short", t.Name)
		step.Landing = nil
		err = f.Store.Update(ctx, func(records *state.Records) error {
			mergedSince := slices.ContainsFunc(records.Steps, func(later *state.Step) bool {
				return later.Task.ID == t.ID && later.Landing != nil && later.Time.After(step.Time)
			})
			if r := records.Task(t.ID); r != nil && !mergedSince {
				r.Merged = t.Merged
			}
			records.PutStep(step)
			return nil
		})
	}
	return err
}

func recoverUndo(ctx context.Context, f *fleet.Fleet, step *state.Step, since time.Time) error {
	if l, repo := step.Landing, repoOf(&step.Task); l != nil {
		tip, err := repo.Git().Resolve(ctx, git.Heads+step.Task.Target)
		if tip == l.After {
			err = mendTarget(ctx, repo, step.Task.Target, l.After, l.Before, since)
		}
		if err != nil {
			return err
		}
	}
	_, err := undoStep(ctx, f, step)
	if err == nil {
		f.Note("finished the undo of %s, which was cut short", step.Task.Name)
	} else if fault.CodeOf(err) == fault.Refused && !errors.Is(err, state.ErrBusy) {
		return nil // it was refused the first time too, or would have been
	}
	return err
}
