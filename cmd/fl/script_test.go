package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/rogpeppe/go-internal/testscript"

	"fl/lib/dev/testkit"
	"fl/lib/proc"
)

const patience = 60 * time.Second

var update = flag.Bool("update", false, "rewrite the generated manual pages instead of comparing with them")

// crashSteps is declared on every system, so that make test-rest runs where there are no crash tests too.
var crashSteps = flag.String("steps", "sample", "the steps at which TestCrashes strikes: sample (every fifth), rest or all")

// scratchEnv names the folder that holds the built fl and every test's world.
const scratchEnv = "FL_TEST_SCRATCH"

func systemBin() string { return filepath.Join(os.Getenv(scratchEnv), "bin") }

func TestMain(m *testing.M) {
	os.Exit(func() int {
		if os.Getenv(scratchEnv) == "" {
			dir, err := os.MkdirTemp("/var/tmp", "fl") // Codex will not have its home in /tmp
			if err == nil {
				dir, err = filepath.EvalSymlinks(dir)
			}
			defer os.RemoveAll(dir)
			if err = errors.Join(err, os.Setenv(scratchEnv, dir), os.Setenv("GOTMPDIR", dir)); err == nil {
				err = errors.Join(testkit.SystemBin(systemBin()), testkit.Build(systemBin()))
			}
			if err != nil {
				fmt.Fprintln(os.Stderr, err)
				return 1
			}
		}
		return testkit.Offline(m.Run)
	}())
}

// fixture is the repository that every script starts in.
const fixture = `git init -q r && cd r && seq 20 >f && printf '.env\nnode_modules/\n' >.gitignore && git add . && git commit -qm start`

func TestScript(t *testing.T) { runScripts(t, "testdata/script") }

// TestTerminal presses keys in the dashboard and in real shells.
func TestTerminal(t *testing.T) { runScripts(t, "testdata/terminal") }

// TestEveryMux tells the same stories in tmux and in Zellij.
func TestEveryMux(t *testing.T) {
	t.Parallel()
	for _, mux := range []string{"tmux", "zellij"} {
		t.Run(mux, func(t *testing.T) { runScripts(t, "testdata/every-mux", "FL_MUX="+mux) })
	}
}

// TestWeb calls the HTTP API.
func TestWeb(t *testing.T) { runScripts(t, "testdata/web") }

// TestAgents drives the real Claude Code and Codex.
func TestAgents(t *testing.T) { runScripts(t, "testdata/agents") }

// TestOneAgent tells what is particular to each of the other agents.
func TestOneAgent(t *testing.T) { runScripts(t, "testdata/one-agent") }

// TestEveryAgent tells the same stories of each real agent, which $KIND names. [kind:NAME] marks a step for one alone.
func TestEveryAgent(t *testing.T) {
	t.Parallel()
	for _, kind := range testkit.Kinds {
		t.Run(kind, func(t *testing.T) {
			runScripts(t, "testdata/every-agent", "KIND="+kind, "FL_AGENT="+kind)
		})
	}
}

// runScripts runs the stories of a folder beside all the others, so that no core idles while a folder's last one ends.
func runScripts(t *testing.T, dir string, variables ...string) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Condition: func(condition string) (bool, error) {
			kind, found := strings.CutPrefix(condition, "kind:")
			if !found || !slices.Contains(testkit.Kinds, kind) {
				return false, errors.New("no such condition")
			}
			return slices.Contains(variables, "KIND="+kind), nil
		},
		Setup: func(e *testscript.Env) error {
			env, err := testkit.Env(e.WorkDir, systemBin())
			if err != nil {
				return err
			}
			sockets, err := os.MkdirTemp(os.Getenv(scratchEnv), "s")
			e.Vars = slices.Concat(env, variables)
			e.Vars = append(e.Vars, "WORK="+e.WorkDir, "W="+e.WorkDir+"/r.worktrees", "STATE="+e.WorkDir+"/home/.local/state/fl",
				"TMUX_TMPDIR="+sockets, "ZELLIJ_SOCKET_DIR="+sockets, "ROOT="+testkit.Root(), "exe=", "devnull="+os.DevNull, "$=$")
			e.Values["t"], e.Cd = e.T(), filepath.Join(e.WorkDir, "r")
			e.Values["sockets"] = map[string]*websocket.Conn{}
			e.Defer(func() {
				if err := testkit.EndAll(e.WorkDir); err != nil {
					t.Error(err)
				}
			})
			cmd := exec.Command("sh", "-c", fixture+" && if [ -d ../install ]; then chmod +x ../install/* && mv ../install/* ../bin; fi")
			cmd.Dir, cmd.Env = e.WorkDir, env
			return errors.Join(err, cmd.Run())
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"fl": program("fl"), "git": program("git", "-c", "color.ui=false", "-c", "log.showSignature=false"), "sh": program("sh", "-ec"),
			"insist": insist, "confirm": confirm, "exits": exits, "until": until, "is": is, "becomes": becomes, "capture": capture, "task": newTask,
			"need": need, "newgit": newGit, "agents": agents, "agent": oneAgent, "github": github, "terminal": terminal, "press": press, "answer": answer, "see": see, "running": running, "quiet": quiet,
			"serve": serve, "api": api, "field": field, "listen": listen, "say": say, "heard": heard, "job": job,
			"recipe": recipe, "needvenv": needVenv,
		},
	})
}

// program runs a program, as exec does.
func program(command ...string) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, neg bool, args []string) {
		if err := ts.Exec(command[0], append(command[1:len(command):len(command)], args...)...); (err != nil) != neg {
			ts.Fatalf("unexpected outcome: %v", err)
		}
	}
}

// exits CODE PROGRAM ARGS... runs a program that must exit with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// quietly runs a program in the script's world, and logs nothing.
func quietly(ts *testscript.TestScript, args ...string) string {
	cmd := exec.Command("/bin/sh", append([]string{"-c", `exec "$@"`, "sh"}, args...)...)
	cmd.Dir = ts.MkAbs(".")
	for _, name := range strings.Fields("HOME PATH TMPDIR LANG GIT_CONFIG_NOSYSTEM GIT_CONFIG_GLOBAL GIT_CEILING_DIRECTORIES FL_TEST_WORLD TMUX_TMPDIR ZELLIJ_SOCKET_DIR XDG_STATE_HOME XDG_RUNTIME_DIR") {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	out, _ := cmd.CombinedOutput()
	return string(out)
}

func eventually(ts *testscript.TestScript, neg bool, pattern string, read func() string) {
	var got string
	re := regexp.MustCompile("(?m)" + pattern)
	start := time.Now()
	if !proc.Await(context.Background(), patience, func() bool {
		// A reading starts processes, which take CPU from what is waited for, so a long wait reads less often.
		time.Sleep(min(time.Since(start)/8, 250*time.Millisecond))
		got = read()
		return re.MatchString(got) != neg
	}) {
		ts.Fatalf("waited in vain on %#q; last saw:\n%s\n%s", pattern, got, quietly(ts, "sh", "-c", "fl ls -q | while read -r n; do fl peek $n; done"))
	}
}

// until PATTERN PROGRAM ARGS... runs a program again and again until its output matches.
func until(ts *testscript.TestScript, neg bool, args []string) {
	eventually(ts, neg, args[0], func() string { return quietly(ts, args[1:]...) })
}

// fields returns the given FIELD=VALUE pairs, with the values that the task has now.
func fields(ts *testscript.TestScript, name string, pairs []string) string {
	var row map[string]any
	out := quietly(ts, "fl", "status", "--json", name)
	if json.Unmarshal([]byte(out), &row) != nil {
		return out
	}
	got := make([]string, len(pairs))
	for i, pair := range pairs {
		path, _, _ := strings.Cut(pair, "=")
		var value any = row
		for key := range strings.SplitSeq(path, ".") {
			object, _ := value.(map[string]any)
			value = object[key]
		}
		got[i] = path + "=" + strings.Replace(fmt.Sprint(value), "<nil>", "null", 1)
	}
	return strings.Join(got, " ")
}

// is NAME FIELD=VALUE... checks a task's JSON.
func is(ts *testscript.TestScript, _ bool, args []string) {
	if got, want := fields(ts, args[0], args[1:]), strings.Join(args[1:], " "); got != want {
		ts.Fatalf("got %s, want %s", got, want)
	}
}

// becomes NAME FIELD=VALUE... waits for the same.
func becomes(ts *testscript.TestScript, neg bool, args []string) {
	eventually(ts, neg, "^"+regexp.QuoteMeta(strings.Join(args[1:], " "))+"$", func() string { return fields(ts, args[0], args[1:]) })
}

// capture VAR sets a variable to the last output; capture VAR NAME FIELD, to a field of a task.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	value := strings.TrimSpace(ts.ReadFile("stdout"))
	if len(args) == 3 {
		value = strings.TrimPrefix(fields(ts, args[1], args[2:]), args[2]+"=")
	}
	ts.Setenv(args[0], value)
}

// task NAME SHELL [FLAGS...] spawns a task that runs a command, and waits for it to finish.
func newTask(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("fl", append([]string{"spawn", "--branch", args[0], "--cmd", args[1]}, args[2:]...)...))
	ts.Check(ts.Exec("fl", "wait", "--timeout", "30s", args[0]))
}

// running PID checks that a process runs.
func running(ts *testscript.TestScript, neg bool, args []string) {
	pid, err := strconv.Atoi(args[0])
	if ts.Check(err); proc.Identify(pid).Alive() == neg {
		ts.Fatalf("process %d: running is %v", pid, neg)
	}
}

// quiet waits until all that the script has started has ended.
func quiet(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(testkit.AwaitEnd(ts.Getenv("WORK"), patience))
}

// need PROGRAM... skips the script, or under CI fails it, if a program is missing.
func need(ts *testscript.TestScript, _ bool, args []string) {
	if slices.Contains(args, "bwrap") {
		ts.Setenv("PATH", testkit.ShowingTools(ts.Getenv("PATH")))
	}
	for _, name := range args {
		if _, err := os.Stat(filepath.Join(systemBin(), name)); err != nil {
			testkit.Missing(ts.Value("t").(testscript.T), name, "install it with your package manager; for zellij and git-new, make tools does, given micromamba")
		}
	}
}

// newgit has the script use a recent git, whatever the system's is.
func newGit(ts *testscript.TestScript, _ bool, _ []string) {
	need(ts, false, []string{"git-new"})
	ts.Check(os.Symlink(filepath.Join(systemBin(), "git-new"), filepath.Join(ts.Getenv("WORK"), "bin", "git")))
}

// agents [TRUSTED...] installs the real agents, against the mock model.
func agents(ts *testscript.TestScript, _ bool, args []string) {
	env, stop := testkit.Agents(ts.Value("t").(testscript.T), ts.Getenv("WORK"), args...)
	use(ts, env, stop)
}

// heavyStories bounds how many stories run such agents at once, since each launch takes seconds of a whole core.
var heavyStories = make(chan struct{}, runtime.NumCPU())

// agent KIND [TRUSTED...] installs that real agent too.
func oneAgent(ts *testscript.TestScript, _ bool, args []string) {
	if ts.Getenv("MOCK_URL") == "" {
		heavyStories <- struct{}{}
		ts.Defer(func() { <-heavyStories })
	}
	need(ts, false, []string{"jq"})
	env, stop := testkit.Agent(ts.Value("t").(testscript.T), args[0], ts.Getenv("WORK"), args[1:]...)
	use(ts, env, stop)
}

// github CI starts a mock of GitHub, whose checks have the conclusion that the file holds.
func github(ts *testscript.TestScript, _ bool, args []string) {
	env, stop := testkit.GitHub(args[0])
	use(ts, env, stop)
}

func use(ts *testscript.TestScript, env []string, stop func()) {
	ts.Defer(stop)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		ts.Setenv(name, value)
	}
}

// terminal SESSION COLSxROWS SHELL runs a command in a real terminal, which fl cannot tell is tmux.
// The terminal stays, and shows the command's exit code.
func terminal(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, false, []string{"tmux"})
	cols, rows, _ := strings.Cut(args[1], "x")
	ts.Check(ts.Exec("tmux", "-u", "-L", args[0], "-f", os.DevNull, "new-session", "-d", "-x", cols, "-y", rows, "-c", ts.MkAbs("."),
		"unset TMUX TMUX_PANE; "+args[2]+`; echo "[exit $?]"; exec cat`))
}

// press SESSION KEY... types in a terminal, in tmux's names for keys.
func press(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("tmux", append([]string{"-u", "-L", args[0], "send-keys"}, args[1:]...)...))
}

// confirm SESSION presses y in the dashboard, once that offers the key.
func confirm(ts *testscript.TestScript, _ bool, args []string) {
	see(ts, false, []string{args[0], "y yes"})
	press(ts, false, []string{args[0], "y"})
}

// answer SESSION NAME KEY presses a key until a task stops waiting: the agents ignore one that comes too soon.
func answer(ts *testscript.TestScript, _ bool, args []string) {
	eventually(ts, false, "true", func() string {
		quietly(ts, "tmux", "-L", args[0], "send-keys", args[2])
		return fmt.Sprint(proc.Await(context.Background(), time.Second, func() bool { return fields(ts, args[1], []string{"state"}) != "state=waiting" }))
	})
}

// insist SESSION PATTERN KEY... presses keys until a terminal shows something: Zellij drops a click while it changes tabs.
func insist(ts *testscript.TestScript, _ bool, args []string) {
	session, wanted, keys := args[0], regexp.MustCompile(args[1]), args[2:]
	shows := func() bool {
		return wanted.MatchString(quietly(ts, "tmux", "-L", session, "capture-pane", "-p"))
	}
	eventually(ts, false, "true", func() string {
		press(ts, false, append([]string{session}, keys...))
		return fmt.Sprint(proc.Await(context.Background(), 2*time.Second, shows))
	})
}

// see SESSION PATTERN waits until a terminal shows something.
func see(ts *testscript.TestScript, neg bool, args []string) {
	until(ts, neg, []string{args[1], "tmux", "-L", args[0], "capture-pane", "-p"})
}
