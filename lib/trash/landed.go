package trash

import (
	"context"
	"errors"
	"strings"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/state"
	"fl/lib/task"
)

// RemoveLanded removes the tasks whose work has reached their target by any route, and returns them.
// It keeps any that is running, has never had work, was not made by fl, or is in doubt.
func RemoveLanded(ctx context.Context, f *fleet.Fleet) (swept []*fleet.Task, err error) {
	tasks, err := f.List(ctx, false)
	f.Count(ctx, tasks)
	command := state.NewID()
	for _, t := range tasks {
		if !t.OwnsDir || t.Review == nil || t.Status.Process.PID != 0 || t.Status.State.Busy() || !hasHadWork(ctx, t) {
			continue
		}
		if failure := Remove(ctx, f, t, Removal{Swept: true, Step: task.NewStep(command, t)}); failure == nil {
			swept = append(swept, t)
		} else if fault.CodeOf(failure) != fault.Refused {
			err = errors.Join(err, failure)
		}
	}
	return swept, err
}

// hasHadWork tells a task that has landed from one that is empty. After a true merge only the reflog can.
func hasHadWork(ctx context.Context, t *fleet.Task) bool {
	if t.Review.Files > 0 || !t.Merged.IsZero() {
		return true
	}
	for _, entry := range t.Git.Git().Reflog(ctx, git.Heads+t.Branch, "%H %gs") {
		if commit, action, _ := strings.Cut(entry, " "); strings.HasPrefix(action, "commit") {
			landed, _ := t.Git.Git().Contains(ctx, t.Review.Tip, commit)
			return landed
		}
	}
	return false
}
