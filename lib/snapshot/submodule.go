package snapshot

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/lookup"
)

// SaveSubmodules copies the commits that no remote has from the task's submodules to the primary checkout's stores, since a
// linked worktree has stores of its own that go when it does. It returns the submodules whose work it cannot
// save: those with uncommitted changes, and those with new commits and nowhere to put them.
func (s *Snapshot) SaveSubmodules(ctx context.Context) (unsaved []string) {
	for _, path := range s.Submodules {
		if !isAllInStore(ctx, SubmoduleAt(s.Worktree, path)) {
			unsaved = append(unsaved, path)
		}
	}
	modules := filepath.Join(s.Worktree.GitDir, "modules")
	for _, name := range storesIn(modules) { // one that is no longer checked out has its commits all the same
		if !saveStore(ctx, filepath.Join(modules, name), filepath.Join(s.Repo.Common, "modules", name)) {
			unsaved = append(unsaved, name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(unsaved)))
}

// SubmoduleAt returns the checkout of one of a worktree's submodules, confined as that is.
func SubmoduleAt(parent *git.Worktree, path string) *git.Worktree {
	dir := filepath.Join(parent.Path, path)
	return &git.Worktree{Path: dir, GitDir: cmp.Or(git.Pointer(dir), filepath.Join(dir, ".git")), Confine: parent.Confine}
}

// lags reports whether a submodule has yet to reach the commit that its parent names, as after a merge or a fetch that failed.
// Landing where it is would take the target's submodule back.
func lags(ctx context.Context, submodule *git.Worktree, named string) bool {
	g := submodule.Git()
	head, err := g.Resolve(ctx, "HEAD")
	if err != nil || head == named {
		return false
	}
	behind, err := g.Contains(ctx, named, head)
	return behind || err != nil // it does not have that commit at all
}

// isAllInStore reports whether a submodule that is checked out has no work outside the worktree's stores.
func isAllInStore(ctx context.Context, submodule *git.Worktree) bool {
	changes, err := strict(submodule.Git()).Output(ctx, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none")
	if err != nil || changes != "" {
		return false
	}
	embedded := fsutil.Within(submodule.GitDir, submodule.Path)
	return !embedded || saveStore(ctx, submodule.GitDir, "")
}

// storesIn returns the names of the git directories below a modules folder, those of nested submodules too.
func storesIn(modules string) (names []string) {
	_ = filepath.WalkDir(modules, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || !fsutil.Exists(filepath.Join(dir, "objects")) || !fsutil.Exists(filepath.Join(dir, "HEAD")) {
			return nil //nolint:nilerr // most worktrees have no such folder
		}
		name := dir[len(modules)+1:]
		names = append(names, name)
		for _, inner := range storesIn(filepath.Join(dir, "modules")) {
			names = append(names, filepath.Join(name, "modules", inner))
		}
		return fs.SkipDir
	})
	return names
}

// saveStore copies what no remote has from one store to another, which need not exist. It reports whether nothing is at risk.
func saveStore(ctx context.Context, from, to string) bool {
	g := git.AtStore(from)
	_, stranded := readVisits(ctx, g)
	stashes := g.Reflog(ctx, "refs/stash", "%H")
	tips, err := g.Lines(ctx, slices.Concat([]string{"rev-list", "--no-walk", "HEAD", "--branches", "--tags"}, stranded, stashes)...)
	if err != nil {
		return false
	}
	unpushed, err := g.Feed(strings.Join(tips, "\n")).Lines(ctx, "rev-list", "--stdin", "--not", "--remotes")
	if err != nil || len(unpushed) == 0 {
		return err == nil
	}
	isUnpushed := lookup.Set(unpushed)
	if _, err := os.Stat(to); err != nil {
		// A tag that came with the clone may be on no branch of the remote. One on a commit that was made here proves nothing.
		untagged, err := g.Output(ctx, "rev-list", "--max-count=1", "HEAD", "--branches", "--glob=refs/stash*", "--not", "--remotes", "--tags")
		madeHere := slices.ContainsFunc(commitsMade(ctx, g, "HEAD", ""), func(commit string) bool { return isUnpushed[commit] })
		return err == nil && untagged == "" && !madeHere
	}
	args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", from}
	for _, commit := range tips {
		if isUnpushed[commit] { // refs are named for their commits, so that nothing saved earlier is ever replaced
			args = append(args, commit+":refs/fl/saved/"+commit)
		}
	}
	return git.AtStore(to).Config("protocol.file.allow=always").Run(ctx, args...) == nil
}
