package main

import (
	"fmt"
	"path/filepath"
	"time"
)

// syncTasks times the sync of 20 tasks, each with two commits and every third with uncommitted work, after the target has moved.
func syncTasks(w *world) {
	dirs := w.worktrees()[:20]
	args := []string{"fl", "sync"}
	for _, dir := range dirs {
		args = append(args, filepath.Base(dir))
	}
	var n int
	moveTarget := func() {
		n++
		w.sh(fmt.Sprintf("mkdir -p team; for f in a b c; do echo %d >team/$f; done; git add team; git commit -qm team", n))
		w.settle()
	}
	compare("sync of 20 tasks / git rebase --autostash in each", 5, 0.5, func() time.Duration {
		moveTarget()
		return w.running(args...)()
	}, func() time.Duration {
		moveTarget()
		return timed(func() {
			for _, dir := range dirs {
				w.in(dir, "git", "rebase", "--quiet", "--autostash", "main")
			}
		})
	})
}
