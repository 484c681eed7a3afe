package trash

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
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/proc"
	"fl/lib/snapshot"
	"fl/lib/spare"
	"fl/lib/state"
	"fl/lib/task"
)

// TidyCommand is the subcommand of fl that calls Tidy.
const TidyCommand = "_tidy"

// Expiry is how long the trash is kept, and a merge can be undone.
const Expiry = 7 * 24 * time.Hour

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
	_, err = Expire(ctx, f, ExpiryOptions{})
	restoreReserves(f.Store)
	return err
}

// ExpiryOptions says how much Collect may drop.
type ExpiryOptions struct {
	Purge bool // all of the trash, whatever its age
	Force bool // work that was never merged, too

	// Within says which tasks those two apply to.
	Within func(*state.Task) bool
}

// Expired is what became of one removal.
type Expired struct {
	Name string
	Kept string // where its unmerged work still is, if any
}

// Expire sheds trash, and drops what has expired, in every repository.
func Expire(ctx context.Context, f *fleet.Fleet, asked ExpiryOptions) (collected []Expired, err error) {
	records, err := f.Store.Load()
	if err != nil {
		return nil, err
	}
	for _, step := range records.Steps {
		var how ExpiryOptions
		if asked.Within != nil && asked.Within(&step.Task) {
			how = asked
		}
		due := how.Purge || time.Since(step.Time) >= Expiry
		if !due && !needsCompacting(task.RepoOf(&step.Task), step) {
			continue
		}
		makeRoom(f.Store, &step.Task)
		err = errors.Join(err, withTrash(ctx, f, step, func(repo *git.Repo, step *state.Step) error {
			if !due {
				return compactOrKeep(ctx, f, repo, step)
			}
			c, changed, err := expireStep(ctx, f, repo, step, how)
			if changed {
				collected = append(collected, c)
			}
			return err
		}))
	}
	return collected, err
}

func needsCompacting(repo *git.Repo, step *state.Step) bool {
	r := step.Removal
	return r != nil && r.Snapshot != "" && !r.Expired && fsutil.Exists(r.Trash) && !fsutil.Exists(storedList(repo, step))
}

func compactOrKeep(ctx context.Context, f *fleet.Fleet, repo *git.Repo, step *state.Step) error {
	if !needsCompacting(repo, step) {
		return nil
	}
	late, err := compact(ctx, f.Store, repo, step)
	if late {
		return errors.Join(err, markPrecious(ctx, f, step))
	}
	return err
}

func markPrecious(ctx context.Context, f *fleet.Fleet, step *state.Step) error {
	step.Removal.Irreplaceable = true
	_, err := changeRemoval(ctx, f, step.ID, func(s *state.Step) { s.Removal.Irreplaceable = true })
	return err
}

// expireStep drops as much of a step as may go.
func expireStep(ctx context.Context, f *fleet.Fleet, repo *git.Repo, step *state.Step, how ExpiryOptions) (c Expired, changed bool, err error) {
	removal := step.Removal
	c.Name = step.Task.Name
	if removal == nil || how.Force {
		changed, err = dropStep(ctx, f, repo, step)
		return c, changed && removal != nil, err
	}
	if !step.Task.Here && !fsutil.Exists(repo.Common) && !how.Purge { // its disk may only be unplugged
		return c, false, nil
	}
	if err := compactOrKeep(ctx, f, repo, step); err != nil {
		return c, false, err
	}
	foundLate := !removal.Irreplaceable && !removal.Expired && holdsLateWork(step)
	switch {
	case foundLate:
		c.Kept = removal.Trash
		return c, true, markPrecious(ctx, f, step)
	case removal.Irreplaceable:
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
		err = fsutil.RemoveTree(f.Store.TaskFile(step.Task.ID, ""))
	}
	if !step.Task.Here && fsutil.Exists(repo.Common) {
		if removal != nil {
			err = errors.Join(err, emptyTrash(ctx, repo, step), deleteRefs(ctx, repo, func(string) bool { return true }, snapshot.TaskRefs(step.Task.ID)))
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
	if err := os.Rename(removal.Trash, doomed); err != nil && fsutil.Exists(removal.Trash) {
		return err
	}
	return fsutil.RemoveTree(doomed)
}

// emptyTrash deletes all that a removal kept.
func emptyTrash(ctx context.Context, repo *git.Repo, step *state.Step) error {
	trash := Dir(repo, step)
	err := errors.Join(deleteFiles(step.Removal), fsutil.RemoveTree(trash), os.RemoveAll(trash+".lock"))
	if beside := filepath.Dir(step.Removal.Trash); filepath.Base(beside) == besideName {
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
	return deleteRefs(ctx, repo, func(ref string) bool { return snapshot.LandedAt(ref).Before(oldest) }, git.Landed, git.Undone, snapshot.LandedPins)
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
