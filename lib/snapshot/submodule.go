package snapshot

import (
	"context"
	"os"
	"slices"
	"strings"

	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/lookup"
)

// A store is the git directory of a submodule. A linked worktree has stores of its own, which go when the worktree does.

// SaveSubmodules copies the commits that no remote has from the task's stores to those of the primary checkout. It returns the
// submodules whose work it cannot save: those with uncommitted changes, and those with new commits and nowhere to put them.
func (s *Snapshot) SaveSubmodules(ctx context.Context) (unsaved []string) {
	for _, path := range s.Submodules {
		if hasWorkOutsideStores(ctx, s.Worktree.Submodule(path)) {
			unsaved = append(unsaved, path)
		}
	}
	for _, name := range git.SubmoduleStoreNames(s.Worktree.GitDir) { // one that is no longer checked out has its commits too
		if !saveStore(ctx, git.SubmoduleStore(s.Worktree.GitDir, name), git.SubmoduleStore(s.Repo.Common, name)) {
			unsaved = append(unsaved, name)
		}
	}
	slices.Sort(unsaved)
	return slices.Compact(unsaved)
}

// isBehind reports whether a submodule has yet to reach the commit that its parent names, as after a merge or a failed fetch.
// Landing it where it is would take the target's submodule back.
func isBehind(ctx context.Context, submodule *git.Worktree, named string) bool {
	g := submodule.Git()
	head, err := g.Resolve(ctx, "HEAD")
	if err != nil || head == named {
		return false
	}
	behind, err := g.Contains(ctx, named, head)
	return behind || err != nil // git fails if the submodule does not have that commit at all
}

// hasWorkOutsideStores reports whether a submodule has uncommitted changes, or new commits in a git directory that is
// inside its checkout. Doubt means that it has.
func hasWorkOutsideStores(ctx context.Context, submodule *git.Worktree) bool {
	changes, err := strict(submodule.Git()).Output(ctx, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none")
	if err != nil || changes != "" {
		return true
	}
	embedded := fsutil.Within(submodule.GitDir, submodule.Path)
	return embedded && !saveStore(ctx, submodule.GitDir, "")
}

// saveStore copies what no remote has from one store to another, which need not exist. It reports whether nothing is at risk.
func saveStore(ctx context.Context, from, to string) bool {
	g := git.AtStore(from)
	tips, err := storeTips(ctx, g)
	if err != nil {
		return false
	}
	unpushed, err := g.Feed(strings.Join(tips, "\n")).Lines(ctx, "rev-list", "--stdin", "--not", "--remotes")
	if err != nil {
		return false
	}
	if len(unpushed) == 0 {
		return true
	}
	isUnpushed := lookup.Set(unpushed)
	if _, err := os.Stat(to); err != nil {
		return cameWithClone(ctx, g, isUnpushed)
	}
	args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", from}
	for _, commit := range tips {
		if isUnpushed[commit] { // refs are named for their commits, so that nothing saved earlier is ever replaced
			args = append(args, commit+":refs/fl/saved/"+commit)
		}
	}
	return git.AtStore(to).Config("protocol.file.allow=always").Run(ctx, args...) == nil
}

// storeTips returns the commits from which all of a store's work can be reached.
func storeTips(ctx context.Context, g git.Git) ([]string, error) {
	_, leftDetached := recentHeads(ctx, g)
	stashes := g.Reflog(ctx, "refs/stash", "%H")
	return g.Lines(ctx, slices.Concat([]string{"rev-list", "--no-walk", "HEAD", "--branches", "--tags"}, leftDetached, stashes)...)
}

// cameWithClone reports whether a store's unpushed commits only look so: a tag that came with the clone may be on no
// branch of the remote. A tag on a commit that was made here shows nothing of the kind.
func cameWithClone(ctx context.Context, g git.Git, isUnpushed map[string]bool) bool {
	untagged, err := g.Output(ctx,
		"rev-list", "--max-count=1", "HEAD", "--branches", "--glob=refs/stash*", "--not", "--remotes", "--tags")
	if err != nil || untagged != "" {
		return false
	}
	return !slices.ContainsFunc(commitsMade(ctx, g, "HEAD", ""), func(commit string) bool { return isUnpushed[commit] })
}
