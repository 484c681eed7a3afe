package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/snapshot"
	"fl/lib/task"
)

// fastForward moves a branch, together with its files if it is checked out. Hooked decides which hooks run there.
func fastForward(ctx context.Context, repo *git.Repo, target, from, to string, hooked func(git.Git) git.Git) error {
	g := repo.Git()
	w, err := targetCheckout(ctx, repo, target) // hooks take time, in which the user may have switched branch
	if err != nil {
		return err
	}
	if tip, err := g.Resolve(ctx, git.Heads+target); err != nil || tip != from {
		return cmp.Or(err, errTargetMoved)
	}
	if w == nil {
		err = g.UpdateRefs(ctx, "fl: merge", "update "+git.Heads+target+" "+to+" "+from)
	} else {
		err = markLanding(hooked(git.In(w.Path)), repo).Env("GIT_REFLOG_ACTION=fl merge").
			Config("branch."+target+".mergeOptions=", "submodule.recurse=false", "maintenance.auto=false").Shielded().
			Retrying(ctx, "merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures", "--no-stat", to)
	}
	// The outcome decides, not the exit code.
	tip, tipErr := g.Resolve(ctx, git.Heads+target)
	landed, landedErr := g.Contains(ctx, tip, to)
	switch {
	case landed:
		return nil
	case tipErr != nil || landedErr != nil:
		return errors.Join(err, tipErr, landedErr)
	case tip != from:
		return errTargetMoved
	case w == nil || err == nil:
		return cmp.Or(err, fmt.Errorf("%s did not move", target))
	}
	return explainCheckout(w, err)
}

// explainCheckout turns git's refusal to overwrite the user's files, which it lists after tabs, into fl's.
func explainCheckout(w *git.Worktree, err error) error {
	var files []string
	for line := range strings.Lines(err.Error()) {
		if strings.HasPrefix(line, "\t") {
			files = append(files, strings.TrimSpace(line))
		}
	}
	if len(files) == 0 {
		refusal := fault.New(fault.Refused, "cannot update %s: %w", w.Path, err).Hint("put that right, and merge again")
		if git.IsIndexLockHeld(err) {
			return refusal
		}
		return task.HalfDone(refusal) // as when a filter fails, after git has written other files
	}
	return overlapError(w, files)
}

// foreseeOverlap stands in for git's own refusal, in a dry run and before a push.
func foreseeOverlap(ctx context.Context, t *fleet.Task, changes []snapshot.Change) error {
	w, err := targetCheckout(ctx, t.Git, t.Target)
	if w == nil || err != nil {
		return err
	}
	records, err := w.Git().Records(ctx,
		"status", "--porcelain", "-z", "--untracked-files=all", "--ignored=matching", "--no-renames", "--ignore-submodules=all")
	if err != nil {
		return fmt.Errorf("list your changes in %s: %w", w.Path, err)
	}
	var files []string
	for _, record := range records {
		if slices.ContainsFunc(changes, func(c snapshot.Change) bool { return overwrites(w, c, record[3:]) }) {
			files = append(files, strings.TrimSuffix(record[3:], "/"))
		}
	}
	if len(files) > 0 {
		return overlapError(w, files)
	}
	return nil
}

// overwrites reports whether a change needs the place of something that git status lists: a file, or an ignored folder.
func overwrites(w *git.Worktree, c snapshot.Change, listed string) bool {
	path, isFolder := strings.CutSuffix(listed, "/")
	switch {
	case c.From == path, fsutil.Within(path, c.Path):
		return true
	case !fsutil.Within(c.Path, path):
		return false
	}
	return !isFolder || fsutil.Exists(filepath.Join(w.Path, c.Path))
}

func overlapError(w *git.Worktree, files []string) error {
	return fault.New(fault.Refused, "the merge would overwrite your files in %s: %s", w.Path, fault.List(files)).
		Hint("commit or move them, and merge again")
}
