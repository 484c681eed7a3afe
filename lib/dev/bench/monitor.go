package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"fl/lib/dev/testkit"
)

// monitored times ls where the user has git's file monitor and untracked cache on. On Linux that takes a new git.
func monitored(w *world) {
	if w.lacks("git-new") {
		return
	}
	newGit := filepath.Join(w.dir, "bin/git") // it comes before the system's, for fl and for the baseline
	check(os.Symlink(filepath.Join(testkit.Root(), ".tools/new-git/git"), newGit))
	defer os.Remove(newGit)

	log.Print("making a fixture of 50,000 files and 6 worktrees")
	w = w.with("XDG_STATE_HOME=" + filepath.Join(w.dir, "monitored.state"))
	w.in(w.dir, filepath.Join(testkit.Root(), "lib/dev/bench/mkfixture"), "monitored", "6", "50000")
	w.repo = filepath.Join(w.dir, "monitored/repo")
	w.sh("git config core.fsmonitor true; git config core.untrackedCache true")
	for _, dir := range w.worktrees() {
		w.in(dir, "sh", "-ec", "git fsmonitor--daemon start; git status; git status")
		defer w.in(dir, "git", "fsmonitor--daemon", "stop")
	}

	list := w.running("fl", "ls", "--json")
	compare("ls, file monitor, nothing changed / git in each", 15, 0.3, list, w.gitInEach)
	edited := filepath.Join(w.worktrees()[2], "notes.txt")
	compare("ls, file monitor, one task changed / git in each", 15, 0.3, func() time.Duration {
		check(os.WriteFile(edited, fmt.Appendln(nil, time.Now()), 0o666))
		return list()
	}, w.gitInEach)
}
