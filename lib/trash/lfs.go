package trash

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/state"
)

// git lfs prune deletes the content of commits that only fl's refs hold. So a removal has links of its own to that.

func lfsStore(ctx context.Context, repo *git.Repo) string {
	settings, _ := repo.Config(ctx) // the usual place serves
	storage := cmp.Or(settings["lfs.storage"], "lfs")
	if !filepath.IsAbs(storage) {
		storage = filepath.Join(repo.Common, storage)
	}
	return filepath.Join(storage, "objects")
}

func lfsObject(store, id string) string { return filepath.Join(store, id[:2], id[2:4], id) }

func keptLargeFiles(repo *git.Repo, step *state.Step) string {
	return filepath.Join(Dir(repo, step), "lfs")
}

// keepLargeFiles keeps the LFS content of all that a removal has pinned, and that no branch has.
func keepLargeFiles(ctx context.Context, repo *git.Repo, step *state.Step) error {
	const largestPointer = "1024"
	g, store := repo.Git(), lfsStore(ctx, repo)
	if !fsutil.Exists(store) {
		return nil
	}
	blobs, err := g.Output(ctx, "rev-list", "--objects", "--no-object-names", "--filter=blob:limit="+largestPointer, "--filter=object:type=blob",
		"--glob="+Pins(step), "--not", "--branches", "--remotes")
	if err != nil || blobs == "" {
		return err
	}
	lines, err := g.Feed(blobs).Lines(ctx, "cat-file", "--batch")
	for _, line := range lines {
		if id, isPointer := strings.CutPrefix(line, "oid sha256:"); isPointer && len(id) == 64 && !strings.ContainsAny(id, "./") {
			err = errors.Join(err, linkOrCopy(lfsObject(store, id), filepath.Join(keptLargeFiles(repo, step), id)))
		}
	}
	if err != nil {
		return fmt.Errorf("keep the LFS files of %s: %w", step.Task.Name, err)
	}
	return nil
}

// restoreLargeFiles gives LFS back any of those that it has pruned.
func restoreLargeFiles(ctx context.Context, repo *git.Repo, step *state.Step) error {
	ids, err := fsutil.List(keptLargeFiles(repo, step))
	for _, id := range ids {
		err = errors.Join(err, linkOrCopy(filepath.Join(keptLargeFiles(repo, step), id), lfsObject(lfsStore(ctx, repo), id)))
	}
	return err
}

// linkOrCopy gives a file that never changes a second name, unless it is missing or has that name already.
func linkOrCopy(from, to string) error {
	if !fsutil.Exists(from) || fsutil.Exists(to) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	if os.Link(from, to) == nil {
		return nil
	}
	return fsutil.Clone(from, to, fs.FileMode(0o666))
}
