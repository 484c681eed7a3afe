package review

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"fl/lib/git"
	"fl/lib/small"
)

// What is done only to look at a task must not fill the repository with a stray video or database.

// treeName returns what workTree would, and stores nothing.
func (s *scanner) treeName(ctx context.Context, repo *git.Repo) (string, error) {
	if err := s.detach(); err != nil {
		return "", err
	}
	objects := filepath.Join(s.scratch, "objects")
	if err := small.Replace(filepath.Join(objects, "info/alternates"), []byte(filepath.Join(repo.Common, "objects"))); err != nil {
		return "", err
	}
	s.Git, s.unstored = s.Env("GIT_OBJECT_DIRECTORY="+objects), true
	return s.workTree(ctx)
}

// standIn stages each large untracked file as a line that holds its hash. It then conflicts just where the file would.
func (s *scanner) standIn(ctx context.Context) (err error) {
	const large = 1 << 20
	var entries []string
	s.Untracked = slices.DeleteFunc(slices.Clone(s.Untracked), func(path string) bool {
		info, _ := os.Lstat(filepath.Join(s.worktree.Path, path))
		if err != nil || info == nil || info.Size() < large {
			return false
		}
		var blob string
		if blob, err = s.Config("core.bigFileThreshold=1m").Output(ctx, "hash-object", "--", path); err == nil {
			blob, err = s.Feed(blob).Output(ctx, "hash-object", "-w", "--stdin")
		}
		entries = append(entries, "100644 "+blob+"\t"+path)
		return true
	})
	if err != nil {
		return err
	}
	return s.update(ctx, entries, "--index-info")
}
