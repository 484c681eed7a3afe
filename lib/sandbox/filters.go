package sandbox

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"

	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/git"
)

// Confine keeps the git that fl runs in a checkout from running that checkout's code outside a sandbox.
// A filter's command comes from the user's settings, but may well name a script in the checkout.
func Confine(ctx context.Context, repo *git.Repo, w *git.Worktree) {
	ctx = context.WithoutCancel(ctx) // the worktree may outlast the reading that found it
	w.Confine = sync.OnceValues(func() ([]string, error) {
		if err := checkSubmodules(ctx, w.Admin(), w.Path, w.GitDir); err != nil {
			return nil, err
		}
		return confinedFilters(ctx, repo, w)
	})
}

// ConfineFilters is Confine for a checkout whose git directories fl has just made itself.
func ConfineFilters(ctx context.Context, repo *git.Repo, w *git.Worktree) {
	w.Confine = sync.OnceValues(func() ([]string, error) { return confinedFilters(ctx, repo, w) })
}

// confinedFilters returns the settings that put each filter's command in a sandbox.
func confinedFilters(ctx context.Context, repo *git.Repo, w *git.Worktree) (settings []string, err error) {
	records, err := w.Admin().Records(ctx, "config", "-z", "--get-regexp", `^filter\..*\.(clean|smudge|process)$`)
	if err != nil && !git.Exited(err, 1) { // which means that there is none
		return nil, fmt.Errorf("read the filters: %w", err)
	}
	box := ForCheckout(repo, w.Path, Readable)
	box.Dir = "" // a submodule's filter starts in the submodule
	for _, record := range records {
		name, command, _ := strings.Cut(record, "\n")
		if command == "" || strings.HasPrefix(command, "git-lfs ") { // it runs nothing of the checkout's, and must write its store
			settings = append(settings, name+"="+command)
			continue
		}
		var file string
		escape := strings.NewReplacer()
		if !strings.HasSuffix(name, ".process") { // in the others git puts the quoted name of the file for %f
			command = strings.NewReplacer("%%", "%", "%f", `"$1"`).Replace(command)
			file, escape = " %f", strings.NewReplacer("%", "%%")
		}
		argv, err := box.Wrap([]string{"/bin/sh", "-c", command, "sh"})
		if err != nil {
			return nil, err
		}
		settings = append(settings, name+"="+escape.Replace(shellescape.QuoteCommand(argv))+file)
	}
	return settings, nil
}

// checkSubmodules refuses a submodule whose git directory the sandbox could have written: git would obey its config.
func checkSubmodules(ctx context.Context, admin git.Git, dir, gitDir string) error {
	submodules, err := admin.Gitlinks(ctx)
	if err != nil {
		return fmt.Errorf("list the submodules of %s: %w", dir, err)
	}
	for _, submodule := range submodules {
		path := filepath.Join(dir, submodule.Path)
		if !git.IsCheckout(path) {
			continue
		}
		store, _ := filepath.EvalSymlinks(git.Pointer(path)) // with none, it is not within
		if !fsutil.Within(store, gitDir) {
			return fault.New(fault.Refused, "the submodule %s has a git directory that was made in a sandbox", path).
				Hint("look at what it holds, and move it away: %s", git.DotGitIn(path))
		}
		if err := checkSubmodules(ctx, (&git.Worktree{Path: path, GitDir: store}).Git().Hookless(), path, gitDir); err != nil {
			return err
		}
	}
	return nil
}
