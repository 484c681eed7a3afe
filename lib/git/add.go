package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"fl/lib/fsutil"
	"fl/lib/lookup"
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

// AddLike is Add for a new branch, given a worktree that Add has just made. It copies what git wrote for that one,
// since git would read every other worktree again for each of a batch. The caller keeps others from doing so at once,
// and has seen that no worktree is registered at the path.
func (r *Repo) AddLike(ctx context.Context, model *Worktree, path, branch, owner string) (w *Worktree, err error) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.Mkdir(path, 0o777)); err != nil {
		return nil, err
	}
	defer r.ClearDraft(path)
	w = &Worktree{Path: path, GitDir: lookup.Unique(filepath.Join(r.Common, "worktrees", filepath.Base(path)), fsutil.Exists), Branch: branch, Owner: owner}
	if w.Path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	// It is whole before it is moved into place, where git worktree prune may be looking.
	draft := &Worktree{GitDir: r.Private(draftDir)}
	if err := errors.Join(os.RemoveAll(draft.GitDir), os.CopyFS(draft.GitDir, os.DirFS(model.GitDir)), os.RemoveAll(draft.GitDir+"/logs")); err != nil {
		return nil, err
	}
	if err := errors.Join(draft.Admin().Shielded().Run(ctx, "symbolic-ref", "HEAD", Heads+branch), draft.SetOwner(owner), w.linkAt(draft.GitDir)); err != nil {
		return nil, err
	}
	if err := os.Rename(draft.GitDir, w.GitDir); err != nil {
		return nil, err
	}
	return w, nil
}

const draftDir = "new-worktree"

// ClearDraft deletes what an AddLike at path has left if it did not finish, and nothing if it did.
func (r *Repo) ClearDraft(path string) {
	if info, err := os.Lstat(path + "/.git"); err == nil && info.Mode().IsRegular() && !fsutil.Exists(Pointer(path)) {
		_ = os.Remove(path + "/.git")
	}
	_, _ = os.Remove(path), os.RemoveAll(r.Private(draftDir)) // the first only if it is empty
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
