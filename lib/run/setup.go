package run

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/hold"
	"fl/lib/state"
	"fl/lib/task"
)

// NeedsPreparing reports whether the checkout at dir has anything to get through before it is ready to run.
func NeedsPreparing(dir, setup string) bool {
	return hasSubmodules(dir) || strings.TrimSpace(setup) != ""
}

func hasSubmodules(dir string) bool { return fsutil.Exists(filepath.Join(dir, ".gitmodules")) }

// Prepare sets up a dormant task's worktree now, and not when its agent starts.
func Prepare(ctx context.Context, f *fleet.Fleet, t *state.Task, output io.Writer) error {
	c, err := f.Config(ctx, task.RepoOf(t))
	if err != nil {
		return err
	}
	script, err := pendingSetup(ctx, f.Store, t, c)
	if err != nil {
		return err
	}
	argv := []string{"/bin/sh", "-c", script}
	if err := runGroup(ctx, argv, t.Path, task.EnvironmentOf(f.Store, t), output); err != nil {
		return fault.New(fault.Failed, "the setup of %s failed: %w", t.Name, err).Hint("it runs again at: fl resume %s", t.Name).
			Offer(fault.Resume, t.ID)
	}
	if err := fsutil.Replace(hold.PreparedFile(f.Store, t.ID), nil); err != nil {
		return fmt.Errorf("record that %s is set up: %w", t.Name, err)
	}
	return nil
}

// pendingSetup returns the shell script that a task's worktree has yet to get through, or "".
// The script checks out the submodules, and then runs the user's setup command.
func pendingSetup(ctx context.Context, store state.Store, t *state.Task, c config.Config) (string, error) {
	if !t.OwnsDir || t.Untrusted || fsutil.Exists(hold.PreparedFile(store, t.ID)) {
		return "", nil
	}
	var lines []string
	if hasSubmodules(t.Path) {
		update, err := submoduleUpdate(ctx, t)
		if err != nil {
			return "", err
		}
		// A submodule that cannot be fetched need not be one that the work needs.
		lines = append(lines, update+" || echo 'fl: going on without some submodules' >&2")
	}
	setup := strings.TrimSpace(cmp.Or(c.Overrides[config.Setup.Name], t.Setup, c.Get(config.Setup)))
	if setup != "" {
		argv, err := confinedShell(store, t, setup)
		if err != nil {
			return "", err
		}
		lines = append(lines, shellescape.QuoteCommand(argv))
	}
	return strings.Join(lines, "\n"), nil
}

// submoduleUpdate returns the shell command that checks out a task's submodules.
// That writes the git directory, so no sandbox can hold it.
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
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%[1]s || { %[2]s; %[1]s; }", shellescape.QuoteCommand(update), shellescape.QuoteCommand(fetch)), nil
}
