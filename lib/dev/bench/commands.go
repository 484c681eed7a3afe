package main

import (
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"fl/lib/dev/testkit"
	"fl/lib/fsutil"
)

// commands times each that no other group does. None has a target, and git status in one worktree gives the scale.
func commands(w *world) {
	w.adopt(20)
	w.do("git", "config", "fl.check", "true")
	defer w.do("git", "config", "--unset", "fl.check")
	status := w.running("git", "-C", w.worktrees()[2], "status", "--porcelain")
	w.do("fl", "spawn", "--here", "--branch", "shell", "--agent", "shell")
	for _, line := range []string{
		"path task-03", "peek task-03", "wait task-03", "send shell :", "notify --task task-03 hello", "rename task-03 label", "events", "plans task-03",
		"status task-03", "status", "log task-03", "rewind task-03", "approve task-03", "check task-03", "merge --dry-run task-03",
		"diff task-03 task-06", "_complete diff task-", "init bash", "doctor",
	} {
		compare(line+" / git status", 9, 0, w.running(append([]string{"fl"}, strings.Fields(line)...)...), status)
	}
	w.do("fl", "stop", "shell")
	after := func(before string, args ...string) trial {
		return func() time.Duration {
			w.sh(before)
			return w.running(append([]string{"fl"}, args...)...)()
		}
	}
	compare("stop / git status", 9, 0, after("fl resume task-03", "stop", "task-03"), status)
	compare("resume / git status", 9, 0, after("fl stop task-03", "resume", "task-03"), status)
	w.sh("fl ls -q --no-git | fl stop -")
	w.do("fl", "spawn", "--branch", "brief", "--cmd", "true")
	var n int
	add := func() time.Duration {
		n++
		w.settle()
		return w.running("git", "worktree", "add", "-q", fmt.Sprint("../added", n))()
	}
	compare("fork / git worktree add", 3, 0, func() time.Duration { w.settle(); return w.running("fl", "fork", "brief")() }, add)
	compare("undo of an rm, once shed / the same", 3, 0, func() time.Duration {
		w.do("fl", "rm", "brief")
		w.settle()
		return w.running("fl", "undo")()
	}, add)
}

// peer takes agent-worktree as the baseline, if it is installed. It lists only worktrees of its own, so it makes them.
func peer(w *world) {
	wt, _ := exec.LookPath("wt")
	if wt == "" || !strings.Contains(w.do(wt, "--help"), "tool for AI agents") {
		log.Print("agent-worktree is not on PATH, so there is no peer; it is @nekocode/agent-worktree on npm")
		return
	}
	clone := *w
	clone.repo = filepath.Join(w.dir, "clone")
	w.do("git", "clone", "-q", ".", clone.repo)
	w = &clone
	var theirs, ours int
	compare("spawn / agent-worktree new", 9, 0.5, func() time.Duration {
		ours++
		w.settle()
		return w.running("fl", "spawn", "--branch", fmt.Sprint("ours", ours), "--cmd", "true")()
	}, func() time.Duration {
		theirs++
		w.settle()
		return w.running(wt, "new", fmt.Sprint("theirs", theirs))()
	})
	compare("rm / agent-worktree rm", 9, 0.5, func() time.Duration {
		ours--
		w.settle()
		return w.running("fl", "rm", fmt.Sprint("ours", ours+1))()
	}, func() time.Duration {
		theirs--
		w.settle()
		return w.running(wt, "rm", fmt.Sprint("theirs", theirs+1))()
	})
	w.sh(`for i in $(seq 50); do ` + wt + ` new listed$i; done >/dev/null 2>&1; sleep 2
		git worktree list --porcelain | sed -n 's/^worktree //p' | while read -r dir; do git -C "$dir" update-index -q --refresh --force-write-index; done`)
	w.settle()
	compare("ls, 50 worktrees / agent-worktree ls", 5, 0.5, w.running("fl", "ls", "--json"), w.running(wt, "ls", "--json"))
}

// remote reaches a real sshd on loopback. The baseline is what one would type without fl's shared connection.
func remote(w *world) {
	if w.lacks("sshd") {
		return
	}
	w = w.with("XDG_RUNTIME_DIR=" + w.dir)
	sshd := w.command(w.dir, filepath.Join(testkit.Root(), "lib/dev/testkit/other-machine"), w.dir)
	check(sshd.Start())
	defer func() { _, _ = sshd.Process.Kill(), sshd.Wait() }()
	await("sshd", func() bool { return fsutil.Exists(filepath.Join(w.dir, "sshd.pid")) })
	for _, dir := range w.worktrees()[:20] {
		w.do("fl", "--on", "box", "-C", w.repo, "spawn", "--branch", filepath.Base(dir), "--cmd", "cat")
	}
	plain := w.running("ssh", "box", "fl", "ls", "--all", "--no-git")
	compare("--on H ls --no-git / ssh H fl ls --no-git", 15, 0, w.running("fl", "--on", "box", "ls", "--all", "--no-git"), plain)
	compare("ls --all --no-git, with H in remotes / the same", 15, 0, w.with("FL_REMOTES=box").running("fl", "ls", "--all", "--no-git"), plain)
}
