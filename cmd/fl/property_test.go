package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fl/lib/dev/testkit"
)

// TestNothingIsLost does random things to a fleet. Each write is a line that exists nowhere else, and must stay
// in the target, in a worktree, in a stash, or within reach of fl undo. Each merge must land what fl diff showed,
// and never a secret, an unfinished turn, or a line that was taken out of the target.
func TestNothingIsLost(t *testing.T) {
	const streams, casesEach, steps = 4, usualCases, 30
	testkit.Seed(casesEach)
	t.Parallel()
	for stream := range streams {
		t.Run(fmt.Sprint(stream), func(t *testing.T) {
			t.Parallel()
			rapid.Check(t, func(t *rapid.T) {
				for range stream { // the streams share a seed, so each skips to cases of its own
					rapid.Uint64().Draw(t, "skipped")
				}
				f := newRandomFleet(t, stream%2 == 1)
				defer func() { _ = testkit.EndAll(f.dir) }()
				for range steps {
					f.step()
				}
				f.checkAll()
			})
		})
	}
}

type randomFleet struct {
	*rapid.T
	dir        string
	env        []string
	tasks      int
	lines      int
	kept       []string // the lines that must not be lost
	taken      []string // the lines that the user has taken out of the target
	unfinished map[string]bool
}

func newRandomFleet(t *rapid.T, sparse bool) *randomFleet {
	f := &randomFleet{T: t, unfinished: map[string]bool{}}
	f.dir, _ = os.MkdirTemp(os.Getenv(scratchEnv), "p")
	f.env, _ = testkit.Env(f.dir, systemBin())
	f.try(fixture + " && mkdir far && echo far >far/away && git add . && git commit -qm far")
	if sparse {
		f.must("git sparse-checkout set near")
	}
	return f
}

func (f *randomFleet) try(script string) (string, int) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = f.dir, f.env
	out, _ := cmd.CombinedOutput()
	f.Logf("%s: %s", script, out)
	return strings.TrimSpace(string(out)), cmd.ProcessState.ExitCode()
}

// may runs a script in the repository, and returns its exit code, which must be 0 or one of those allowed.
func (f *randomFleet) may(allowed []int, script string, args ...any) int {
	_, code := f.try("cd r; " + fmt.Sprintf(script, args...))
	if code != 0 && !slices.Contains(allowed, code) {
		f.Fatalf("exit code %d", code)
	}
	return code
}

func (f *randomFleet) must(script string, args ...any) string {
	out, code := f.try("cd r; " + fmt.Sprintf(script, args...))
	if code != 0 {
		f.Fatalf("exit code %d", code)
	}
	return out
}

func (f *randomFleet) newLine(kind string) string {
	f.lines++
	return fmt.Sprintf("%s-%d-", kind, f.lines)
}

func (f *randomFleet) write(where string) {
	line := f.newLine("line")
	file := rapid.SampledFrom([]string{"f", "new", ".env", "outside/" + line, line, line}).Draw(f.T, "file")
	f.kept = append(f.kept, line)
	f.must("cd %s; mkdir -p $(dirname %s); echo %s >>%[2]s", where, file, line)
}

// addAll stages all but the secrets, which nobody means for history.
const addAll = "git add --sparse -A -- . ':!id_rsa'"

func (f *randomFleet) step() {
	names := slices.Sorted(strings.FieldsSeq(f.must("fl ls -q --stage active,ready,failed,merged | while read -r name; do [ ! -d ../r.worktrees/$name ] || echo $name; done")))
	action := rapid.SampledFrom(strings.Fields("edit edit edit commit stage secret stash spawn crash user move rewrite merge merge keep keep rm undo undo")).Draw(f.T, "action")
	if len(names) == 0 || action == "spawn" || action == "crash" {
		f.spawn(action == "crash")
		return
	}
	name := rapid.SampledFrom(names).Draw(f.T, "task")
	switch path := "../r.worktrees/" + name; action {
	case "edit":
		f.write(path)
	case "commit":
		f.must("cd %s; %s; git commit -q --allow-empty -m work", path, addAll)
	case "stage":
		f.must("cd %s; %s", path, addAll)
	case "secret":
		f.kept = append(f.kept, f.newLine("secret"))
		f.must("echo %s >>%s/id_rsa", f.kept[len(f.kept)-1], path)
	case "stash":
		f.must("cd %s; [ ! -e id_rsa ] || mv id_rsa ../../aside; git stash -qu; [ ! -e ../../aside ] || mv ../../aside id_rsa", path)
	case "user":
		f.write(".")
	case "move":
		f.write(".")
		f.must("%s; git commit -q --allow-empty -m mine", addAll)
	case "rewrite":
		f.rewrite()
	case "merge", "keep":
		f.merge(name, action == "keep")
	case "rm":
		f.may([]int{5}, "fl rm --force=%v %s", rapid.Bool().Draw(f.T, "force"), name)
	case "undo":
		f.may([]int{5}, "fl undo")
	}
}

// spawn starts a task whose turn finishes, or is cut short as by a reboot.
func (f *randomFleet) spawn(crash bool) {
	f.tasks++
	name := fmt.Sprint("t", f.tasks)
	if f.unfinished[name] = crash; crash {
		f.may([]int{1}, "fl spawn --cmd 'until [ -e ../../go ]; do sleep 0.01; done; rm ../../go; kill -9 $PPID $$' --branch %s; touch ../go; fl wait %[1]s", name)
	} else {
		f.must("fl spawn --cmd true --branch %s; fl wait %[1]s", name)
	}
	f.write("../r.worktrees/" + name)
}

// rewrite has a task start from a commit which the user then takes out of the target.
func (f *randomFleet) rewrite() {
	line := f.newLine("taken")
	f.taken = append(f.taken, line)
	f.must("echo %s >%[1]s; git add %[1]s; git commit -qm oops", line)
	f.spawn(false)
	f.must(rapid.SampledFrom([]string{"git rm -q %s; git commit -q --amend --allow-empty -m mended", "git reset -q --keep HEAD^ # %s"}).Draw(f.T, "way"), line)
}

func (f *randomFleet) merge(name string, keep bool) {
	f.must("fl diff %s >../shown; git rev-parse main >../before", name)
	id := f.must("fl status %s | sed -n 's/^snapshot.//p'", name)
	code := f.may([]int{3, 5}, "fl merge --keep=%v --expect %s %s", keep, id, name)
	if code != 0 || f.unfinished[name] {
		f.must(": >../shown")
	}
	f.must(`export GIT_INDEX_FILE=$PWD/../index; git -c core.sparseCheckout=false read-tree $(cat ../before); git apply --cached --allow-empty ../shown
		[ $(git write-tree) = $(git rev-parse main^{tree}) ]`)
	if removed := f.must("git diff-tree -p -U0 $(cat ../before) main | grep '^-line' || :"); removed != "" { // no action deletes a line on purpose
		f.Fatalf("the merge took out of the target: %s", removed)
	}
	history := f.must("git log --format= -p --no-ext-diff --no-color main")
	for _, line := range f.taken {
		if strings.Contains(history, line) {
			f.Fatalf("%s is back in the target", line)
		}
	}
}

func (f *randomFleet) checkAll() {
	if stored := f.must("git cat-file --batch-all-objects --batch | grep -ac 'secret-[0-9]' || :"); stored != "0" {
		f.Fatalf("the object store has %s secrets", stored)
	}
	// With the stashes read, and all else that git keeps gone, every removed task is brought back.
	found := f.must(`git log -g --format=%%H refs/stash -- 2>/dev/null | while read -r stash; do git grep -h --no-color line- $stash $(git rev-parse -q --verify $stash^3) || :; done
		%s; git commit -q --allow-empty -m last; git reflog expire --expire=now --all; git gc -q --prune=now
		for name in $(fl undo --list | cut -f1); do fl undo $name || [ $? = 5 ]; done
		git grep -h --no-color line- main || :; grep -rh -e line- -e secret- --exclude-dir=.git --exclude=.git . ../r.worktrees`, addAll)
	for _, line := range f.kept {
		if !strings.Contains(found, line) {
			f.Fatalf("%s is lost", line)
		}
	}
}
