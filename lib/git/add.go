package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"fl/lib/fsutil"
)

// Add registers a worktree at path, with no files in it yet.
func (r *Repo) Add(ctx context.Context, path, branch, owner string) (*Worktree, error) {
	if err := r.Git().Shielded().Run(ctx, "worktree", "add", "--quiet", "--no-checkout", "--", path, branch); err != nil {
		return nil, err
	}
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	w := &Worktree{Path: path, GitDir: Pointer(path), Branch: branch}
	return w, w.SetOwner(owner)
}

// Populate checks out the files of a worktree that Add made, as `git worktree add` would.
func (r *Repo) Populate(ctx context.Context, w *Worktree, parallel bool) error {
	if err := r.ShareKeys(w.GitDir); err != nil {
		return err
	}
	g := w.Git()
	if config, _ := r.Config(ctx); parallel && config["checkout.workers"] == "" {
		g = g.Config("checkout.workers=0")
	}
	return g.Run(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules")
}

const cryptKeys = "git-crypt/keys"

// HasKeys reports whether git-crypt is unlocked in the repository.
func (r *Repo) HasKeys() bool { return fsutil.Exists(filepath.Join(r.Common, cryptKeys)) }

// ShareKeys copies git-crypt's keys to another git directory, since git-crypt looks for them in a checkout's own.
// A link would let a git-crypt lock there delete the user's.
func (r *Repo) ShareKeys(gitDir string) error {
	names, _ := fsutil.List(filepath.Join(r.Common, cryptKeys)) // without them, git-crypt says what is wrong
	for _, name := range names {
		key, err := os.ReadFile(filepath.Join(r.Common, cryptKeys, name))
		if err == nil {
			err = fsutil.Replace(filepath.Join(gitDir, cryptKeys, name), key)
		}
		if err != nil {
			return fmt.Errorf("copy git-crypt's key: %w", err)
		}
	}
	return nil
}
