package review

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/git"
	"fl/lib/small"
)

// SaveSubmodules copies the commits made in the task's submodules to the primary checkout's stores, since a
// linked worktree has stores of its own that go when it does. It returns the submodules whose work it cannot
// save: those with uncommitted changes, and those with new commits and nowhere to put them.
func (s *Snapshot) SaveSubmodules(ctx context.Context) (unsaved []string) {
	for _, path := range s.Submodules {
		if saved, err := s.saveSubmodule(ctx, filepath.Join(s.Worktree.Path, path)); !saved || err != nil {
			unsaved = append(unsaved, path)
		}
	}
	return unsaved
}

func (s *Snapshot) saveSubmodule(ctx context.Context, dir string) (bool, error) {
	g := git.In(dir)
	gitDir, err := g.Output(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return false, err
	}
	changes, err := strict(g).Output(ctx, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none")
	if err != nil || changes != "" {
		return false, err
	}
	inner, err := g.Lines(ctx, "submodule", "foreach", "--quiet", "pwd")
	if err != nil || slices.ContainsFunc(inner, func(dir string) bool {
		saved, err := s.saveSubmodule(ctx, dir)
		return !saved || err != nil
	}) {
		return false, err
	}
	unpushed, err := g.Output(ctx, "rev-list", "--max-count=1", "HEAD", "--branches", "--glob=refs/stash*", "--not", "--remotes", "--tags")
	if err != nil || unpushed == "" {
		return true, err
	}
	name, private := strings.CutPrefix(gitDir, s.Worktree.GitDir+"/modules/")
	store := filepath.Join(s.Repo.Common, "modules", name)
	if !private || !small.Exists(store) {
		return false, nil
	}
	// Refs are named for their commits, so that nothing saved earlier is ever replaced.
	commits, err := g.Lines(ctx, "rev-parse", "HEAD", "--branches", "--glob=refs/stash*")
	if err != nil {
		return false, err
	}
	args := []string{"--git-dir=" + store, "--work-tree=" + store, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", gitDir}
	for _, commit := range slices.Compact(slices.Sorted(slices.Values(commits))) {
		args = append(args, commit+":refs/fl/saved/"+commit)
	}
	return true, git.In(store).Config("protocol.file.allow=always").Run(ctx, args...)
}
