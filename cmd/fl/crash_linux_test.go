package main

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"fl/lib/dev/testkit"
)

var kills = flag.Int("kills", 8, "how many commands to kill at random moments")

// A task with every kind of work, and a user with uncommitted work of their own.
const crashFixture = fixture + `
seq 5000 >big; echo old >old; git add .; git commit -qm more
fl spawn --branch a --cmd 'echo committed >c; git add c; git commit -qm c; echo staged >s; git add s
	echo edited >>f; seq 2 9000 >big; rm old; mkdir d; echo untracked >d/u; echo ignored >.env' 2>/dev/null
fl wait a
echo mine >>.gitignore; echo staged >user; git add user; git rev-parse main >../before
git status --porcelain -unormal >../users; git -C ../r.worktrees/a status --porcelain -unormal >../agents
`

// The states in which an operation may be found, once the next command has run.
const crashChecks = `
users() { git status --porcelain -unormal | cmp - ../users; }
unmerged() { [ "$(git rev-parse main)" = "$(cat ../before)" ] && users; }
merged() { [ "$(git rev-parse main^)" = "$(cat ../before)" ] && users && holds . ; }
holds() { [ "$(cd "$1" && cat c s d/u && tail -qn1 f big && ls old 2>&1 >/dev/null | wc -l)" = "$(printf '%s\n' committed staged untracked edited 9000 1)" ]; }
present() { a=$(fl path a) && holds "$a" && grep -qx ignored "$a/.env" && git -C "$a" status --porcelain -unormal | cmp - ../agents; }
removed() { [ ! -e ../r.worktrees/a ] && ! git rev-parse -q --verify a && fl undo --list | grep -q '^a	'; }
is() { fl status --json "$1" | grep -q "\"stage\":\"$2\""; }
`

// Each is checked after the fault, then brought to its end, and at last taken back to where it began.
var crashes = map[string]struct{ before, command, after string }{
	"spawn": {"", "spawn --branch b --cmd true", `
		if fl path b; then fl wait b; git -C ../r.worktrees/b diff --quiet main; fl rm b; fi
		[ ! -e ../r.worktrees/b ] && ! git rev-parse -q --verify b && [ "$(git worktree list | wc -l)" = 2 ] || exit
		fl spawn --branch b --cmd true; fl wait b`},
	"batch": {"", "spawn --count 2 --branch-prefix b --cmd true", `
		for b in b-1 b-2; do if fl path $b; then fl wait $b; git -C ../r.worktrees/$b diff --quiet main; fl rm $b; fi; done
		! find ../r.worktrees .git/worktrees -path "*/b-*" | grep . && ! ls -A .git/fl ../r.worktrees | grep dropped && ! git branch | grep b- || exit`},
	"merge": {"", "merge a", `
		if unmerged; then present; ! is a merged || exit; ! fl undo --list | grep . || exit; else merged; present || removed; fi
		fl merge a; merged; removed
		for step in $(fl undo --list | cut -f1); do fl undo "$step"; done`},
	"queue": {"git config fl.check true; fl spawn --branch b --cmd 'echo b >b'; fl wait b", "merge --keep a b", `
		if ! unmerged; then
			[ "$(git rev-parse main~2)" = "$(cat ../before)" ]; users; holds .; test -e b; fl undo
		fi
		! is a merged && ! is b merged && ! fl undo --list | grep . || exit`},
	"rm": {"", "rm --force a", `
		unmerged; if present; then fl rm --force a; fi
		removed; fl undo`},
	"sync": {"echo new >n; git add n; git commit -qm n n; git rev-parse main >../before", "sync a", `
		unmerged; present
		if git merge-base --is-ancestor main a; then test -e "$a/n"; else test ! -e "$a/n"; fl sync a; fi
		present; test -e "$a/n"; fl undo; test ! -e "$a/n"`},
	"undo": {"fl merge a", "undo", `
		if merged; then removed; fl undo; fi`},
}

// crashSite is a scratch home in which commands are struck. Its repository is r.
type crashSite struct {
	t   *testing.T
	dir string
	env []string
	log strings.Builder // what the struck commands have said
}

func newCrashSite(t *testing.T) *crashSite {
	dir, _ := os.MkdirTemp(os.Getenv(scratchEnv), "c")
	env, _ := testkit.Env(dir, systemBin())
	return &crashSite{t: t, dir: dir, env: env}
}

func (s *crashSite) run(what, script string) {
	cmd := exec.Command("timeout", "100", "sh", "-exc", script)
	cmd.Dir, cmd.Env = s.dir, s.env
	if out, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("%s, which said:\n%s\nthen:\n%s", what, &s.log, out)
	}
}

func (s *crashSite) fl(args string) *exec.Cmd {
	cmd := exec.Command(systemBin()+"/fl", strings.Fields(args)...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir+"/r", s.env, &s.log
	return cmd
}

func (s *crashSite) awaitEnd() {
	if err := testkit.AwaitEnd(s.dir, 5*time.Minute); err != nil {
		s.t.Fatal(err)
	}
}

func (s *crashSite) endAll() { _ = testkit.EndAll(s.dir) }

// crashWorld returns the function that starts an operation afresh, has strike run it, and checks what is left.
func crashWorld(t *testing.T, name string) func(strike func(fl func(args string) *exec.Cmd) (what string)) {
	site, c := newCrashSite(t), crashes[name]
	site.run("the fixture", crashFixture+c.before)
	site.awaitEnd()
	site.run("the copy", "mkdir -p r.worktrees saved; cp -a r r.worktrees home saved")
	return func(strike func(func(string) *exec.Cmd) string) {
		defer site.endAll()
		site.log.Reset()
		site.run("the reset", "rm -rf r r.worktrees home; cp -a saved/* .")
		what := strike(func(args string) *exec.Cmd { return site.fl(cmp.Or(args, c.command)) })
		site.run(what, "cd r; fl ls --json >/dev/null"+crashChecks+c.after+`
			unmerged; present; git fsck --no-dangling --connectivity-only
			! find .git -name '*.lock' ! -path '.git/fl/*' | grep . || exit
			! ls "$HOME"/.local/state/fl/intents | grep .`)
	}
}

func forEachFault(t *testing.T, test func(*testing.T, testkit.Fault)) {
	for _, fault := range []testkit.Fault{testkit.Kill, testkit.DiskFull} {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			test(t, fault)
		})
	}
}

// isChosen reports whether -steps asks for a step.
func isChosen(t *testing.T, step int) bool {
	inSample := step%5 == 1
	switch *crashSteps {
	case "sample":
		return inSample
	case "rest":
		return !inSample
	case "all":
		return true
	}
	t.Fatalf("-steps is %q, and must be sample, rest or all", *crashSteps)
	return false
}

// forEachStep calls try with later and later steps, until the command has ended before one.
func forEachStep(t *testing.T, try func(step int) (reached bool)) {
	step := 1
	for !isChosen(t, step) || try(step) {
		step++
	}
	if step <= 5 {
		t.Error("too few steps were seen")
	}
}

func strikeAt(t *testing.T, cmd *exec.Cmd, fault testkit.Fault, step int) (reached bool) {
	reached, err := testkit.RunFaulty(cmd, fault, step)
	if err != nil {
		testkit.Missing(t, "seccomp", "use Linux 5.9 or later: "+err.Error())
	}
	return reached
}

func TestCrashes(t *testing.T) {
	t.Parallel()
	for name := range crashes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			forEachFault(t, func(t *testing.T, fault testkit.Fault) {
				trial := crashWorld(t, name)
				forEachStep(t, func(step int) (reached bool) {
					trial(func(fl func(string) *exec.Cmd) string {
						reached = strikeAt(t, fl(""), fault, step)
						return fmt.Sprint(fault, " at step ", step)
					})
					return reached
				})
			})
		})
	}
}

// TestRandomKills strikes at any moment, and again at the command that comes to put things right.
func TestRandomKills(t *testing.T) {
	t.Parallel()
	for name := range crashes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			trial, random := crashWorld(t, name), rand.New(rand.NewPCG(1, 2))
			var took time.Duration
			trial(func(fl func(string) *exec.Cmd) string {
				start := time.Now()
				_ = fl("").Run()
				took = time.Since(start)
				return "a whole run"
			})
			for range *kills / len(crashes) {
				trial(func(fl func(string) *exec.Cmd) (what string) {
					for _, cmd := range []*exec.Cmd{fl(""), fl("ls")} {
						after := time.Duration(random.Float64() * float64(took))
						if what += fmt.Sprint("a kill after ", after, "; "); cmd.Start() == nil {
							timer := time.AfterFunc(after, func() { _ = cmd.Process.Kill() })
							_, _ = cmd.Wait(), timer.Stop()
						}
					}
					return what
				})
			}
		})
	}
}
