package trash

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/layout"
	"fl/lib/snapshot"
	"fl/lib/spare"
	"fl/lib/state"
)

// What this file deletes is gone for good. Its callers have decided that it may go.

// dropStep forgets a step, and deletes all that it kept. The files go first, since on a full disk the record cannot.
func dropStep(ctx context.Context, f *fleet.Fleet, repo *git.Repo, step *state.Step) (dropped bool, err error) {
	if step.Removal != nil {
		if err := deleteFiles(step.Removal); err != nil {
			return false, fmt.Errorf("empty the trash of %s: %w", step.Task.Name, err)
		}
	}
	dropped, err = changeStep(ctx, f, step.ID, func(saved *state.Step) {
		saved.Landing, saved.Removal, saved.Rewind = nil, nil, nil // an empty step is not kept
	})
	if !dropped {
		return false, err
	}
	return true, deleteRemains(ctx, f, repo, step)
}

// deleteRemains deletes what a step that is no longer on record has left. No part depends on another, so each is tried.
func deleteRemains(ctx context.Context, f *fleet.Fleet, repo *git.Repo, step *state.Step) error {
	var failures []error
	if step.Removal != nil {
		failures = append(failures, fsutil.RemoveTree(f.Store.TaskFile(step.Task.ID, "")))
	}
	if step.Task.Here || !fsutil.Exists(repo.Common) {
		return errors.Join(failures...)
	}
	if step.Removal != nil {
		failures = append(failures, emptyTrash(ctx, repo, step))
		failures = append(failures, deleteRefs(ctx, repo, snapshot.TaskRefs(step.Task.ID)))
	}
	failures = append(failures, forgetLandings(ctx, f, repo))
	failures = append(failures, forgetChecks(f, repo))
	_, _ = spare.Drop(ctx, repo, retention) // fl gc says why not
	return errors.Join(failures...)
}

// deleteFiles deletes a removed worktree. It is renamed first, so that an undo never takes half of it for the whole.
func deleteFiles(removal *state.Removal) error {
	if removal.Trash == "" {
		return nil
	}
	renamed := removal.Trash + ".deleting"
	err := os.Rename(removal.Trash, renamed)
	if err != nil && fsutil.Exists(removal.Trash) {
		return err
	}
	return fsutil.RemoveTree(renamed)
}

// emptyTrash deletes all that a removal kept. A part that cannot be deleted does not hold up the rest.
func emptyTrash(ctx context.Context, repo *git.Repo, step *state.Step) error {
	filesErr := deleteFiles(step.Removal)
	dirErr := fsutil.RemoveTree(trashDir(repo, step))
	lockErr := os.RemoveAll(trashLockFile(repo, step))
	if parent := filepath.Dir(step.Removal.Trash); filepath.Base(parent) == besideFolder {
		_ = os.Remove(parent) // if it is empty
		layout.DropEmptyParents(repo, parent)
	}
	pinsErr := deleteRefs(ctx, repo, pinPrefix(step))
	return errors.Join(filesErr, dirErr, lockErr, pinsErr)
}

// deleteIgnored deletes all in a removal's trash that its snapshot does not have. What then stays of a compacted
// trash is only what git cannot give back byte for byte.
func deleteIgnored(ctx context.Context, repo *git.Repo, step *state.Step) error {
	root := step.Removal.Trash
	if root == "" || step.Removal.Snapshot == "" {
		return nil
	}
	entries, err := repo.Git().Entries(ctx, step.Removal.Snapshot)
	if err != nil {
		return err
	}
	paths := []string{git.DotGit}
	for _, entry := range entries {
		paths = append(paths, entry.Path)
	}
	work := fsutil.NewPathSet(paths)
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, root+"/")
		if errors.Is(err, fs.ErrNotExist) || path == root || work.IsBelow(name) {
			return nil
		}
		if !work.Covers(name) {
			if err := fsutil.RemoveTree(path); err != nil {
				return err
			}
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

// forgetLandings drops the record of each squash that no task, present or recoverable, can have been built on.
func forgetLandings(ctx context.Context, f *fleet.Fleet, repo *git.Repo) error {
	times := []time.Time{time.Now().Add(-time.Minute)} // a merge may be under way
	tasks, err := f.In(repo).List(ctx, false)
	if err != nil {
		return err
	}
	records, err := f.Store.Load()
	if err != nil {
		return err
	}
	for _, t := range tasks {
		times = append(times, t.Created)
	}
	for _, step := range records.Steps {
		if step.Task.GitDir == repo.Common {
			times = append(times, step.Task.Created)
		}
	}
	oldest := slices.MinFunc(times, time.Time.Compare)
	isOlder := func(ref string) bool { return snapshot.LandedAt(ref).Before(oldest) }
	return deleteMatchingRefs(ctx, repo, isOlder, git.Landed, git.Undone, snapshot.LandedPins)
}

// forgetChecks drops the logs and passes of checks that have expired, except the log of each task's last check.
func forgetChecks(f *fleet.Fleet, repo *git.Repo) error {
	records, err := f.Store.Load()
	if err != nil {
		return err
	}
	inUse := map[string]bool{}
	for _, t := range records.Tasks {
		if t.Check != nil {
			inUse[filepath.Base(t.Check.Log)] = true
		}
	}
	entries, _ := os.ReadDir(repo.Private("checks"))
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > retention && !inUse[entry.Name()] {
			_ = os.Remove(repo.Private("checks", entry.Name())) // one that stays only takes up space
		}
	}
	return nil
}
