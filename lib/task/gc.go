package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/proc"
	"fl/lib/review"
	"fl/lib/small"
	"fl/lib/spare"
	"fl/lib/state"
)

// TidyCommand is the subcommand of fl that calls Tidy.
const TidyCommand = "_tidy"

// Expiry is how long the trash is kept, and a merge can be undone.
const Expiry = 7 * 24 * time.Hour

// lockTrash keeps shedding, expiry and undo of one removal apart.
func lockTrash(ctx context.Context, repo *git.Repo, step *state.Step) (unlock func(), err error) {
	trash := trashDir(repo, step)
	release, err := state.Lock(ctx, trash+".lock", 10*time.Minute)
	return func() {
		if !small.Exists(trash) { // it guards nothing any more
			_ = os.Remove(trash + ".lock")
		}
		release()
	}, err
}

// withTrash runs work on a finished step as it is once its trash is locked, unless it has been undone meanwhile.
func withTrash(ctx context.Context, f *fleet.Fleet, seen *state.Step, work func(*git.Repo, *state.Step) error) error {
	repo := repoOf(&seen.Task)
	if seen.Removal != nil && small.Exists(trashDir(repo, seen)) {
		unlock, err := lockTrash(ctx, repo, seen)
		if err != nil {
			return err
		}
		defer unlock()
	}
	records, err := f.Store.Load()
	if err != nil {
		return err
	}
	if step := records.Step(seen.ID); step != nil && (step.Removal == nil || !step.Removal.Pending) {
		return work(repo, step)
	}
	return nil
}

// changeRemoval saves a change to a step's removal, unless an undo has begun on it, and reports whether it did.
func changeRemoval(ctx context.Context, f *fleet.Fleet, id string, change func(*state.Step)) (changed bool, err error) {
	err = f.Store.Update(ctx, func(records *state.Records) error {
		step := records.Step(id)
		if changed = step != nil && (step.Removal == nil || !step.Removal.Pending); changed {
			change(step)
			records.PutStep(step)
		}
		return nil
	})
	return changed && err == nil, err
}

// Tidy is what follows a removal in the background: the trash sheds what it can, and what has expired goes.
func Tidy(ctx context.Context, f *fleet.Fleet) error {
	proc.Yield()
	leave, err := state.Lock(ctx, filepath.Join(f.Store.Dir, "tidy-next.lock"), 0)
	if err != nil {
		return nil //nolint:nilerr // the one that is next will see this removal too
	}
	unlock, err := state.Lock(ctx, filepath.Join(f.Store.Dir, "tidy.lock"), time.Hour) // one at a time is kinder to the disk
	if leave(); err != nil {
		return err
	}
	defer unlock()
	_, err = Collect(ctx, f, Collection{})
	restoreReserves(f.Store)
	return err
}

// Collection says how much Collect may drop.
type Collection struct {
	Purge bool // all of the trash, whatever its age
	Force bool // work that was never merged, too

	// Within says which tasks those two apply to.
	Within func(*state.Task) bool
}

// Collected is what became of one removal.
type Collected struct {
	Name string
	Kept string // where its unmerged work still is, if any
}

// Collect sheds trash, and drops what has expired, in every repository.
func Collect(ctx context.Context, f *fleet.Fleet, asked Collection) (collected []Collected, err error) {
	records, err := f.Store.Load()
	if err != nil {
		return nil, err
	}
	for _, step := range records.Steps {
		var how Collection
		if asked.Within != nil && asked.Within(&step.Task) {
			how = asked
		}
		due := how.Purge || time.Since(step.Time) >= Expiry
		if !due && !owesShedding(repoOf(&step.Task), step) {
			continue
		}
		makeRoom(f.Store, &step.Task)
		err = errors.Join(err, withTrash(ctx, f, step, func(repo *git.Repo, step *state.Step) error {
			if !due {
				return shedOrKeep(ctx, f, repo, step)
			}
			c, changed, err := expire(ctx, f, repo, step, how)
			if changed {
				collected = append(collected, c)
			}
			return err
		}))
	}
	return collected, err
}

func owesShedding(repo *git.Repo, step *state.Step) bool {
	r := step.Removal
	return r != nil && r.Snapshot != "" && !r.Expired && small.Exists(r.Trash) && !small.Exists(shedList(repo, step))
}

func shedOrKeep(ctx context.Context, f *fleet.Fleet, repo *git.Repo, step *state.Step) error {
	if !owesShedding(repo, step) {
		return nil
	}
	late, err := shed(ctx, f.Store, repo, step)
	if late {
		return errors.Join(err, markPrecious(ctx, f, step))
	}
	return err
}

func markPrecious(ctx context.Context, f *fleet.Fleet, step *state.Step) error {
	step.Removal.Precious = true
	_, err := changeRemoval(ctx, f, step.ID, func(s *state.Step) { s.Removal.Precious = true })
	return err
}

// expire drops as much of a step as may go.
func expire(ctx context.Context, f *fleet.Fleet, repo *git.Repo, step *state.Step, how Collection) (c Collected, changed bool, err error) {
	removal := step.Removal
	c.Name = step.Task.Name
	if removal == nil || how.Force {
		changed, err = dropStep(ctx, f, repo, step)
		return c, changed && removal != nil, err
	}
	if !step.Task.Here && !small.Exists(repo.Common) && !how.Purge { // its disk may only be unplugged
		return c, false, nil
	}
	if err := shedOrKeep(ctx, f, repo, step); err != nil {
		return c, false, err
	}
	foundLate := !removal.Precious && !removal.Expired && holdsLateWork(step)
	switch {
	case foundLate:
		c.Kept = removal.Trash
		return c, true, markPrecious(ctx, f, step)
	case removal.Precious:
		c.Kept = cmp.Or(removal.Trash, Pins(step))
		return c, how.Purge, nil
	case removal.Unmerged:
		c.Kept = Pins(step)
		if removal.Expired || removal.Stripped {
			return c, how.Purge, nil
		}
		if err := dropIgnored(ctx, repo, step); err != nil {
			return c, false, err
		}
		changed, err = changeRemoval(ctx, f, step.ID, func(s *state.Step) { s.Removal.Stripped = true })
		return c, changed, err
	}
	changed, err = dropStep(ctx, f, repo, step)
	return c, changed, err
}

// dropStep forgets a step, and deletes all that it kept. The files go first, since on a full disk the record cannot.
func dropStep(ctx context.Context, f *fleet.Fleet, repo *git.Repo, step *state.Step) (dropped bool, err error) {
	removal := step.Removal
	if removal != nil {
		if err := deleteFiles(removal); err != nil {
			return false, fmt.Errorf("empty the trash of %s: %w", step.Task.Name, err)
		}
	}
	dropped, err = changeRemoval(ctx, f, step.ID, func(s *state.Step) { s.Landing, s.Removal, s.Rewind = nil, nil, nil })
	if !dropped {
		return false, err
	}
	if removal != nil {
		err = small.RemoveTree(f.Store.TaskFile(step.Task.ID, ""))
	}
	if !step.Task.Here && small.Exists(repo.Common) {
		if removal != nil {
			err = errors.Join(err, emptyTrash(ctx, repo, step), deleteRefs(ctx, repo, func(string) bool { return true }, review.TaskRefs(step.Task.ID)))
		}
		err = errors.Join(err, forgetLandings(ctx, f, repo))
		forgetChecks(repo)
		_, _ = spare.Drop(ctx, repo, Expiry) // fl gc says why not
	}
	return true, err
}

// deleteFiles deletes a removed worktree. It is renamed first, so that an undo never takes half of it for the whole.
func deleteFiles(removal *state.Removal) error {
	if removal.Trash == "" {
		return nil
	}
	doomed := removal.Trash + ".deleting"
	if err := os.Rename(removal.Trash, doomed); err != nil && small.Exists(removal.Trash) {
		return err
	}
	return small.RemoveTree(doomed)
}

// emptyTrash deletes all that a removal kept.
func emptyTrash(ctx context.Context, repo *git.Repo, step *state.Step) error {
	trash := trashDir(repo, step)
	err := errors.Join(deleteFiles(step.Removal), small.RemoveTree(trash), os.RemoveAll(trash+".lock"))
	if beside := filepath.Dir(step.Removal.Trash); filepath.Base(beside) == trashBesideName {
		_ = os.Remove(beside) // if it is empty
	}
	return errors.Join(err, deleteRefs(ctx, repo, func(string) bool { return true }, Pins(step)))
}

func deleteRefs(ctx context.Context, repo *git.Repo, match func(ref string) bool, prefixes ...string) error {
	refs, err := repo.Git().Lines(ctx, append([]string{"for-each-ref", "--format=%(refname)"}, prefixes...)...)
	var commands []string
	for _, ref := range refs {
		if match(ref) {
			commands = append(commands, "delete "+ref)
		}
	}
	return errors.Join(err, repo.Git().UpdateRefs(ctx, "fl: gc", commands...))
}

// forgetLandings drops the record of each squash that no task, present or recoverable, can have been built on.
func forgetLandings(ctx context.Context, f *fleet.Fleet, repo *git.Repo) error {
	oldest := time.Now().Add(-time.Minute) // a merge may be under way
	tasks, err := f.In(repo).List(ctx, false)
	if err != nil {
		return err
	}
	records, err := f.Store.Load()
	if err != nil {
		return err
	}
	times := []time.Time{oldest}
	for _, t := range tasks {
		times = append(times, t.Created)
	}
	for _, step := range records.Steps {
		if step.Task.GitDir == repo.Common {
			times = append(times, step.Task.Created)
		}
	}
	oldest = slices.MinFunc(times, time.Time.Compare)
	return deleteRefs(ctx, repo, func(ref string) bool { return review.LandedAt(ref).Before(oldest) }, git.Landed, git.Undone, review.LandedPins)
}

// forgetChecks drops the logs and passes of checks that have expired.
func forgetChecks(repo *git.Repo) {
	entries, _ := os.ReadDir(repo.Private("checks"))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > Expiry {
			_ = os.Remove(repo.Private("checks", entry.Name()))
		}
	}
}
