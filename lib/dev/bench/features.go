package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

const teamTasks = 8

// team is a clone with an origin, a check that passes at once, and a group of finished tasks.
type team struct {
	*world
	edits int
}

// features times landing in a team, and the HTTP routes and the dashboard's keys against their commands,
// on a repository of one file and on the fixture.
func features(w *world) {
	for _, source := range []struct{ size, repo string }{{"small", w.elsewhere("one-file").repo}, {"large", w.repo}} {
		t := newTeam(w, source.size, source.repo)
		t.timeCommands(source.size)
		t.timeRoutes(source.size)
		t.timeKeys(source.size)
		t.timeLandings(source.size)
	}
}

func newTeam(w *world, name, source string) *team {
	t := &team{world: w.with("XDG_STATE_HOME=" + filepath.Join(w.dir, name+".state"))}
	t.repo = filepath.Join(w.dir, name)
	w.do("git", "clone", "-q", "--bare", "--single-branch", source, t.repo+".git")
	w.do("git", "clone", "-q", t.repo+".git", t.repo)
	t.sh("git config user.name Bench; git config user.email bench@example.invalid; git config fl.check true")
	t.do("fl", "spawn", "--count", fmt.Sprint(teamTasks), "--branch-prefix", "try", "--cmd", "true")
	t.sh("fl ls -q | fl wait -")
	for i := range teamTasks {
		t.edit(t.do("fl", "path", fmt.Sprint("try-", i+1)))
	}
	t.settle()
	return t
}

// edit gives a worktree work that conflicts with no other.
func (t *team) edit(dir string) {
	t.edits++
	t.in(dir, "sh", "-ec", fmt.Sprintf("seq 100 >work-%d", t.edits))
}

func (t *team) timeCommands(size string) {
	status := t.running("git", "status", "--porcelain")
	for _, line := range []string{"ls --group try", "events --since 1h", "undo --list", "log try-1", "sync try-1"} {
		args := append([]string{"fl"}, strings.Fields(line)...)
		compare(size+": "+line+" / git status", 9, 0, t.running(args...), status)
	}
}

func (t *team) timeRoutes(size string) {
	b := t.serve()
	defer b.close()
	task := "?task=" + t.row("try-1").ID // as the page names it
	for _, pair := range []struct{ route, command string }{
		{"status" + task, "status --json try-1"},
		{"snapshot" + task, "status --json try-1"},
		{"changes" + task, "diff --json try-1"},
		{"log" + task, "log --json try-1"},
		{"conflicts" + task, "conflicts --json try-1"},
		{"usage", "usage --all --json"},
		{"events", "events --all --json"},
		{"undoable", "undo --list --json"},
	} {
		name, _, _ := strings.Cut(pair.route, "?")
		args := append([]string{"fl"}, strings.Fields(pair.command)...)
		compare(size+": GET "+name+" / its command", 9, 0, b.getting("/api/fleet/"+pair.route), t.running(args...))
	}
}

// timeKeys times a key until the preview shows work that is new, so that nothing comes from a cache.
// The keys that merge, sync or answer are left out: they wait on purpose, and then run the command.
func (t *team) timeKeys(size string) {
	w := t.with(`FL_CHECK=echo "checked $(cat a-mark)"`)
	dir := t.do("fl", "path", "try-1")
	commitMark := func() string {
		t.edits++
		mark := fmt.Sprintf("mark-%04d", t.edits)
		t.in(dir, "sh", "-ec", fmt.Sprintf("echo %s >a-mark; git add a-mark; git commit -qm %[1]s", mark))
		return mark
	}
	for _, action := range []struct{ key, command, shows string }{
		{"d", "diff", "+%s"},
		{"l", "log", "%s"},
		{"C", "check", "checked %s\ncheck passed"},
	} {
		byKey := func() time.Duration {
			dashboard := w.open("fl", "watch")
			defer dashboard.close()
			dashboard.until("try-8")
			dashboard.press("t/try-1\r")
			dashboard.until("[task]")
			time.Sleep(500 * time.Millisecond) // people look before they press
			mark := commitMark()
			start := time.Now()
			dashboard.press(action.key)
			return dashboard.until(fmt.Sprintf(action.shows, mark)).Sub(start)
		}
		compare(fmt.Sprintf("%s: key %s / fl %s", size, action.key, action.command), 5, 0, byKey, func() time.Duration {
			commitMark()
			return w.running("fl", action.command, "try-1")()
		})
	}
}

func (t *team) timeLandings(size string) {
	compare(size+": merge --push / the same with git", 5, 0,
		func() time.Duration { return t.landWithFl(1, "--push", "--no-check") },
		func() time.Duration { return t.landWithGit(1, "git pull -q --ff-only", "git push -q") })
	compare(fmt.Sprintf("%s: a checked queue of %d / git, no check", size, teamTasks), 1, 0,
		func() time.Duration { return t.landWithFl(teamTasks) },
		func() time.Duration { return t.landWithGit(teamTasks, ":", ":") })
}

// landWithFl times one merge of some new tasks.
func (t *team) landWithFl(count int, flags ...string) time.Duration {
	args := append([]string{"fl", "merge"}, flags...)
	for range count {
		name := t.do("fl", "spawn", "--cmd", "true", "landing")
		t.do("fl", "wait", name)
		t.edit(t.do("fl", "path", name))
		args = append(args, name)
	}
	t.settle()
	return t.running(args...)()
}

// landWithGit times the landing of some new worktrees by hand, between two shell commands.
func (t *team) landWithGit(count int, before, after string) time.Duration {
	script := []string{before}
	for i := range count {
		name := fmt.Sprint("by-hand-", i)
		t.do("git", "worktree", "add", "-q", "../"+name)
		t.edit(filepath.Join(t.repo, "..", name))
		script = append(script, fmt.Sprintf(`git -C ../%[1]s add -A; git -C ../%[1]s commit -qm work
			git merge -q --squash %[1]s; git commit -qm landed; git worktree remove ../%[1]s; git branch -qD %[1]s`, name))
	}
	t.settle()
	return t.running("sh", "-ec", strings.Join(append(script, after), "\n"))()
}
