package land

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"fl/lib/fault"
	"fl/lib/git"
	"fl/lib/state"
)

// sideCheckout returns a checkout of fl's own, with HEAD detached at head and tree staged and on disk. It is the
// caller's until release. The pool's first free one is reused, with its ignored files, so nobody waits and builds stay warm.
// Its git directory is outside worktrees/, so git does not list it.
func sideCheckout(ctx context.Context, repo *git.Repo, pool, head, tree string) (side *git.Worktree, release func(), err error) {
	for n := 1; release == nil; n++ {
		name := fmt.Sprint(pool, "-", n)
		side = &git.Worktree{Path: filepath.Join(repo.WorktreeDir(), "."+name), GitDir: repo.Private(name)}
		if release, err = state.Lock(ctx, side.GitDir+".lock", 0); err != nil && fault.CodeOf(err) != fault.Refused {
			return nil, nil, err
		}
	}
	if err := fill(ctx, side, head, tree); err != nil {
		release()
		return nil, nil, fmt.Errorf("prepare %s: %w", side.Path, err)
	}
	return side, release, nil
}

func fill(ctx context.Context, side *git.Worktree, head, tree string) error {
	if err := errors.Join(os.MkdirAll(side.Path, 0o777), os.MkdirAll(filepath.Join(side.GitDir, "refs"), 0o777)); err != nil {
		return err
	}
	_ = os.Remove(side.IndexFile() + ".lock") // only a killed fl can have left it
	if err := errors.Join(side.Link(),
		os.WriteFile(filepath.Join(side.GitDir, "commondir"), []byte("../..\n"), 0o666),
		os.WriteFile(filepath.Join(side.GitDir, "HEAD"), []byte(head+"\n"), 0o666),
	); err != nil {
		return err
	}
	g := side.Git().Hookless().Config("core.sparseCheckout=false")
	checkOut := func() error { return g.Run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree) }
	if err := g.Run(ctx, "update-ref", "--no-deref", "HEAD", head); err != nil {
		return err
	}
	if checkOut() != nil { // git gc may have taken what the old index names
		if err := errors.Join(os.RemoveAll(side.IndexFile()), checkOut()); err != nil {
			return err
		}
	}
	return g.Run(ctx, "clean", "--quiet", "--force", "-d")
}
