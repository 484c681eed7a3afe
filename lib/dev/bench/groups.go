package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"fl/lib/dev/testkit"
	"fl/lib/env"
	"fl/lib/fleet"
	"fl/lib/proc"
)

var groups = []struct {
	name string
	run  func(*world)
}{
	{"hook", hook}, {"ls", ls}, {"diff", diff}, {"conflicts", conflicts}, {"holder", holder},
	{"flood", logFlood}, {"prompt", prompt}, {"dashboard", dashboard}, {"tabs", tabs}, {"zellij", zellijTabs}, {"remote", remote},
	{"sync", syncTasks}, // before the merges, with which some of its tasks would conflict
	{"web", web}, {"spawn", spawn}, {"merge", merge},
	{"commands", commands}, {"peer", peer}, {"batch", batch}, {"usage", usage}, {"answer", answer},
	{"queue", checkedQueue}, {"verified", verified}, {"features", features},
	{"included", included},
	{"idle-stop", idleStop},
	{"scale-tasks", manyTasks}, {"scale-sizes", hugeFiles}, {"scale-limits", limits}, {"scale-files", manyFiles},
	{"scale-monitor", monitored},
}

func await(what string, done func() bool) {
	if !proc.Await(context.Background(), time.Minute, done) {
		panic("waited in vain for " + what)
	}
}

func (w *world) row(name string) (row fleet.Row) {
	check(json.Unmarshal([]byte(w.do("fl", "status", "--json", name)), &row))
	return row
}

func hook(w *world) {
	w.do("fl", "spawn", "--here", "--branch", "hooked", "--cmd", "cat")
	env := append(slices.Clip(w.env), env.TaskID+"="+w.row("hooked").ID, env.TaskState+"="+w.state())
	fed := func(args ...string) trial {
		return func() time.Duration {
			cmd := w.command(w.repo, args...)
			cmd.Env, cmd.Stdin = env, strings.NewReader(`{"hook_event_name":"PostToolUse","session_id":"s","tool_name":"Bash","tool_input":{"command":"ls"}}`)
			return timed(func() { output(cmd) })
		}
	}
	compare("hook / empty Go program", 300, 3, fed("fl", "_hook"), fed("empty"))
	if w.row("hooked").Conversation != "s" {
		panic("the hook did not arrive")
	}
}

func ls(w *world) {
	list := w.running("git", "worktree", "list", "--porcelain")
	compare("ls --no-git, 50 worktrees / git worktree list", 100, 2.5, w.running("fl", "ls", "--no-git", "--json"), list)
	plainGit := w.gitInEach
	exact := w.running("fl", "ls", "--json")
	compare("ls, nothing changed / git in each", 5, 0.3, exact, plainGit)
	edited := filepath.Join(w.worktrees()[2], "notes.txt")
	compare("ls, one task changed / git in each", 5, 0.3, func() time.Duration {
		check(os.WriteFile(edited, fmt.Appendln(nil, time.Now()), 0o666))
		return exact()
	}, plainGit)
	compare("ls, no cache / git in each", 5, 0.75, func() time.Duration {
		check(os.RemoveAll(filepath.Join(w.state(), "cache")))
		return exact()
	}, plainGit)
	w.adopt(50)
	compare("ls --no-git, 50 agents / git worktree list", 100, 2.5, w.running("fl", "ls", "--no-git", "--json"), list)
}

func (w *world) gitInEach() time.Duration {
	return timed(func() {
		for _, dir := range w.worktrees() {
			w.in(dir, "git", "status", "--porcelain")
			w.in(dir, "git", "rev-list", "--left-right", "--count", "main...HEAD")
			w.in(dir, "git", "diff", "--shortstat", "--merge-base", "main")
		}
	})
}

// adopt starts a silent agent in each of the fixture's first n worktrees.
func (w *world) adopt(n int) {
	for _, dir := range w.worktrees()[:n] {
		w.do("fl", "spawn", "--branch", filepath.Base(dir), "--cmd", `printf '\033]7501;state=idle\a'; exec cat`)
	}
}

func diff(w *world) {
	dir := w.worktrees()[2]
	ours, plain := w.running("fl", "diff", filepath.Base(dir)), w.plainDiff(dir)
	compare("diff after an edit / git status and diff", w.rounds(30), 1.5, func() time.Duration {
		w.idle()
		check(os.WriteFile(filepath.Join(dir, "notes.txt"), fmt.Appendln(nil, time.Now()), 0o666))
		time.Sleep(50 * time.Millisecond) // nobody is quicker
		defer w.idle()
		return ours()
	}, plain)
	compare("diff, no cache / the same", w.rounds(30), 1.5, func() time.Duration {
		check(os.RemoveAll(filepath.Join(w.state(), "cache")))
		defer w.idle()
		return ours()
	}, plain)
	compare("diff, repeated / the same", w.rounds(30), 0.75, ours, plain)
}

func (w *world) plainDiff(dir string) trial {
	return func() time.Duration {
		return timed(func() {
			w.in(dir, "git", "status", "--porcelain")
			w.in(dir, "git", "diff", "--merge-base", "main")
		})
	}
}

func conflicts(w *world) {
	forecast := w.running("sh", "-c", "fl conflicts || [ $? = 3 ]")
	compare("conflicts, nothing changed / ls", 5, 1.5, forecast, w.running("fl", "ls", "--json"))
	compare("conflicts, no cache / merge-tree of all pairs", 3, 0.5, func() time.Duration {
		check(os.RemoveAll(filepath.Join(w.state(), "cache")))
		return forecast()
	}, w.running("sh", "-c", `set -- $(git for-each-ref --format='%(refname)' refs/heads/task-*)
		for a; do shift; for b; do git merge-tree --write-tree $a $b || :; done; done`))
}

// idle waits for what a command leaves to the background, so that it is not charged to the next trial.
func (w *world) idle() { check(testkit.AwaitEnd(w.dir, 5*time.Minute)) }

// settle waits for the disk too.
func (w *world) settle() {
	w.idle()
	syscall.Sync()
}

func spawn(w *world) {
	var made, plain, removed, plainRemoved int
	next := func(prefix string, n *int) string {
		*n++
		w.settle()
		return fmt.Sprint(prefix, *n)
	}
	ours := func() time.Duration {
		return w.running("fl", "spawn", "--branch", next("new", &made), "--cmd", "true")()
	}
	add := func() time.Duration { return w.running("git", "worktree", "add", "-q", next("../plain", &plain))() }
	compare("spawn, the first / git worktree add", w.rounds(9), 1.25, func() time.Duration {
		w.idle()
		check(os.RemoveAll(filepath.Join(w.repo, ".git/fl/spare")))
		return ours()
	}, add)
	compare("spawn, a later one / the same", w.rounds(9), w.pick(0.4, 0.15), ours, add)
	compare("rm / git worktree remove", w.rounds(9), 0.5, func() time.Duration {
		return w.running("fl", "rm", next("new", &removed))()
	}, func() time.Duration {
		return w.running("git", "worktree", "remove", next("../plain", &plainRemoved))()
	})
}

func batch(w *world) {
	var n int
	compare("a batch of 20 / git worktree add of 20", 1, 0.75, func() time.Duration {
		n++
		w.settle()
		defer w.sh("fl ls -q --no-git | grep ^batch | fl stop -")
		return w.running("fl", "spawn", "--count", "20", "--branch-prefix", fmt.Sprint("batch", n), "--cmd", "cat")()
	}, func() time.Duration {
		w.settle()
		return w.running("sh", "-ec", fmt.Sprintf("for i in $(seq 20); do git worktree add -q ../row%d-$i; done", n))()
	})
	w = w.elsewhere("crowd") // it is the locks that they contend for, whatever the size
	w.sh(`for i in $(seq 50); do fl spawn --branch crowd-$i --cmd true 2>/dev/null & done; wait`)
	recorded := strings.Count(w.do("sh", "-c", "fl ls -q --no-git | grep ^crowd- | fl wait - || :"), "\tdone")
	gauge("50 spawns at once: failed or lost", float64(50-recorded), "", 0)
}

func merge(w *world) {
	var n int
	edit := func(dir string) {
		n++
		w.in(dir, "sh", "-ec", fmt.Sprintf("for f in pkg%02d/mod1/*; do echo // >>$f; done; echo new >new%[1]d", n))
		w.settle()
	}
	compare("merge / the same with git", w.rounds(9), 0.5, func() time.Duration {
		name := w.do("fl", "spawn", "--cmd", "true", "landing")
		w.do("fl", "wait", name)
		edit(w.do("fl", "path", name))
		return w.running("fl", "merge", name)()
	}, func() time.Duration {
		dir := filepath.Join(w.repo, "../by-hand")
		w.do("git", "worktree", "add", "-q", dir)
		edit(dir)
		return timed(func() {
			w.in(dir, "git", "add", "-A")
			w.in(dir, "git", "commit", "-qm", "work")
			w.do("git", "merge", "-q", "--squash", "by-hand")
			w.do("git", "commit", "-qm", "landed")
			w.do("git", "worktree", "remove", dir)
			w.do("git", "branch", "-qD", "by-hand")
		})
	})
}
