package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"al.essio.dev/pkg/shellescape"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/hold"
	"fl/lib/proc"
	"fl/lib/state"
	"fl/lib/task"
)

// NeedsPreparing reports whether the checkout at dir has anything to get through before it is ready to run.
func NeedsPreparing(dir, setup string) bool {
	return hasSubmodules(dir) || strings.TrimSpace(setup) != ""
}

func hasSubmodules(dir string) bool { return fsutil.Exists(filepath.Join(dir, ".gitmodules")) }

// owedPreparation returns the script that a task's worktree has yet to get through, or "".
func owedPreparation(ctx context.Context, store state.Store, t *state.Task, c config.Config) (string, error) {
	if !t.OwnsDir || t.Untrusted || fsutil.Exists(hold.PreparedFile(store, t.ID)) {
		return "", nil
	}
	var lines []string
	if hasSubmodules(t.Path) {
		line, err := submoduleUpdate(ctx, t)
		if err != nil {
			return "", err
		}
		// One that cannot be fetched need not be one that the work needs.
		lines = append(lines, line+" || echo 'fl: going on without some submodules' >&2")
	}
	if setup := strings.TrimSpace(cmp.Or(c.Flags[config.Setup.Name], t.Setup, c.Get(config.Setup))); setup != "" {
		argv, err := Confined(store, t, t.Path)([]string{"/bin/sh", "-c", setup})
		if err != nil {
			return "", err
		}
		lines = append(lines, shellescape.QuoteCommand(argv))
	}
	return strings.Join(lines, "\n"), nil
}

// submoduleUpdate returns the command that checks out a task's submodules. It writes the git directory, so no sandbox can hold it.
func submoduleUpdate(ctx context.Context, t *state.Task) (string, error) {
	g := git.In(t.Path)
	if t.Sandbox {
		w := &git.Worktree{Path: t.Path, GitDir: git.Pointer(t.Path)}
		ConfineGit(ctx, t, w)
		g = w.Git()
	}
	update, err := g.CommandLine("submodule", "update", "--init", "--recursive")
	if err != nil {
		return "", err
	}
	// A commit that has landed but was never pushed is only in the primary checkout's submodule.
	fetchOne := "git fetch --quiet --no-tags " + shellescape.Quote(t.Repo) + `/"$displaypath" "$sha1" 2>/dev/null || true`
	fetch, err := g.Config("protocol.file.allow=always").CommandLine("submodule", "--quiet", "foreach", "--recursive", fetchOne)
	return fmt.Sprintf("%[1]s || { %[2]s; %[1]s; }", shellescape.QuoteCommand(update), shellescape.QuoteCommand(fetch)), err
}

// Prepare makes a dormant task's worktree ready now, in place of when its agent starts.
func Prepare(ctx context.Context, f *fleet.Fleet, t *state.Task, output io.Writer) error {
	c, err := f.Config(ctx, task.RepoOf(t))
	if err != nil {
		return err
	}
	preparation, err := owedPreparation(ctx, f.Store, t, c)
	if err != nil {
		return err
	}
	if err := runGroup(ctx, []string{"/bin/sh", "-c", preparation}, t.Path, task.EnvironmentOf(f.Store, t), output); err != nil {
		return fault.New(fault.Failed, "the setup of %s failed: %w", t.Name, err).Hint("it runs again at: fl resume %s", t.Name)
	}
	return fsutil.Replace(hold.PreparedFile(f.Store, t.ID), nil)
}

// Shell runs one of the user's commands in the directory that a task's record names, in the task's sandbox if it has one.
func Shell(ctx context.Context, store state.Store, t *state.Task, command string, output io.Writer, env ...string) error {
	argv, err := Confined(store, t, t.Path)([]string{"/bin/sh", "-c", command})
	if err != nil {
		return err
	}
	return runGroup(ctx, argv, t.Path, append(task.EnvironmentOf(store, t), env...), output)
}

// runGroup runs a program with no terminal. Whatever it leaves in its process group ends with it.
func runGroup(ctx context.Context, argv []string, dir string, env []string, output io.Writer) error {
	cmd := proc.Group(ctx, dir, env, argv...)
	cmd.Stdout, cmd.Stderr = output, output
	err := cmd.Run()
	if cmd.Process != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return cmp.Or(ctx.Err(), err)
}
