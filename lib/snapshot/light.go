package snapshot

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"fl/lib/fsutil"
	"fl/lib/git"
)

// What is done only to look at a task must not fill the repository with a stray video or database.

const large = 1 << 20

// Git compresses a file that it streams even when that is not to be stored, which takes ten times as long as the hash.
const uncompressed = "pack.compression=0"

func hashing(g git.Git) git.Git { return g.Config("core.bigFileThreshold=1m", uncompressed) }

// isBulky reports whether a file is large, and binary by git's own rules.
func isBulky(path string) bool {
	const alwaysBinary, probed = 512 << 20, 8000
	info, err := os.Lstat(path)
	if err != nil || info.Size() < large || info.Size() > alwaysBinary {
		return err == nil && info.Size() > alwaysBinary
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, probed))
	return slices.Contains(start, 0)
}

// treeName returns what workTree would, and stores nothing.
func (s *scanner) treeName(ctx context.Context, repo *git.Repo) (string, error) {
	if err := s.detach(); err != nil {
		return "", err
	}
	objects := filepath.Join(s.scratch, "objects")
	if err := fsutil.Replace(filepath.Join(objects, "info/alternates"), []byte(filepath.Join(repo.Common, "objects"))); err != nil {
		return "", err
	}
	s.Git, s.unstored = hashing(s.Env("GIT_OBJECT_DIRECTORY="+objects)), true
	return s.workTree(ctx)
}

// standIn stages each large untracked file as a line that holds its hash. It then conflicts just where the file would.
func (s *scanner) standIn(ctx context.Context) (err error) {
	var entries []string
	s.Untracked = slices.DeleteFunc(slices.Clone(s.Untracked), func(path string) bool {
		info, _ := os.Lstat(filepath.Join(s.worktree.Path, path))
		if err != nil || info == nil || info.Size() < large {
			return false
		}
		var blob string
		if blob, err = hashing(s.Git).Output(ctx, "hash-object", "--", path); err == nil {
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
