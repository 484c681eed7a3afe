package snapshot

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"fl/lib/dev/testkit"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/proc"
)

// isolateWithMonitor is testkit.Isolate for a test whose scripts start git's file monitor, as $new_git. It ends those daemons.
func isolateWithMonitor(t *testing.T) string {
	newGit := filepath.Join(testkit.Root(), ".tools/bin/git-new")
	if !fsutil.Exists(newGit) {
		testkit.Missing(t, "git-new", "make tools installs it, given micromamba")
	}
	root := testkit.Isolate(t)
	t.Setenv("new_git", newGit)
	t.Cleanup(func() {
		if err := testkit.EndAll(root); err != nil {
			t.Error(err)
		}
	})
	return root
}

const (
	startMonitor = `$new_git fsmonitor--daemon status || $new_git fsmonitor--daemon start || :` // it ends when a folder is moved out
	stopMonitor  = `$new_git fsmonitor--daemon stop || :`
	useMonitor   = `git config core.fsmonitor true; git config core.untrackedCache true; ` + startMonitor
)

// monitorEdits are the edits that try a file monitor.
var monitorEdits = []string{
	stopMonitor + "; put $a unwatched; " + startMonitor,
	`put $a three; ` + startMonitor,
	`$new_git status`,
	`[ ! -d $a ] || [ -L $a ] || [ -e moved ] || mv $a moved`,
	`[ ! -d moved ] || { clear $a; mv moved $a; }`,
	`mkdir -p ../made/e; echo in >../made/f; echo in >../made/e/f; clear $a; mv ../made $a`,
	`find . -name f -type f -exec sh -c 'echo more >>$0' {} ';'`,
	`echo /$a/ >>.gitignore; put $a/built one`,
	`put $a four; git add -Af $a; git commit -qm added || :`,
	`git reset -q HEAD~ || :`,
}

func TestCountsAgreeWithGitUnderAFileMonitor(t *testing.T) {
	testkit.Seed(4)
	checkAgainstGit(t, isolateWithMonitor(t), useMonitor, slices.Concat(monitorEdits, edits, monitorEdits))
}

// monitored is a task whose worktree has a file monitor.
type monitored struct {
	t   *testing.T
	dir string
}

func newMonitored(t *testing.T) monitored {
	dir := isolateWithMonitor(t)
	testkit.Sh(t, dir, `git init -q r; cd r; mkdir d; seq 30 >d/f; echo /build/ >.gitignore; git add .; git commit -qm start
		git worktree add -q ../a; cd ../a; mkdir build; : >build/out; sleep 0.1; `+useMonitor)
	return monitored{t: t, dir: dir}
}

// after runs a script and then counts the work. It also returns the git commands that the counting ran.
func (m monitored) after(script string) (counts Counts, ran string) {
	t := m.t
	testkit.Sh(t, m.dir+"/a", helpers+script)
	time.Sleep(2 * fsutil.ClockTick)
	repo := &git.Repo{Root: m.dir + "/r", Common: m.dir + "/r/.git"}
	refs, _ := repo.Refs(t.Context())
	_, _ = repo.Config(t.Context())
	work := Work{Repo: repo, Refs: refs, Worktree: repo.LinkedAt(t.Context(), m.dir+"/a"), ID: "id", Target: "main"}
	trace := filepath.Join(t.TempDir(), "trace")
	t.Setenv("GIT_TRACE", trace)
	summary, err := work.Summarise(t.Context(), m.dir+"/cache")
	t.Setenv("GIT_TRACE", "0")
	if err != nil {
		t.Fatal(err)
	}
	lines, _ := os.ReadFile(trace)
	return summary.Counts, string(lines)
}

func (m monitored) wantAdded(script string, want int) {
	m.t.Helper()
	if counts, _ := m.after(script); counts.Added != want {
		m.t.Errorf("after %s: %d lines are added, want %d", script, counts.Added, want)
	}
}

// daemon returns the pid of the monitor.
func (m monitored) daemon() int {
	marked, _ := proc.Marked("FL_TEST_WORLD=" + m.dir)
	for _, id := range marked {
		if id.Name() == "git" {
			return id.PID
		}
	}
	m.t.Fatal("there is no daemon")
	return 0
}

func TestTheMonitorStandsInForTheWalk(t *testing.T) {
	m := newMonitored(t)
	m.wantAdded(":", 0)
	// A write through a link from outside is the one change that an lstat sees and the monitor does not.
	m.wantAdded("ln d/f ../link; touch d/f", 0)
	if _, ran := m.after("echo unseen >>../link; mkdir build/deep; seq 9 >build/deep/out; rm build/out"); ran != "" {
		t.Errorf("with events only in an ignored folder, git ran: %s", ran)
	}
	if counts, ran := m.after("echo one >new"); counts.Added != 1 || strings.Contains(ran, "d/f") {
		t.Errorf("got %+v, and git ran: %s", counts, ran)
	}
	repo := &git.Repo{Root: m.dir + "/r", Common: m.dir + "/r/.git"}
	refs, _ := repo.Refs(t.Context())
	s, err := Work{Repo: repo, Refs: refs, Worktree: repo.LinkedAt(t.Context(), m.dir+"/a"), Target: "main"}.Snapshot(t.Context())
	if err != nil || !slices.Contains(s.Uncommitted(), "d/f") {
		t.Errorf("a snapshot has believed the monitor: %v", err)
	}

	daemon := m.daemon()
	_ = syscall.Kill(daemon, syscall.SIGSTOP)
	m.wantAdded(": the monitor hangs", 2)
	_ = syscall.Kill(daemon, syscall.SIGKILL)
	m.wantAdded("echo two >>new # its socket is left", 3)
}

func TestWhatTheMonitorDoesNotWatchStillCounts(t *testing.T) {
	m := newMonitored(t)
	m.wantAdded("mkdir ../early; echo 1 >../early/f; mv ../early d/early # before the first count", 1)
	m.wantAdded("echo 2 >>d/early/f", 2)
	m.wantAdded("mkdir ../in; echo 3 >../in/f; mv ../in in", 3)
	m.wantAdded("echo 4 >>in/f", 4)
	m.wantAdded("mkdir -p ../more/deep; echo 5 >../more/deep/f; mv ../more in/more", 5)
	m.wantAdded("echo 6 >>in/more/deep/f", 6)
	m.wantAdded("echo 7 >build/out; git add -f build/out", 7)
	m.wantAdded("echo 8 >>build/out", 8)
	m.wantAdded("echo /in/ >>../r/.git/info/exclude", 4)
	m.wantAdded("cp -a . ../copy; mv ../a ../old; mv ../copy ../a", 4)
	m.wantAdded("cd ../a; echo 9 >>d/f", 5)
}
