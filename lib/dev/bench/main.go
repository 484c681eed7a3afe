// Command bench times fl against a baseline in the same run, and prints each ratio beside its target.
//
//	go run ./lib/dev/bench [PATTERN]
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"fl/lib/dev/testkit"
	"fl/lib/fsutil"
)

// world is a scratch home with the fixture repository in it.
type world struct {
	dir, repo string
	env       []string
	large     bool // the fixture has ten times the files
}

func main() {
	log.SetFlags(0)
	if len(os.Args) == 4 && os.Args[1] == agentsFlag {
		os.Exit(runAgentGroup(os.Args[2], os.Args[3]))
	}
	if err := run(strings.Join(os.Args[1:], "|")); err != nil {
		log.Fatal(err)
	}
}

func run(pattern string) (err error) {
	only, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("/var/tmp", "fl-bench")
	if err != nil {
		return err
	}
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%v", failure)
		}
		err = errors.Join(err, testkit.EndAll(dir), os.RemoveAll(dir))
	}()
	w := newWorld(dir)
	fmt.Printf("%-50s %10s %10s %7s %7s\n", "", "fl", "baseline", "ratio", "target")
	used := false
	for _, group := range groups {
		if only.MatchString(group.name) && (pattern != "" || !strings.HasPrefix(group.name, "scale")) { // those take 10 GB of disk
			if used {
				w.reset()
			}
			group.run(w)
			used = true
		}
	}
	return nil
}

func newWorld(dir string) *world {
	system := filepath.Join(dir, "system")
	check(testkit.SystemBin(system))
	env, err := testkit.Env(dir, system)
	check(err)
	check(os.WriteFile(filepath.Join(dir, "gitconfig"), nil, 0o600)) // git's defaults, which is what the peers were timed on
	w := &world{dir: dir, repo: filepath.Join(dir, "fixture/repo"), env: append(env, "TMUX_TMPDIR="+dir)}
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir+"/bin/", "./cmd/fl", "./lib/dev/bench/empty")
	build.Dir, build.Env, build.Stderr = testkit.Root(), append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	check(build.Run())
	log.Print("making the fixture: 5,000 files, 50 worktrees")
	w.in(dir, filepath.Join(testkit.Root(), "lib/dev/bench/mkfixture"), "fixture")
	return w
}

// reset ends every agent and forgets every task, so that each group starts alike.
func (w *world) reset() {
	w.sh(`fl ls -q --no-git | grep -v ^task- | fl rm --force - 2>/dev/null; fl gc --purge --force`)
	check(testkit.EndAll(w.dir))
	check(os.RemoveAll(w.state()))
}

// with returns the same world with more in its environment.
func (w *world) with(variables ...string) *world {
	other := *w
	other.env = slices.Concat(w.env, variables)
	return &other
}

// lacks reports whether a program is missing, and says so.
func (w *world) lacks(program string) bool {
	missing := !fsutil.Exists(filepath.Join(w.dir, "system", program))
	if missing {
		log.Printf("%s is not installed, so what needs it is not timed", program)
	}
	return missing
}

func (w *world) state() string { return filepath.Join(w.dir, "home/.local/state/fl") }

func (w *world) worktrees() []string {
	paths, err := filepath.Glob(filepath.Join(w.repo, "../wt/*"))
	check(err)
	return paths
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func (w *world) command(dir string, args ...string) *exec.Cmd {
	path := args[0]
	for _, bin := range []string{"system", "bin"} {
		if resolved, err := filepath.EvalSymlinks(filepath.Join(w.dir, bin, args[0])); err == nil {
			path = resolved
		}
	}
	return &exec.Cmd{Path: path, Args: args, Dir: dir, Env: w.env}
}

func output(cmd *exec.Cmd) string {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%v: %w: %s", cmd.Args, err, exit.Stderr)
	}
	check(err)
	return strings.TrimSpace(string(out))
}

func (w *world) in(dir string, args ...string) string { return output(w.command(dir, args...)) }
func (w *world) do(args ...string) string             { return w.in(w.repo, args...) }
func (w *world) sh(script string)                     { w.do("sh", "-ec", script) }

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

// trial does any setting up, and returns the time of the part that counts.
type trial func() time.Duration

func (w *world) running(args ...string) trial {
	return func() time.Duration {
		cmd := w.command(w.repo, args...)
		return timed(func() { output(cmd) })
	}
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

// compare runs two trials in turn, after one round to warm up, and prints the ratio of their medians.
func compare(name string, rounds int, target float64, ours, baseline trial) {
	ours()
	baseline()
	var a, b []time.Duration
	for range rounds {
		a, b = append(a, ours()), append(b, baseline())
	}
	report(name, median(a), median(b), target)
}

// report prints a ratio. A target of zero is none.
func report(name string, ours, baseline time.Duration, target float64) {
	ratio, goal := float64(ours)/float64(baseline), ""
	if target > 0 {
		goal = fmt.Sprintf(" %6.2fx%s", target, verdict(ratio, target))
	}
	fmt.Printf("%-50s %7.1f ms %7.1f ms %6.2fx%s\n", name, milliseconds(ours), milliseconds(baseline), ratio, goal)
}

// pick returns the figure for this size of fixture.
func (w *world) pick(usual, large float64) float64 {
	if w.large {
		return large
	}
	return usual
}

func (w *world) rounds(usual int) int { return int(w.pick(float64(usual), 3)) }

// gauge prints a figure that has a limit of its own, not a baseline.
func gauge(name string, value float64, unit string, target float64) {
	fmt.Printf("%-50s %7.2f %-2s %18s %7g %s%s\n", name, value, unit, "", target, unit, verdict(value, target))
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func verdict(value, target float64) string {
	if value > target {
		return "  MISSED"
	}
	return ""
}
