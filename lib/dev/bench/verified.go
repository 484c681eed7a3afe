package main

import (
	"fmt"
	"time"
)

// verified times the merge of a task whose check has passed in the background.
func verified(w *world) {
	w = w.elsewhere("verified")
	w.sh("git config fl.check 'sleep 1'")
	var n int
	merging := func(flags ...string) trial {
		return func() time.Duration {
			n++
			name := fmt.Sprint("task-", n)
			w.do("fl", "spawn", "--verify", "--branch", name, "--cmd", "touch "+name)
			w.do("fl", "wait", name)
			return w.running(append([]string{"fl", "merge", name}, flags...)...)()
		}
	}
	compare("merge of a verified task / merge --no-check", 9, 1.2, merging(), merging("--no-check"))
}
