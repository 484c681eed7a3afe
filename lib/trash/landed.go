package trash

import (
	"context"
	"errors"
	"strings"

	"fl/lib/diag"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/state"
	"fl/lib/task"
)

// RemoveLanded removes the tasks whose work has reached their target by any route, and returns them.
// It keeps any that is running, has never had work, was not made by fl, or is in doubt.
func RemoveLanded(ctx context.Context, f *fleet.Fleet) ([]*fleet.Task, error) {
	tasks, listErr := f.List(ctx, false)
	failures := []error{listErr} // the tasks that could be listed are still seen to
	f.Count(ctx, tasks)
	command := state.NewID()
	var removed []*fleet.Task
	for _, t := range tasks {
		if reason := reasonToKeep(ctx, t); reason != "" {
			diag.Tracef("gc: %s stays, since %s", t.Ref, reason)
			continue
		}
		err := Remove(ctx, f, t, Removal{Step: task.NewStep(command, t), landedElsewhere: true})
		switch {
		case err == nil:
			removed = append(removed, t)
		case fault.CodeOf(err) != fault.Refused: // a refusal means that it has not all landed
			failures = append(failures, err)
		}
	}
	return removed, errors.Join(failures...)
}

// reasonToKeep says why a task must stay even if its target lacks nothing of it, or returns "".
func reasonToKeep(ctx context.Context, t *fleet.Task) string {
	switch {
	case !t.OwnsDir:
		return "fl did not make its worktree"
	case t.Review == nil:
		return "its work cannot be counted"
	case t.Status.Process.PID != 0 || t.Status.State.Busy():
		return "it is running"
	case !hasHadWork(ctx, t):
		return "it has had no work"
	}
	return ""
}

// hasHadWork tells a task that has landed from one that is empty. After a true merge only the reflog can.
func hasHadWork(ctx context.Context, t *fleet.Task) bool {
	if t.Review.Files > 0 || !t.Merged.IsZero() {
		return true
	}
	g := t.Git.Git()
	for _, entry := range g.Reflog(ctx, git.Heads+t.Branch, "%H %gs") {
		commit, action, _ := strings.Cut(entry, " ")
		if strings.HasPrefix(action, "commit") {
			landed, _ := g.Contains(ctx, t.Review.Tip, commit) // in doubt, the task stays
			return landed
		}
	}
	return false
}
