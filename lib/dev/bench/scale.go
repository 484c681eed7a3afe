package main

import (
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"fl/lib/dev/testkit"
)

// These measure at ten times the usual size. Where the baseline is fl itself at a tenth, ten is growth in step with the job.

// elsewhere returns a world with a new, small repository and a state folder of its own.
func (w *world) elsewhere(name string) *world {
	other := *w
	other.repo, other.env = filepath.Join(w.dir, name), slices.Concat(w.env, []string{"XDG_STATE_HOME=" + filepath.Join(w.dir, name+".state")})
	w.sh(fmt.Sprintf(`git init -q -b main %[1]s; cd %[1]s; git config user.name Bench; git config user.email bench@example.invalid
		seq 100 >f; git add f; git commit -qm start`, other.repo))
	return &other
}

// peak runs a shell script, and returns the megabytes of its largest process.
func (w *world) peak(script string) float64 {
	cmd := w.command(w.repo, "sh", "-ec", script)
	output(cmd)
	return float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

func manyTasks(w *world) {
	fill := func(name string, live, ended int) (*world, time.Duration) {
		fleet := w.elsewhere(name)
		return fleet, timed(func() {
			fleet.do("fl", "spawn", "--count", strconv.Itoa(live), "--branch-prefix", "live", "--cmd", `echo $FL_TASK >$FL_TASK; printf '\033]7501;state=idle\a'; exec cat`)
			fleet.do("fl", "spawn", "--count", strconv.Itoa(ended), "--branch-prefix", "ended", "--cmd", "echo $FL_TASK >$FL_TASK")
			fleet.sh("fl ls -q --no-git | fl wait -")
		})
	}
	few, fewTook := fill("few", 20, 30)
	many, manyTook := fill("many", 200, 300)
	report("spawn 500, 200 of them live / 50 and 20", manyTook, fewTook, 10)
	time.Sleep(5 * time.Second) // for their checkpoints
	for _, line := range []string{"ls --json", "ls --no-git", "prompt", "conflicts", "status live-1", "rename live-1 label"} {
		args := append([]string{"fl"}, strings.Fields(line)...)
		compare(line+", 500 tasks / 50", 5, 10, many.running(args...), few.running(args...))
	}
	gauge("ls of 500, peak memory", many.peak("fl ls --json"), "MB", 100)
	const stop = "fl ls -q --no-git --state idle | fl stop -"
	report("stop 200 / 20", many.running("sh", "-c", stop)(), few.running("sh", "-c", stop)(), 10)
}

func hugeFiles(w *world) {
	w = w.elsewhere("huge")
	objects := func() float64 {
		size, _ := strconv.Atoi(strings.Fields(w.do("du", "-sk", ".git/objects"))[0])
		return float64(size) / 1000
	}
	for _, name := range []string{"patch", "blob", "rival"} {
		w.sh("fl spawn --branch " + name + " --cmd 'echo $FL_TASK >f'; fl wait " + name)
	}
	w.idle()

	w.sh("head -c 1000000000 /dev/urandom >../huge.worktrees/blob/data")
	before := objects()
	report("ls, a new 1 GB untracked file / reading it", w.running("fl", "ls", "--json")(), w.running("sh", "-c", "cat ../huge.worktrees/blob/data >/dev/null")(), 0)
	gauge("the same, peak memory", w.peak("touch ../huge.worktrees/blob/data; fl ls --json"), "MB", 100)
	w.sh("fl conflicts || [ $? = 3 ]")
	gauge("what ls and conflicts add to the repository", objects()-before, "MB", 1)
	w.sh("rm ../huge.worktrees/blob/data")

	w.sh("seq -f '%099.0f' 1000000 >../huge.worktrees/patch/lines; git -C ../huge.worktrees/patch add -N lines") // or it is held back
	const plain = "cd ../huge.worktrees/patch; git diff --no-index /dev/null lines >/dev/null || :"
	report("diff of 100 MB / git diff --no-index", w.running("sh", "-c", "fl diff patch >/dev/null")(), w.running("sh", "-c", plain)(), 0)
	gauge("the same, peak memory beyond git's", w.peak("fl diff patch >/dev/null")-w.peak(plain), "MB", 100)

	transcript := func(name string, megabytes int) trial {
		file := filepath.Join(w.dir, name+".jsonl")
		w.sh(fmt.Sprintf(`yes '{"type":"assistant","message":{"content":"%s","usage":{"input_tokens":7}}}' | head -n %d >%s`, strings.Repeat("x", 930), 1000*megabytes, file))
		return func() time.Duration { // a new agent each time, so that nothing has been read yet
			return w.running("sh", "-ec", fmt.Sprintf(`echo '{"hook_event_name":"Stop","session_id":"%s","transcript_path":"%s","cwd":"%s"}' | fl _hook claude
				fl ls --no-git --json | grep -q '"tokens":7'`, fmt.Sprint(name, time.Now().UnixNano()), file, w.repo))()
		}
	}
	compare("a hook and ls, 500 MB transcript / 50 MB", 3, 10, transcript("long", 500), transcript("short", 50))
}

// limits gives each an endless input, with 256 MB of memory.
func limits(w *world) {
	var slowest time.Duration
	for _, args := range []string{"spawn --cmd true -", "spawn --file -", "send task-01 -"} {
		slowest = max(slowest, w.running("sh", "-c", "ulimit -d 262144; yes | fl "+args+" 2>&1 | grep -q 'over the limit'")())
	}
	gauge("the slowest refusal of an endless input", milliseconds(slowest), "ms", 500)
}

func manyFiles(w *world) {
	log.Print("making a fixture of 50,000 files and 5 worktrees")
	large := *w
	large.in(w.dir, filepath.Join(testkit.Root(), "lib/dev/bench/mkfixture"), "large", "5", "50000")
	large.repo, large.large = filepath.Join(w.dir, "large/repo"), true
	compare("ls, nothing changed / git in each", 5, 0.3, large.running("fl", "ls", "--json"), large.gitInEach)
	diff(&large)
	spawn(&large)
	merge(&large)
}
