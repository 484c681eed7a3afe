package main

import (
	"fmt"
	"strconv"
	"time"
)

// checkedQueue times a queue of 16 tasks with a 5 s check, and counts the checks when some tasks are bad.
func checkedQueue(w *world) {
	batched, checks := w.elsewhere("queue-good").mergeQueue("none", 5, "")
	oneByOne, _ := w.elsewhere("queue-each").mergeQueue("none", 5, "--each")
	report("merge of 16 good tasks / the same with --each", batched, oneByOne, 0.1)
	gauge("16 good tasks: checks", checks, "", 1)
	_, checks = w.elsewhere("queue-one").mergeQueue("t-7", 0, "")
	gauge("16 tasks, one bad: checks", checks, "", 7)
	_, checks = w.elsewhere("queue-all").mergeQueue("t-*", 0, "")
	gauge("16 bad tasks: checks", checks, "", 32)
}

// mergeQueue makes 16 tasks, of which those that match a pattern are bad, and merges them.
func (w *world) mergeQueue(bad string, checkSeconds int, flags string) (took time.Duration, checks float64) {
	runs := w.repo + ".runs"
	w.do("git", "config", "fl.check", fmt.Sprintf("echo >>'%s'; sleep %d; ! ls %s", runs, checkSeconds, bad))
	w.do("fl", "spawn", "--count", "16", "--branch-prefix", "t", "--cmd", "echo $FL_TASK >$FL_TASK")
	w.sh("fl ls -q --no-git | fl wait -")
	w.settle()
	took = w.running("sh", "-c", "fl merge "+flags+" $(seq -f t-%g 16) || [ $? = 4 ]")()
	checks, err := strconv.ParseFloat(w.do("grep", "-c", "", runs), 64)
	check(err)
	return took, checks
}
