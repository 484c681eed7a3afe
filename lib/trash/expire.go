package trash

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"fl/lib/diag"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/proc"
	"fl/lib/state"
	"fl/lib/task"
)

// TidyCommand is the subcommand of fl that calls Tidy.
const TidyCommand = "_tidy"

// retention is how long the trash is kept, and a merge can be undone.
const retention = 7 * 24 * time.Hour

// Tidy is what follows a removal in the background: the trash is compacted, and what has expired goes.
// One runs at a time, which is kinder to the disk, and at most one more waits.
func Tidy(ctx context.Context, f *fleet.Fleet) error {
	proc.Yield()
	stopWaiting, err := state.Lock(ctx, filepath.Join(f.Store.Dir, "tidy-next.lock"), 0)
	if err != nil {
		return nil //nolint:nilerr // the one that is waiting will see this removal too
	}
	unlock, err := state.Lock(ctx, filepath.Join(f.Store.Dir, "tidy.lock"), time.Hour)
	stopWaiting()
	if err != nil {
		return err
	}
	defer unlock()
	_, err = Expire(ctx, f, ExpiryOptions{})
	restoreReserves(f.Store)
	return err
}

// ExpiryOptions says how much Expire may drop.
type ExpiryOptions struct {
	Purge bool // all of the trash, whatever its age
	Force bool // work that was never merged, too

	// Within says which tasks Purge and Force apply to.
	Within func(*state.Task) bool
}

// forTask returns the options that apply to one task's steps.
func (o ExpiryOptions) forTask(t *state.Task) ExpiryOptions {
	if o.Within == nil || !o.Within(t) {
		return ExpiryOptions{}
	}
	return o
}

// isDue reports whether a step of that age is to expire.
func (o ExpiryOptions) isDue(age time.Duration) bool { return o.Purge || age >= retention }

// Expired is what became of one removal.
type Expired struct {
	Name string
	Kept string // where its unmerged work still is, if any
}

// Expire compacts the trash, and drops what has expired, in every repository. A failure of one step does not stop the rest.
func Expire(ctx context.Context, f *fleet.Fleet, asked ExpiryOptions) ([]Expired, error) {
	records, err := f.Store.Load()
	if err != nil {
		return nil, err
	}
	var all []Expired
	var failures []error
	for _, step := range records.Steps {
		how := asked.forTask(&step.Task)
		due := how.isDue(time.Since(step.Time))
		if !due && !needsCompacting(task.RepoOf(&step.Task), step) {
			continue
		}
		makeRoom(f.Store, &step.Task)
		err := withTrash(ctx, f, step, func(repo *git.Repo, step *state.Step) error {
			if !due {
				return compactOnce(ctx, f, repo, step)
			}
			kept, report, err := expireStep(ctx, f, repo, step, how)
			if report {
				all = append(all, Expired{Name: step.Task.Name, Kept: kept})
			}
			return err
		})
		failures = append(failures, err)
	}
	return all, errors.Join(failures...)
}

// verdict is what expiry does with a removal that is due.
type verdict string

const (
	keepLateWork verdict = "keep everything, since files were written after the removal"
	keepAll      verdict = "keep everything, since refs cannot hold all of the work"
	keepWork     verdict = "keep the unmerged work, whose ignored files are already gone"
	dropIgnored  verdict = "keep the unmerged work, and drop its ignored files"
	dropAll      verdict = "drop everything"
)

// judge decides how much of a removal may go without Force. It calls hasLateWork, which is slow, only if the answer matters.
func judge(removal *state.Removal, hasLateWork func() bool) verdict {
	switch {
	case removal.Irreplaceable:
		return keepAll
	case !removal.Expired && hasLateWork():
		return keepLateWork
	case !removal.Unmerged:
		return dropAll
	case removal.Expired || removal.Stripped:
		return keepWork
	}
	return dropIgnored
}

// expireStep drops as much of a step as may go. It returns where work is kept, if any is, and whether to tell the user.
// A step that stays as it was is told of only in a purge.
func expireStep(
	ctx context.Context, f *fleet.Fleet, repo *git.Repo, step *state.Step, how ExpiryOptions,
) (kept string, report bool, err error) {
	removal := step.Removal
	if removal == nil || how.Force {
		diag.Tracef("gc: drop step %s of %s, force %t", step.ID, step.Task.Name, how.Force)
		dropped, err := dropStep(ctx, f, repo, step)
		return "", dropped && removal != nil, err
	}
	repoIsGone := !step.Task.Here && !fsutil.Exists(repo.Common)
	if repoIsGone && !how.Purge {
		diag.Tracef("gc: keep step %s of %s, whose repository may only be on an unplugged disk", step.ID, step.Task.Name)
		return "", false, nil
	}
	if err := compactOnce(ctx, f, repo, step); err != nil {
		return "", false, err
	}
	decided := judge(removal, func() bool { return holdsLateWork(step) })
	diag.Tracef("gc: step %s of %s: %s", step.ID, step.Task.Name, decided)
	switch decided {
	case keepLateWork:
		return removal.Trash, true, markIrreplaceable(ctx, f, step)
	case keepAll:
		return cmp.Or(removal.Trash, pinPrefix(step)), how.Purge, nil
	case keepWork:
		return pinPrefix(step), how.Purge, nil
	case dropIgnored:
		if err := deleteIgnored(ctx, repo, step); err != nil {
			return "", false, fmt.Errorf("drop the ignored files of %s: %w", step.Task.Name, err)
		}
		changed, err := changeStep(ctx, f, step.ID, func(saved *state.Step) { saved.Removal.Stripped = true })
		return pinPrefix(step), changed, err
	}
	dropped, err := dropStep(ctx, f, repo, step)
	return "", dropped, err
}
