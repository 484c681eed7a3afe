package land

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"fl/lib/git"
)

// sideCheckout returns fl's own checkout of a repository, with HEAD detached at head and tree staged and on disk.
// Ignored files stay from one use to the next. Its git directory is outside worktrees/, so git does not list it.
// The caller holds the lock on the repository's targets.
func sideCheckout(ctx context.Context, repo *git.Repo, head, tree string) (*git.Worktree, error) {
	side := repo.Side()
	if err := errors.Join(os.MkdirAll(side.Path, 0o777), os.MkdirAll(filepath.Join(side.GitDir, "refs"), 0o777)); err != nil {
		return nil, err
	}
	_ = os.Remove(side.IndexFile() + ".lock") // only a killed merge can have left it
	if err := errors.Join(side.Link(),
		os.WriteFile(filepath.Join(side.GitDir, "commondir"), []byte("../..\n"), 0o666),
		os.WriteFile(filepath.Join(side.GitDir, "HEAD"), []byte(head+"\n"), 0o666),
	); err != nil {
		return nil, err
	}
	g := side.Git().Config("core.sparseCheckout=false", "core.fsmonitor=false", "core.hooksPath="+os.DevNull)
	if err := g.Run(ctx, "update-ref", "--no-deref", "HEAD", head); err != nil {
		return nil, err
	}
	if err := g.Run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree); err != nil {
		return nil, err
	}
	return side, g.Run(ctx, "clean", "--quiet", "--force", "-d")
}
