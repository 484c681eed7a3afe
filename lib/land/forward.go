package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"fl/lib/fault"
	"fl/lib/git"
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
		refusal := fault.New(fault.Refused, "cannot update %s: %w", w.Path, err).Hint("fix that, and merge again")
		if git.IsIndexLockHeld(err) {
			return refusal
		}
		return task.HalfDone(refusal) // as when a filter fails, after git has written other files
	}
	return overlapError(w, files)
}
