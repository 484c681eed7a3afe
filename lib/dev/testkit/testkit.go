// Package testkit gives tests a world of their own: a scratch HOME, an environment built from nothing,
// the real agents against a mock model, and no network.
package testkit

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/proc"
)

// T is what the kit needs of a test.
type T interface {
	Fatal(args ...any)
	Skip(args ...any)
}

// startDir is in the source tree: go test starts a package's tests in its folder.
var startDir, _ = os.Getwd()

// Root returns the top of the source tree.
func Root() string {
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if fsutil.Exists(filepath.Join(dir, "go.mod")) {
			return dir
		}
	}
	panic(startDir + " is not in fl's source tree")
}

// Missing skips a test for want of a tool, and says how to get it. Under CI it fails.
func Missing(t T, tool, howToGet string) {
	if os.Getenv("CI") == "true" {
		t.Fatal(tool, " is missing: ", howToGet)
	}
	t.Skip(tool, " is missing: ", howToGet)
}

// GitConfig is the global config of every test: settings that have broken other tools.
const GitConfig = `[user]
	name = Test User
	email = user@example.com
[init]
	defaultBranch = main
[advice]
	detachedHead = false
[color]
	ui = always
[diff]
	external = false
	noprefix = true
	context = 0
	renames = false
	ignoreSubmodules = all
[log]
	showSignature = true
[status]
	showUntrackedFiles = no
[merge]
	autoStash = true
[branch]
	autoSetupMerge = always
[protocol "file"]
	allow = always
`

// ownMark is in the environment of all that a test starts.
const ownMark = "FL_TEST_WORLD="

// Env makes a home below dir, and returns a whole environment. PATH is dir/bin and then the system's programs,
// less any agent: a test must never find the user's own.
func Env(dir, systemBin string) ([]string, error) {
	home := filepath.Join(dir, "home")
	for _, sub := range []string{home, filepath.Join(dir, "bin"), filepath.Join(dir, "tmp")} {
		if err := os.MkdirAll(sub, 0o700); err != nil {
			return nil, err
		}
	}
	file := filepath.Join(dir, "gitconfig")
	return []string{
		"HOME=" + home, "PATH=" + dir + "/bin:" + systemBin, "TMPDIR=" + dir + "/tmp", "SHELL=/bin/sh", "TERM=xterm-256color",
		"LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + file, "GIT_CEILING_DIRECTORIES=" + dir, ownMark + dir,
	}, os.WriteFile(file, []byte(GitConfig), 0o600)
}

// SystemBin fills dir with links to the programs on PATH, less fl, the agents and all that would reach the desktop.
func SystemBin(dir string) error {
	barred := []string{"fl", "agent", "notify-send", "osascript", "gdbus", "fzf", "zoxide"}
	for _, kind := range agent.Kinds(config.Config{}) {
		if kind.Name != agent.Shell {
			barred = append(barred, kind.Command[0])
		}
	}
	barred = append(barred, Kinds...)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, from := range filepath.SplitList(filepath.Join(Root(), ".tools/bin") + ":" + os.Getenv("PATH") + ":/usr/sbin") {
		entries, _ := os.ReadDir(from)
		for _, entry := range entries {
			if !slices.Contains(barred, entry.Name()) && filepath.IsAbs(from) {
				_ = os.Symlink(filepath.Join(from, entry.Name()), filepath.Join(dir, entry.Name())) // the first of a name wins
			}
		}
	}
	return nil
}

// AwaitEnd waits until all that was started in the environment that Env made for dir has ended by itself.
func AwaitEnd(dir string, limit time.Duration) error {
	none := func() bool {
		left, err := proc.Marked(ownMark + dir)
		return err == nil && len(left) == 0
	}
	// A process that starts another and ends while the table is read is missed, and so is the other.
	if !proc.Await(context.Background(), limit, func() bool { return none() && none() }) { //nolint:staticcheck // they are two readings
		return fmt.Errorf("processes of %s go on", dir)
	}
	return nil
}

// EndAll ends the processes that were started in the environment that Env made for dir, and no others.
func EndAll(dir string) error {
	var err error
	gone := proc.Await(context.Background(), 10*time.Second, func() bool {
		var left []proc.ID
		left, err = proc.Marked(ownMark + dir)
		for _, id := range left {
			id.Kill()
		}
		return len(left) == 0
	})
	if !gone {
		return fmt.Errorf("processes of %s are left", dir)
	}
	return err
}

// Build builds fl into dir, as make does.
func Build(dir string) error {
	cmd := exec.Command("go", "build", "-o", filepath.Join(dir, "fl"), "./cmd/fl")
	cmd.Dir, cmd.Env = Root(), append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build fl: %w: %s", err, out)
	}
	return nil
}

// Isolate gives a test that runs git in its own process a scratch folder, home and git config.
func Isolate(t interface {
	T
	TempDir() string
	Setenv(name, value string)
},
) (dir string) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	env, err := Env(dir, os.Getenv("PATH"))
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range append(env, "XDG_CONFIG_HOME=", "XDG_STATE_HOME=", "CLAUDE_CONFIG_DIR=", "CODEX_HOME=") {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	return dir
}

// Sh runs a script in dir, and returns its output.
func Sh(t interface{ Fatal(args ...any) }, dir, script string) string {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, proc.Without(os.Environ(), git.LocalEnv...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatal(script, ": ", err, ": ", string(out))
	}
	return strings.TrimSpace(string(out))
}

// Seed makes a property test quick, and the same each time unless -rapid.seed says otherwise.
func Seed(checks int) {
	for name, value := range map[string]int{"rapid.seed": 1, "rapid.checks": checks} {
		given := false
		flag.Visit(func(f *flag.Flag) { given = given || f.Name == name })
		if !given {
			_ = flag.Lookup(name).Value.Set(strconv.Itoa(value))
		}
	}
	_ = flag.Set("rapid.nofailfile", "true")
}
