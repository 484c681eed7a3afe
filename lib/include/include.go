// Package include gives a new checkout copies of the user's ignored files that it needs.
package include

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"fl/lib/deps"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/snapshot"
)

// listFile names, as a .gitignore does, the ignored files that a new checkout is to have copies of.
const listFile = ".worktreeinclude"

// listed returns the untracked files that the checkout at source names in its list.
func listed(ctx context.Context, source string) ([]string, error) {
	if !fsutil.Exists(filepath.Join(source, listFile)) {
		return nil, nil
	}
	return git.In(source).Records(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+listFile)
}

// Digest stands for the listed files as they are now. It is "" if there are none.
func Digest(ctx context.Context, source string) (string, error) {
	files, err := listed(ctx, source)
	if err != nil || len(files) == 0 {
		return "", err
	}
	hash := sha256.New()
	for _, file := range files {
		if info, err := os.Stat(filepath.Join(source, file)); err == nil && !info.IsDir() {
			fmt.Fprintln(hash, file, info.Mode(), info.Size(), info.ModTime().UnixNano(), fsutil.ChangeTime(info).UnixNano())
		}
	}
	return fmt.Sprintf("%.12x", hash.Sum(nil)), nil
}

// Copy copies the listed files into a checkout. Only those that it ignores are copied, and they are kept out of its snapshots for good.
func Copy(ctx context.Context, source string, w *git.Worktree) error {
	files, err := listed(ctx, source)
	if err == nil && len(files) > 0 {
		files, err = w.Git().FeedPaths(files).Records(ctx, "check-ignore", "-z", "--stdin")
	}
	if err != nil && !git.Exited(err, 1) { // which means that none is ignored
		return fmt.Errorf("read %s: %w", listFile, err)
	}
	return copyFiles(ctx, source, w, files)
}

// CopyHooks copies the hooks that a tool such as husky has generated inside the checkout at source.
// Git looks for them in each worktree, so without copies no hook would see an agent's commits.
func CopyHooks(ctx context.Context, repo *git.Repo, source string, w *git.Worktree) error {
	settings, err := repo.Config(ctx)
	dir := settings["core.hookspath"]
	if err != nil || !filepath.IsLocal(dir) || repo.Root == repo.Common {
		return err
	}
	files, err := git.In(source).Literal().Records(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", dir)
	if err != nil {
		return fmt.Errorf("list the hooks in %s: %w", dir, err)
	}
	return CopyMissing(ctx, source, w, files)
}

func copyFiles(ctx context.Context, source string, w *git.Worktree, files []string) error {
	if len(files) == 0 {
		return nil
	}
	for _, file := range files {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := (deps.Copier{From: source, To: w.Path}).File(file); err != nil {
			return fmt.Errorf("copy the ignored %s: %w", file, err)
		}
	}
	return snapshot.KeepOut(w, append(snapshot.KeptOut(w), files...))
}
