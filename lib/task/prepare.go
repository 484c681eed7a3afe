package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/hold"
	"fl/lib/proc"
	"fl/lib/review"
	"fl/lib/small"
	"fl/lib/state"
)

// includeFile lists, as a .gitignore does, the ignored files that a new checkout is to have copies of.
const includeFile = ".worktreeinclude"

// Include copies into a checkout the files that the one at source names in its include file.
// Only files that the new checkout ignores are copied, and they are kept out of its snapshots for good.
func Include(ctx context.Context, source string, w *git.Worktree) error {
	files, err := included(ctx, source, w)
	earlier := review.KeptOut(w)
	if err != nil || len(files)+len(earlier) == 0 {
		return err
	}
	root, err := os.OpenRoot(w.Path) // a tracked link must not lead a copy out of the checkout
	if err != nil {
		return err
	}
	defer root.Close()
	slices.Sort(files)
	for _, file := range earlier { // a side checkout is used again, and must not keep what its source has lost
		if _, wanted := slices.BinarySearch(files, file); !wanted && w.Git().Run(ctx, "check-ignore", "--quiet", "--", file) == nil {
			_ = root.Remove(file)
		}
	}
	for _, file := range files {
		if err := cmp.Or(ctx.Err(), copyInto(root, source, file)); err != nil {
			return fmt.Errorf("copy %s, which %s names: %w", file, includeFile, err)
		}
	}
	return review.KeepOut(w, files)
}

func included(ctx context.Context, source string, w *git.Worktree) ([]string, error) {
	if !small.Exists(filepath.Join(source, includeFile)) {
		return nil, nil
	}
	wanted, err := git.In(source).Output(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+includeFile)
	if err != nil || wanted == "" {
		return nil, err
	}
	files, err := w.Git().Feed(wanted).Records(ctx, "check-ignore", "-z", "--stdin")
	if git.Exited(err, 1) { // none is
		return nil, nil
	}
	return files, err
}

func copyInto(root *os.Root, source, file string) error {
	from := filepath.Join(source, file)
	info, err := os.Lstat(from)
	if err != nil || info.IsDir() { // git lists another repository as a folder
		return err
	}
	if old, err := root.Lstat(file); err == nil && old.Size() == info.Size() && old.ModTime().Equal(info.ModTime()) {
		return nil
	}
	if err := errors.Join(root.MkdirAll(filepath.Dir(file), 0o777), root.RemoveAll(file)); err != nil {
		return err
	}
	if link, err := os.Readlink(from); err == nil {
		return root.Symlink(link, file)
	}
	if err := small.Clone(from, filepath.Join(root.Name(), file), info.Mode().Perm()); err != nil {
		return err
	}
	return root.Chtimes(file, info.ModTime(), info.ModTime())
}

// Preparation returns the shell script that makes the checkout at dir ready to run, or "" if there is nothing to do.
func Preparation(dir, setup string) string {
	if small.Exists(filepath.Join(dir, ".gitmodules")) {
		// One that cannot be fetched need not be one that the work needs.
		setup = "git submodule update --init --recursive || echo 'fl: going on without some submodules' >&2\n" + setup
	}
	return strings.TrimSpace(setup)
}

// owedPreparation returns the script that a task's worktree has yet to get through, or "".
func owedPreparation(store state.Store, t *state.Task, c config.Config) string {
	if !t.OwnsDir || t.Untrusted || small.Exists(hold.PreparedFile(store, t.ID)) {
		return ""
	}
	return Preparation(t.Path, cmp.Or(c.Flags[config.Setup.Name], t.Setup, c.Get(config.Setup)))
}

// Prepare makes a dormant task's worktree ready now, in place of when its agent starts.
func Prepare(ctx context.Context, f *fleet.Fleet, t *state.Task, output io.Writer) error {
	c, err := f.Config(ctx, repoOf(t))
	if err != nil {
		return err
	}
	if err := RunShell(ctx, owedPreparation(f.Store, t, c), t.Path, TaskEnvironment(f.Store, t), output); err != nil {
		return fault.New(fault.Failed, "the setup of %s failed: %w", t.Name, err).Hint("it runs again at: fl resume %s", t.Name)
	}
	return small.Replace(hold.PreparedFile(f.Store, t.ID), nil)
}

// RunShell runs one of the user's commands with no terminal. Whatever it leaves in its process group ends with it.
func RunShell(ctx context.Context, command, dir string, env []string, output io.Writer) error {
	cmd := proc.Group(ctx, dir, env, "/bin/sh", "-c", command)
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

// tearDown runs the teardown setting in a worktree that fl made, and reports whether it did.
func tearDown(ctx context.Context, f *fleet.Fleet, t *fleet.Task) (ran bool, err error) {
	const limit = 5 * time.Minute
	if !t.OwnsDir || t.Untrusted || t.Present() != nil {
		return false, nil
	}
	c, err := f.Config(ctx, t.Git)
	if err != nil || c.Get(config.Teardown) == "" {
		return false, err
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var output strings.Builder
	if err := RunShell(limited, c.Get(config.Teardown), t.Path, TaskEnvironment(f.Store, &t.Task), &output); err != nil {
		said := output.String()
		return true, fault.New(fault.Failed, "the teardown of %s failed: %w: %s", t.Ref, err, agent.Headline(said[max(0, len(said)-agent.MaxMessage):], agent.MaxMessage)).
			Hint("put that right, or remove it all the same: fl rm --force %s", t.Ref)
	}
	return true, nil
}
