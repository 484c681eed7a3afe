package land

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/state"
	"fl/lib/task"
)

// withMergeIntent runs the part of a merge that records a step's landing and moves its target.
func withMergeIntent(store state.Store, step *state.Step, work func() error) error {
	return task.WithIntent(store, state.Intent{Op: task.OpMerge, Steps: []*state.Step{step}}, work)
}

// Recover takes a step as it was just before it was recorded, with the landing that it was to have.
func Recover(ctx context.Context, f *fleet.Fleet, step *state.Step, since time.Time) error {
	t, l, repo := &step.Task, step.Landing, task.RepoOf(&step.Task)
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
		err = RepairCheckout(ctx, repo, t.Target, l.Before, l.After, since)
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

// RepairCheckout puts a target's checkout back at the commit that its branch is at, after a move to another failed half way.
// It touches only files that have changed since the move began, and whose bytes one of the two commits has.
func RepairCheckout(ctx context.Context, repo *git.Repo, target, at, other string, since time.Time) error {
	w, err := targetCheckout(ctx, repo, target)
	if w == nil || err != nil {
		return err
	}
	g := w.Git().Shielded().Literal().Hookless()
	changes, err := g.Records(ctx, "diff-tree", "-r", "-z", "--name-status", "--no-renames", "--ignore-submodules=all", at, other)
	var moved, back []string
	for change := range slices.Chunk(changes, 2) {
		file := filepath.Join(w.Path, change[1])
		content, unread := os.ReadFile(file)
		if link, err := os.Readlink(file); err == nil {
			content, unread = []byte(link), nil
		}
		begins := func(commit string) bool { // a full disk leaves the start of a file
			var whole strings.Builder
			return g.Stream(ctx, &whole, "cat-file", "--filters", commit+":"+change[1]) == nil && strings.HasPrefix(whole.String(), string(content))
		}
		if !changedSince(file, since) || unread == nil && !begins(other) && !begins(at) {
			continue
		}
		if moved = append(moved, change[1]); change[0] != "A" {
			back = append(back, change[1])
		} else if os.Remove(file) == nil {
			_ = os.Remove(filepath.Dir(file)) // if it is empty
		}
	}
	run := func(paths []string, args ...string) {
		if len(paths) > 0 && err == nil {
			err = g.Feed(strings.Join(paths, "\x00")).Retrying(ctx, append(args, "--pathspec-from-file=-", "--pathspec-file-nul")...)
		}
	}
	run(moved, "reset", "--quiet", at)
	run(back, "restore", "--worktree", "--source="+at)
	return err
}

// changedSince reports whether a file was written after a time or, if it is gone, may have been deleted since.
func changedSince(path string, since time.Time) bool {
	info, err := os.Lstat(path)
	if err != nil && path != "/" {
		return changedSince(filepath.Dir(path), since)
	}
	return err == nil && info.ModTime().After(since.Add(-fsutil.ClockTick))
}
