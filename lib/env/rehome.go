package env

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/proc"
	"fl/lib/state"
)

// direnv, a virtual environment or a task runner leaves variables that point into the user's checkout. A program that
// inherited them in another checkout would run the user's code on the user's data, and not its own.

// Rehome returns an environment for the checkout of a task's repository at dir.
// What pointed into the user's checkout points to the same place in that one, but for the variables that are kept.
func Rehome(entries []string, t *state.Task, dir string, kept []string) []string {
	if t.Here {
		return entries
	}
	for _, checkout := range usersCheckouts(t) {
		holdsHome := fsutil.Within(os.Getenv("HOME"), checkout) // as a repository of dotfiles does
		if checkout != dir && !holdsHome {
			entries = repointAll(entries, checkout, dir, kept)
		}
	}
	return entries
}

// startedIn returns the git directory and the top of the checkout that fl runs in, if any.
var startedIn = sync.OnceValues(func() (common, top string) {
	dir, _ := os.Getwd() // it may have been removed
	repo, top, _ := git.Discover(context.Background(), dir)
	if repo == nil {
		return "", ""
	}
	return repo.Common, top
})

// usersCheckouts returns those that the environment may have been made for, the innermost first.
func usersCheckouts(t *state.Task) []string {
	if common, top := startedIn(); common == t.GitDir && top != "" && top != t.Repo {
		return []string{top, t.Repo}
	}
	return []string{t.Repo}
}

func repointAll(entries []string, from, to string, kept []string) (moved []string) {
	for _, entry := range proc.Without(entries, "DIRENV_DIR", "DIRENV_FILE", "DIRENV_DIFF", "DIRENV_WATCHES", "_") {
		name, value, _ := strings.Cut(entry, "=")
		if locatesTools(name) || slices.Contains(kept, name) {
			moved = append(moved, entry)
			continue
		}
		repointed := fsutil.Repoint(resolveInto(value, from), from, to)
		isEnvironmentRoot := name == "VIRTUAL_ENV" || name == "CONDA_PREFIX" // installers fail on one that does not exist
		if repointed == value || !isEnvironmentRoot || fsutil.Exists(repointed) {
			moved = append(moved, name+"="+repointed)
		}
	}
	return moved
}

// locatesTools reports whether a variable says where fl, git or the system keeps its own files, which are the same for every checkout.
func locatesTools(name string) bool {
	return strings.HasPrefix(name, "FL_") || strings.HasPrefix(name, "XDG_") || strings.HasPrefix(name, "GIT_") ||
		slices.Contains([]string{"HOME", "TMPDIR", "SSH_AUTH_SOCK"}, name)
}

// resolveInto gives their real names to those paths in a list that lead into a checkout through a link.
func resolveInto(list, checkout string) string {
	paths := strings.Split(list, ":")
	for i, path := range paths {
		if !filepath.IsAbs(path) || strings.HasPrefix(path, "//") || fsutil.Within(path, checkout) {
			continue
		}
		if real := fsutil.RealName(path); fsutil.Within(real, checkout) {
			paths[i] = real
		}
	}
	return strings.Join(paths, ":")
}
