package trash

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"fl/lib/diag"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/snapshot"
	"fl/lib/state"
)

// storedFile is a file that the trash no longer holds, because git has the very same bytes.
type storedFile struct {
	Path     []byte // since a name need not be UTF-8
	Blob     string
	Mode     fs.FileMode
	Modified time.Time
}

func (file storedFile) pathIn(root string) string { return filepath.Join(root, string(file.Path)) }

// needsCompacting reports whether a step has files in the trash that compact has yet to look at.
func needsCompacting(repo *git.Repo, step *state.Step) bool {
	removal := step.Removal
	if removal == nil || removal.Snapshot == "" || removal.Expired {
		return false
	}
	return fsutil.Exists(removal.Trash) && !fsutil.Exists(storedListFile(repo, step))
}

// compactOnce compacts a removal's trash if that has not been done, and keeps it for good if it turns out to hold work.
func compactOnce(ctx context.Context, f *fleet.Fleet, repo *git.Repo, step *state.Step) error {
	if !needsCompacting(repo, step) {
		return nil
	}
	unseenWork, err := compact(ctx, f.Store, repo, step)
	if err != nil {
		err = fmt.Errorf("compact the trash of %s: %w", step.Task.Name, err)
	}
	if !unseenWork {
		return err
	}
	diag.Tracef("gc: the trash of %s holds work that its removal did not see", step.Task.Name)
	return errors.Join(err, markIrreplaceable(ctx, f, step))
}

// markIrreplaceable keeps a removal's trash from ever expiring.
func markIrreplaceable(ctx context.Context, f *fleet.Fleet, step *state.Step) error {
	step.Removal.Irreplaceable = true
	_, err := changeStep(ctx, f, step.ID, func(saved *state.Step) { saved.Removal.Irreplaceable = true })
	return err
}

// compact frees the space that a removed task does not need: caches, and files that are byte for byte in its snapshot.
// Even with an error, it reports whether the trash holds work that the removal did not see: files written late,
// or a repository in a cache.
func compact(ctx context.Context, store state.Store, repo *git.Repo, step *state.Step) (unseenWork bool, err error) {
	cacheHoldsWork, err := dropCaches(store, step) // first, since that needs no room on the disk
	if err != nil {
		return cacheHoldsWork, err
	}
	if step.Removal.Unmerged {
		if err := keepLargeFiles(ctx, repo, step); err != nil {
			return cacheHoldsWork, err
		}
	}
	files, changed, err := findStored(ctx, repo, step)
	if err != nil {
		return cacheHoldsWork, err
	}
	if err := repo.SyncPinned(ctx, pinPrefix(step)); err != nil { // git is about to have the only copy of the work
		return cacheHoldsWork, err
	}
	if err := deleteStored(repo, step, files); err != nil {
		return cacheHoldsWork, err
	}
	return cacheHoldsWork || changed, nil
}

// deleteStored saves the list by which expand writes the files back, and then deletes those that are still unchanged.
func deleteStored(repo *git.Repo, step *state.Step, files []storedFile) error {
	list, err := json.Marshal(files)
	if err != nil {
		return err
	}
	if err := state.WriteDurably(storedListFile(repo, step), list); err != nil {
		return err
	}
	for _, file := range files {
		path := file.pathIn(step.Removal.Trash)
		info, err := os.Lstat(path)
		if err == nil && info.ModTime().Equal(file.Modified) {
			_ = os.Remove(path) // one that stays only takes up space
		}
	}
	return nil
}

// findStored returns the files in the trash that git has the very bytes of, or none if the trash has changed since its snapshot.
func findStored(ctx context.Context, repo *git.Repo, step *state.Step) (files []storedFile, changed bool, err error) {
	scratch := filepath.Join(trashDir(repo, step), "index")
	defer os.Remove(scratch)
	trashed := &git.Worktree{Path: step.Removal.Trash, GitDir: repo.Common}
	g := trashed.Git().Index(scratch).Hookless().Config("core.splitIndex=false", "core.sparseCheckout=false")
	changed, err = hasNewFiles(ctx, g, repo, step)
	if err != nil || changed {
		return nil, changed, err
	}
	entries, err := g.Entries(ctx, step.Removal.Snapshot)
	if err != nil {
		return nil, false, err
	}
	files, changed = matchBlobs(step, entries)
	return files, changed, nil
}

// hasNewFiles reports whether the trash has a file that is not in its snapshot, and was not ignored or held back.
// It overwrites g's index.
func hasNewFiles(ctx context.Context, g git.Git, repo *git.Repo, step *state.Step) (bool, error) {
	if err := g.Run(ctx, "read-tree", step.Removal.Snapshot); err != nil {
		return false, err
	}
	untracked, err := g.Records(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return false, err
	}
	keptOut := snapshot.KeptOut(&git.Worktree{GitDir: trashedGitDir(repo, step)})
	known := fsutil.NewPathSet(append(keptOut, step.Removal.Held...))
	return slices.ContainsFunc(untracked, func(file string) bool { return !known.Covers(file) }), nil
}

// matchBlobs returns the files in the trash whose bytes are their entry's blob, or none if one has been edited since.
func matchBlobs(step *state.Step, entries []git.Entry) (files []storedFile, edited bool) {
	for _, entry := range entries {
		path := filepath.Join(step.Removal.Trash, entry.Path)
		info, err := os.Lstat(path)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if git.IsBlob(path, info.Size(), entry.Object) {
			file := storedFile{Path: []byte(entry.Path), Blob: entry.Object, Mode: info.Mode().Perm(), Modified: info.ModTime()}
			files = append(files, file)
			continue
		}
		if isLate(step, info) { // otherwise a filter, such as for line ends, made the difference
			return nil, true
		}
	}
	return files, false
}
