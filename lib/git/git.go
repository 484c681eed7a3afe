// Package git is the only package that runs git.
//
// Every call takes an explicit directory and an argument slice, and inherits none of the variables
// by which a Git hook would point it at another repository.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"

	"fl/lib/diag"
	"fl/lib/fault"
	"fl/lib/proc"
)

// LocalEnv is `git rev-parse --local-env-vars`, less GIT_CONFIG_COUNT, which only a user sets.
var LocalEnv = []string{
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS", "GIT_OBJECT_DIRECTORY", "GIT_DIR",
	"GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_GRAFT_FILE", "GIT_INDEX_FILE", "GIT_NO_REPLACE_OBJECTS",
	"GIT_REPLACE_REF_BASE", "GIT_PREFIX", "GIT_INTERNAL_SUPER_PREFIX", "GIT_SHALLOW_FILE", "GIT_COMMON_DIR",
}

var program = sync.OnceValues(func() (string, error) {
	path, err := exec.LookPath("git")
	if err != nil {
		return "", fault.New(fault.Failed, "git is not on PATH").Hint("install git 2.38 or later")
	}
	return path, nil
})

// Git runs git in one place. Its methods return changed copies.
type Git struct {
	dir        string
	options    []string
	env        []string
	inherited  []string // in place of fl's own environment
	within     func(argv []string) ([]string, error)
	refusal    error // why it must not run at all
	stdin      string
	warnings   *string
	shielded   bool
	unattended bool
}

// In returns a Git that runs in dir.
func In(dir string) Git { return Git{dir: dir} }

// Env adds NAME=value entries to the environment.
func (g Git) Env(entries ...string) Git {
	g.env = slices.Concat(g.env, entries)
	return g
}

// Config overrides settings, each as name=value.
func (g Git) Config(settings ...string) Git {
	for _, setting := range settings {
		g.options = append(slices.Clip(g.options), "-c", setting)
	}
	return g
}

// Hookless runs none of the user's hooks: neither files, nor those in git's config.
func (g Git) Hookless() Git {
	for _, event := range []string{"post-index-change", "reference-transaction", "post-checkout", "post-merge"} {
		g = g.Config("hook." + event + ".enabled=false")
	}
	return g.Config("core.hooksPath=" + os.DevNull)
}

// Inheriting gives git, and the hooks that it runs, another environment than fl's own.
func (g Git) Inheriting(env []string) Git {
	g.inherited = env
	return g
}

// Within has git run inside something else, such as a sandbox. Wrap returns the command line that does so, and may be nil.
func (g Git) Within(wrap func(argv []string) ([]string, error)) Git {
	g.within = wrap
	return g
}

// Literal takes paths as they are, and not as patterns.
func (g Git) Literal() Git { return g.Env("GIT_LITERAL_PATHSPECS=1") }

// Index makes git use another index file.
func (g Git) Index(path string) Git { return g.Env("GIT_INDEX_FILE=" + path) }

// Feed sets standard input.
func (g Git) Feed(input string) Git {
	g.stdin = input
	return g
}

// Warning keeps what git writes to standard error, in English, since it may do so and yet succeed.
func (g Git) Warning(into *string) Git {
	g.warnings = into
	return g.Env("LANGUAGE=en")
}

// Shielded lets git finish even if fl is interrupted or killed, for steps that must not be left half done.
func (g Git) Shielded() Git {
	g.shielded = true
	return g
}

// Unattended takes git's terminal away, so that a remote that wants a password fails instead of waiting for one.
func (g Git) Unattended() Git {
	g.unattended = true
	return g.Env("GIT_TERMINAL_PROMPT=0")
}

// Error is a git command that exited non-zero.
type Error struct {
	Args   []string
	Code   int
	Stderr string
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s: exit status %d", e.Args[0], e.Code)
	}
	return fmt.Sprintf("git %s: %s", e.Args[0], e.Stderr)
}

// Exited reports whether err is git exiting with code.
func Exited(err error, code int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code == code
}

// Stream runs git and copies its output to w.
func (g Git) Stream(ctx context.Context, w io.Writer, args ...string) error {
	argv, err := g.CommandLine(args...)
	if err != nil {
		return err
	}
	if g.shielded {
		ctx = context.WithoutCancel(ctx)
	}
	if g.inherited == nil {
		g.inherited = os.Environ()
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = g.dir
	cmd.Env = slices.Concat(proc.Without(g.inherited, LocalEnv...), []string{"GIT_OPTIONAL_LOCKS=0", runFor(os.Getpid())}, g.env)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: g.shielded || g.unattended}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // git then drops its lock files
	cmd.WaitDelay = time.Second                                              // a hook may leave a child holding our pipes
	var stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = w, &stderr
	if g.stdin != "" {
		cmd.Stdin = strings.NewReader(g.stdin)
	}
	err = g.runTraced(cmd, args)
	if g.warnings != nil {
		*g.warnings = stderr.String()
	}
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case exited && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGPIPE:
		return syscall.EPIPE
	case exited:
		return &Error{args, exit.ExitCode(), strings.TrimSpace(stderr.String())}
	}
	return fmt.Errorf("git %s: %w", args[0], err)
}

func (g Git) runTraced(cmd *exec.Cmd, args []string) error {
	if !diag.Tracing() {
		return cmd.Run()
	}
	line := shellescape.QuoteCommand(args)
	slow := time.AfterFunc(time.Second, func() { diag.Tracef("still running: git %s (in %s)", line, g.dir) })
	began := time.Now()
	err := cmd.Run()
	slow.Stop()
	outcome := "ok"
	if err != nil {
		outcome = err.Error()
	}
	diag.Tracef("git %s (in %s: %s, %v)", line, g.dir, outcome, time.Since(began).Round(100*time.Microsecond))
	return err
}

// CommandLine returns how git would be run, for a script that runs it in the same directory.
func (g Git) CommandLine(args ...string) ([]string, error) {
	if g.refusal != nil {
		return nil, g.refusal
	}
	path, err := program()
	if err != nil {
		return nil, err
	}
	argv := slices.Concat([]string{path}, monitorOff(args), g.options, args)
	if g.within != nil {
		return g.within(argv)
	}
	return argv, nil
}

// monitorOff returns the options that keep a git command from the user's file monitor. Git would start a daemon for each
// checkout that fl touches, and would overwrite an edit that the daemon has missed.
func monitorOff(args []string) []string {
	if len(args) > 0 && args[0] == "config" { // it reads no index, and must show the user's own setting
		return nil
	}
	return []string{"-c", "core.fsmonitor=false"}
}

// EnvRunFor holds the pid of the fl that started a git.
const EnvRunFor = "FL_GIT_FOR"

func runFor(pid int) string { return EnvRunFor + "=" + strconv.Itoa(pid) }

// RunningFor reports whether any git is still at work that the fl with that pid started. What a hook has left behind does not count.
func RunningFor(pid int) bool {
	marked, _ := proc.Marked(runFor(pid))
	return slices.ContainsFunc(marked, func(id proc.ID) bool { return id.Name() == "git" })
}

// Output runs git and returns what it printed, less the final newline. It does so even with an error.
func (g Git) Output(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := g.Stream(ctx, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// Run runs git for its effect.
func (g Git) Run(ctx context.Context, args ...string) error {
	_, err := g.Output(ctx, args...)
	return err
}

// Lines runs git and splits its output at newlines.
func (g Git) Lines(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.Output(ctx, args...)
	return split(out, "\n"), err
}

// Records runs a git command that was given -z, and splits its output at NULs.
func (g Git) Records(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.Output(ctx, args...)
	return split(out, "\x00"), err
}

func split(out, terminator string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, terminator), terminator)
}

// Retrying runs git for its effect, and again for a short while if another git holds a lock file.
func (g Git) Retrying(ctx context.Context, args ...string) (err error) {
	proc.Await(ctx, 2*time.Second, func() bool {
		err = g.Env("LANGUAGE=en").Run(ctx, args...)
		return !IsLockHeld(err)
	})
	return err
}

// IsLockHeld reports whether Retrying failed because another git holds a lock. The second form is a reftable's.
func IsLockHeld(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && (strings.Contains(failure.Stderr, ".lock': File exists") || strings.Contains(failure.Stderr, "cannot lock references"))
}
