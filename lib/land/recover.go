package land

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fl/lib/diag"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/state"
	"fl/lib/task"
)

// Recover sees to one merge of an intent that was cut short, whether or not it was to be pushed.
// The step is as it was just before it was recorded, with the landing that it was to have.
func Recover(ctx context.Context, f *fleet.Fleet, step *state.Step, intent *state.Intent) error {
	repo := task.RepoOf(&step.Task)
	unlock, err := LockTargets(ctx, f, repo)
	if err != nil {
		return err
	}
	defer unlock()
	if intent.Op == task.OpPush {
		return recoverPush(ctx, f, repo, step, wholeMove(intent), intent.Time)
	}
	return recoverLocal(ctx, f, repo, step, wholeMove(intent), intent.Time)
}

// recoverLocal lets a merge stand if the target has it, and takes it back if not.
func recoverLocal(ctx context.Context, f *fleet.Fleet, repo *git.Repo, step *state.Step, landing state.Landing, since time.Time) error {
	t := &step.Task
	tip, err := repo.Git().Resolve(ctx, git.Heads+t.Target)
	if err != nil {
		return err
	}
	landed, _ := repo.Git().Contains(ctx, tip, landing.After) // it fails if the target or the commit is gone
	if landed {
		diag.Tracef("recover: the merge of %s stands, since %s has %.12s", t.Name, t.Target, landing.After)
		return nil
	}
	if tip == landing.Before {
		if err := RepairCheckout(ctx, repo, t.Target, landing.Before, landing.After, since); err != nil {
			return err
		}
	}
	f.Note("took back the merge of %s, which was cut short", t.Name)
	return forgetLanding(ctx, f, step)
}

// recoverPush sees to a merge that was to be pushed. It uses no network. If the upstream is known to have the merge,
// the target follows. If not, nothing has changed here, and the next merge that fetches finds out.
func recoverPush(ctx context.Context, f *fleet.Fleet, repo *git.Repo, step *state.Step, landing state.Landing, since time.Time) error {
	t := &step.Task
	upstream, err := repo.Upstream(ctx, t.Target)
	if upstream == nil {
		return err
	}
	pushed, _ := repo.Git().Contains(ctx, upstream.Tip, landing.After) // it fails if either is gone
	if !pushed {
		f.Note("the push of %s was cut short; this finds out whether it arrived, and does not land it twice: fl merge --push %[1]s", t.Name)
		return forgetLanding(ctx, f, step)
	}
	if err := rememberLanding(ctx, f, step, since); err != nil {
		return err
	}
	tip, err := repo.Git().Resolve(ctx, git.Heads+t.Target)
	if err != nil {
		return err
	}
	if behind, _ := repo.Git().Contains(ctx, landing.Before, tip); !behind { // it has followed, or gone its own way
		return nil
	}
	if err := RepairCheckout(ctx, repo, t.Target, tip, landing.After, since); err != nil {
		return err
	}
	if err := fastForward(ctx, repo, t.Target, tip, landing.After, git.Git.Hookless); err != nil {
		f.Note("%s has the work of %s, but %s could not follow: %v; fix that, then run: fl sync", upstream.Name(), t.Name, t.Target, err)
		return RepairCheckout(ctx, repo, t.Target, tip, landing.After, since)
	}
	f.Note("finished the merge of %s, which was cut short after its push", t.Name)
	return nil
}

// wholeMove returns the one move of the target that lands all of an intent's steps. No commit on the way has been checked.
func wholeMove(intent *state.Intent) state.Landing {
	first, last := intent.Steps[0], intent.Steps[len(intent.Steps)-1]
	return state.Landing{Before: first.Landing.Before, After: last.Landing.After}
}

// rememberLanding puts a landing that did happen in the records.
func rememberLanding(ctx context.Context, f *fleet.Fleet, step *state.Step, when time.Time) error {
	return f.Store.Update(ctx, func(records *state.Records) error {
		if record := records.Task(step.Task.ID); record != nil && record.Merged.Before(when) {
			record.Merged = when
			record.Error = ""
		}
		records.PutStep(step)
		return nil
	})
}

// forgetLanding takes a landing that did not happen out of the records.
func forgetLanding(ctx context.Context, f *fleet.Fleet, intended *state.Step) error {
	step := new(*intended) // the intent's other steps still need this one's landing
	step.Landing = nil
	return f.Store.Update(ctx, func(records *state.Records) error {
		mergedSince := slices.ContainsFunc(records.Steps, func(later *state.Step) bool {
			return later.Task.ID == step.Task.ID && later.Landing != nil && later.Time.After(step.Time)
		})
		record := records.Task(step.Task.ID)
		if record != nil && !mergedSince {
			record.Merged = step.Task.Merged
		}
		records.PutStep(step)
		return nil
	})
}

// RepairCheckout puts a target's checkout back at the commit that its branch is at, after a move to another failed half way.
// It touches only files that have changed since the move began, and whose bytes one of the two commits has.
func RepairCheckout(ctx context.Context, repo *git.Repo, target, at, other string, since time.Time) error {
	w, err := targetCheckout(ctx, repo, target)
	if err != nil {
		return err
	}
	if w == nil {
		return nil
	}
	return TakeBackFiles(ctx, w, at, other, since)
}

// failedMove is a change of a checkout's files from one commit to another that stopped half way.
type failedMove struct {
	git      git.Git
	root     string
	from, to string
	began    time.Time
}

// takeBack deletes the files that the move added, then resets the index, and then restores the files that it changed.
func (m failedMove) takeBack(ctx context.Context) error {
	changes, err := m.git.Records(ctx, "diff-tree", "-r", "-z", "--name-status", "--no-renames", "--ignore-submodules=all", m.from, m.to)
	if err != nil {
		return err
	}
	var touched, toRestore []string
	for change := range slices.Chunk(changes, 2) {
		status, path := change[0], change[1]
		if !m.hasTouched(ctx, path) {
			continue
		}
		touched = append(touched, path)
		if status == "A" {
			removeAdded(filepath.Join(m.root, path))
		} else {
			toRestore = append(toRestore, path)
		}
	}
	diag.Tracef("recover: put back %d of the %d files that were to change in %s", len(touched), len(changes)/2, m.root)
	if err := m.runOn(ctx, touched, "reset", "--quiet", m.from); err != nil {
		return err
	}
	return m.runOn(ctx, toRestore, "restore", "--worktree", "--source="+m.from)
}

// hasTouched reports whether it is the move, and not the user, that has written or deleted a file.
func (m failedMove) hasTouched(ctx context.Context, path string) bool {
	file := filepath.Join(m.root, path)
	content, err := readAsBlob(file)
	if !changedSince(file, m.began) {
		return false
	}
	if err != nil { // as when it has been deleted
		return true
	}
	return m.beginsWith(ctx, m.to, path, content) || m.beginsWith(ctx, m.from, path, content)
}

// beginsWith reports whether a commit's file, as it is checked out, begins with content. A full disk leaves the start of a file.
func (m failedMove) beginsWith(ctx context.Context, commit, path, content string) bool {
	var whole strings.Builder
	err := m.git.Stream(ctx, &whole, "cat-file", "--filters", commit+":"+path)
	return err == nil && strings.HasPrefix(whole.String(), content)
}

// runOn runs a git command on paths, if there are any.
func (m failedMove) runOn(ctx context.Context, paths []string, args ...string) error {
	if len(paths) == 0 {
		return nil
	}
	args = append(args, "--pathspec-from-file=-", "--pathspec-file-nul")
	return m.git.FeedPaths(paths).Retrying(ctx, args...)
}

// readAsBlob returns a file's content or, for a symbolic link, where it points.
func readAsBlob(file string) (string, error) {
	if link, err := os.Readlink(file); err == nil {
		return link, nil
	}
	content, err := os.ReadFile(file)
	return string(content), err
}

// removeAdded deletes a file if it is there, and then its folder if that is empty.
func removeAdded(file string) {
	if err := os.Remove(file); err == nil {
		_ = os.Remove(filepath.Dir(file))
	}
}

// changedSince reports whether a file was written after a time or, if it is gone, may have been deleted since.
func changedSince(path string, since time.Time) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return path != "/" && changedSince(filepath.Dir(path), since)
	}
	return info.ModTime().After(since.Add(-fsutil.ClockTick))
}
