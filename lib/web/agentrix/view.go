package agentrix

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/layout"
	"fl/lib/lookup"
)

// view is the fleet at one moment, by repository.
type view struct {
	tasks []*fleet.Task
	repos []repository // unlisted ones too
}

func (ws *Workspace) view(ctx context.Context) (view, error) {
	tasks, err := ws.Tasks(ctx)
	if err != nil {
		return view{}, err
	}
	return ws.viewOf(tasks), nil
}

func (ws *Workspace) viewOf(tasks []*fleet.Task) view {
	v := view{tasks: tasks, repos: ws.managed()}
	v.add(ws.own)
	oldestFirst := func(a, b *fleet.Task) int { return a.Created.Compare(b.Created) } // so that names stay put
	for _, t := range slices.SortedFunc(slices.Values(tasks), oldestFirst) {
		v.add(t.Git)
	}
	return v
}

// add names a repository outside the work folder for its own folder and the one above.
func (v *view) add(repo *git.Repo) {
	if repo == nil {
		return
	}
	if _, known := v.repoAt(repo.Common); known || !fsutil.Exists(repo.Common) {
		return
	}
	dir := strings.TrimSuffix(repo.Root, "/"+layout.MainCheckout)
	org := cmp.Or(strings.Trim(filepath.Base(filepath.Dir(dir)), "/"), "root")
	name := lookup.Unique(filepath.Base(dir), func(name string) bool {
		_, taken := findNamed(v.repos, org, name)
		return taken
	})
	v.repos = append(v.repos, repository{Repo: repo, org: org, name: name})
}

// repoAt returns the repository with that git directory.
func (v *view) repoAt(gitDir string) (repository, bool) {
	for _, r := range v.repos {
		if r.Common == gitDir {
			return r, true
		}
	}
	return repository{}, false
}

// tasksOf returns a repository's tasks that are still there.
func (v *view) tasksOf(r repository) []*fleet.Task {
	return slices.DeleteFunc(slices.Clone(v.tasks), func(t *fleet.Task) bool { return t.GitDir != r.Common || t.Removed })
}

// listed reports whether the user has not unlisted a repository, or has started a task in it since.
func (v *view) listed(r repository) bool {
	mark, err := os.Stat(unlistedMark(r.Repo))
	if err != nil {
		return true
	}
	return slices.ContainsFunc(v.tasksOf(r), func(t *fleet.Task) bool { return t.Created.After(mark.ModTime()) })
}

// onBranch returns the task whose worktree has a branch checked out, or nil.
func (v *view) onBranch(r repository, branch string) *fleet.Task {
	return lookup.First(v.tasksOf(r), func(t *fleet.Task) bool { return !t.Here && branchOrName(t) == branch })
}

// branchOrName returns what agentrix calls a task's worktree. A detached one has no branch to be called by.
func branchOrName(t *fleet.Task) string { return cmp.Or(t.Branch, t.Name) }
