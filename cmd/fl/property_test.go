package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fl/lib/testkit"
)

// TestNothingIsLost does random things to a fleet. Each write is a line that exists nowhere else, and must stay
// in the target, in a worktree, or within reach of fl undo. Each merge must land what fl diff showed.
func TestNothingIsLost(t *testing.T) {
	testkit.Seed(5)
	rapid.Check(t, func(t *rapid.T) {
		dir, _ := os.MkdirTemp(os.Getenv(scratchEnv), "p")
		env, _ := testkit.Env(dir, systemBin())
		defer func() { _ = testkit.EndAll(dir) }()
		try := func(script string, args ...any) (string, int) {
			cmd := exec.Command("sh", "-ec", fmt.Sprintf(script, args...))
			cmd.Dir, cmd.Env = dir, env
			out, _ := cmd.CombinedOutput()
			t.Logf("%s: %s", cmd.Args[2], out)
			return strings.TrimSpace(string(out)), cmd.ProcessState.ExitCode()
		}
		must := func(allowed []int, script string, args ...any) (string, int) {
			out, code := try("cd r; "+script, args...)
			if !slices.Contains(allowed, code) {
				t.Fatalf("exit code %d", code)
			}
			return out, code
		}
		ok := []int{0}
		try(fixture)
		var written []string
		write := func(where string) {
			written = append(written, fmt.Sprintf("line-%d-", len(written)))
			file := rapid.SampledFrom([]string{"f", "new", ".env", written[len(written)-1], written[len(written)-1]}).Draw(t, "file")
			must(ok, "cd %s; echo %s >>%s", where, written[len(written)-1], file)
		}
		for step := range 30 {
			listed, _ := must(ok, "fl ls -q --stage active,ready,failed")
			names := slices.Sorted(strings.FieldsSeq(listed))
			action := rapid.SampledFrom(strings.Fields("edit edit edit commit stage spawn user move merge merge keep rm undo undo")).Draw(t, "action")
			if len(names) == 0 || action == "spawn" {
				must(ok, "fl spawn --cmd true --branch t%d; fl wait t%[1]d", step)
				write(fmt.Sprint("../r.worktrees/t", step))
				continue
			}
			name := rapid.SampledFrom(names).Draw(t, "task")
			switch path := "../r.worktrees/" + name; action {
			case "edit":
				write(path)
			case "commit":
				must(ok, "cd %s; git add -A; git commit -q --allow-empty -m work", path)
			case "stage":
				must(ok, "git -C %s add -A", path)
			case "user":
				write(".")
			case "move":
				write(".")
				must(ok, "git add -A; git commit -q --allow-empty -m mine")
			case "merge", "keep":
				must(ok, "fl diff %s >../shown; git rev-parse main >../before", name)
				if _, code := must([]int{0, 3, 5}, "fl merge --keep=%v %s", action == "keep", name); code != 0 {
					must(ok, ": >../shown")
				}
				must(ok, `export GIT_INDEX_FILE=$PWD/../index; git read-tree $(cat ../before); git apply --cached --allow-empty ../shown
					[ $(git write-tree) = $(git rev-parse main^{tree}) ]`)
			case "rm":
				must([]int{0, 5}, "fl rm --force=%v %s", rapid.Bool().Draw(t, "force"), name)
			case "undo":
				must([]int{0, 5}, "fl undo")
			}
		}
		// With all else that git keeps gone, every removed task is brought back.
		must(ok, `git add -A; git commit -q --allow-empty -m last; git reflog expire --expire=now --all; git gc -q --prune=now
			for name in $(fl undo --list | cut -f1); do fl undo $name || [ $? = 5 ]; done`)
		found, _ := must(ok, "grep -rho 'line-[0-9]*-' --exclude-dir=.git --exclude=.git . ../r.worktrees")
		for _, line := range written {
			if !strings.Contains(found, line) {
				t.Fatalf("%s is lost", line)
			}
		}
	})
}
