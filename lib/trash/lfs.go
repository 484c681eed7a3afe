package trash

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/state"
)

// git lfs prune deletes the content of commits that only fl's refs hold. So a removal has links of its own to that content.

func lfsObject(store, id string) string { return filepath.Join(store, id[:2], id[2:4], id) }

// keepLargeFiles keeps the LFS content of all that a removal has pinned, and that no branch has.
func keepLargeFiles(ctx context.Context, repo *git.Repo, step *state.Step) error {
	store := repo.LFSObjectDir(ctx)
	if !fsutil.Exists(store) {
		return nil
	}
	ids, err := pinnedLFSObjects(ctx, repo, step)
	failures := []error{err} // as much is kept as can be
	for _, id := range ids {
		failures = append(failures, linkOrCopy(lfsObject(store, id), filepath.Join(keptLFSDir(repo, step), id)))
	}
	if err := errors.Join(failures...); err != nil {
		return fmt.Errorf("keep the LFS files of %s: %w", step.Task.Name, err)
	}
	return nil
}

// pinnedLFSObjects returns the ids in the LFS pointers that only a removal's pins hold. With an error, it returns those read so far.
func pinnedLFSObjects(ctx context.Context, repo *git.Repo, step *state.Step) ([]string, error) {
	const largestPointer = "1024"
	blobs, err := repo.Git().Output(ctx, "rev-list", "--objects", "--no-object-names",
		"--filter=blob:limit="+largestPointer, "--filter=object:type=blob",
		"--glob="+pinPrefix(step), "--not", "--branches", "--remotes")
	if err != nil || blobs == "" {
		return nil, err
	}
	lines, err := repo.Git().Feed(blobs).Lines(ctx, "cat-file", "--batch")
	var ids []string
	for _, line := range lines {
		id, isPointer := strings.CutPrefix(line, "oid sha256:")
		if isPointer && len(id) == 64 && !strings.ContainsAny(id, "./") {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// restoreLargeFiles gives LFS back any of the kept content that it has pruned.
func restoreLargeFiles(ctx context.Context, repo *git.Repo, step *state.Step) error {
	kept := keptLFSDir(repo, step)
	ids, err := fsutil.List(kept)
	failures := []error{err}
	for _, id := range ids {
		failures = append(failures, linkOrCopy(filepath.Join(kept, id), lfsObject(repo.LFSObjectDir(ctx), id)))
	}
	return errors.Join(failures...)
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
	return fsutil.Clone(from, to, 0o666)
}
