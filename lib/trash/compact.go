package trash

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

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

func (file storedFile) in(root string) string { return filepath.Join(root, string(file.Path)) }

func storedList(repo *git.Repo, step *state.Step) string {
	return filepath.Join(Dir(repo, step), "shed")
}

// compact frees the space that a removed task does not need: caches, and files that are byte for byte in its snapshot.
// It reports whether the trash holds work that the removal did not see: files written late, or a repository in a cache.
func compact(ctx context.Context, store state.Store, repo *git.Repo, step *state.Step) (late bool, err error) {
	late, err = dropCaches(store, step) // first, since that needs no room on the disk
	if err != nil {
		return late, err
	}
	if step.Removal.Unmerged {
		if err := keepLargeFiles(ctx, repo, step); err != nil {
			return late, err
		}
	}
	files, changed, err := findStored(ctx, repo, step)
	if err != nil {
		return late, err
	}
	list, _ := json.Marshal(files) // it has only plain fields
	if err := state.WriteDurably(storedList(repo, step), list); err != nil {
		return late, err
	}
	for _, file := range files {
		path := file.in(step.Removal.Trash)
		if info, err := os.Lstat(path); err == nil && info.ModTime().Equal(file.Modified) {
			_ = os.Remove(path) // one that stays only takes up space
		}
	}
	return late || changed, nil
}

// findStored returns the files in the trash that git has the very bytes of, or none if the trash has changed since its snapshot.
func findStored(ctx context.Context, repo *git.Repo, step *state.Step) (files []storedFile, changed bool, err error) {
	root, scratch := step.Removal.Trash, filepath.Join(Dir(repo, step), "index")
	defer os.Remove(scratch)
	g := (&git.Worktree{Path: root, GitDir: repo.Common}).Git().Index(scratch).Hookless().Config("core.splitIndex=false", "core.sparseCheckout=false")
	if err := g.Run(ctx, "read-tree", step.Removal.Snapshot); err != nil {
		return nil, false, err
	}
	untracked, err := g.Records(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, false, err
	}
	keptOut := snapshot.KeptOut(&git.Worktree{GitDir: filepath.Join(Dir(repo, step), "git")})
	known := fsutil.NewPathSet(append(keptOut, step.Removal.Held...))
	if slices.ContainsFunc(untracked, func(file string) bool { return !known.Covers(file) }) {
		return nil, true, nil
	}
	entries, err := g.Entries(ctx, step.Removal.Snapshot)
	if err != nil {
		return nil, false, err
	}
	for _, entry := range entries {
		path := filepath.Join(root, entry.Path)
		info, err := os.Lstat(path)
		switch {
		case err != nil || !info.Mode().IsRegular():
		case git.IsBlob(path, info.Size(), entry.Object):
			files = append(files, storedFile{[]byte(entry.Path), entry.Object, info.Mode().Perm(), info.ModTime()})
		case isLate(step, info): // otherwise a filter, such as for line ends, made the difference
			return nil, true, nil
		}
	}
	return files, false, nil
}

// expand writes back, byte for byte, the files that shed deleted.
func expand(ctx context.Context, repo *git.Repo, step *state.Step) error {
	list, err := os.ReadFile(storedList(repo, step))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var files []storedFile
	if err = errors.Join(err, json.Unmarshal(list, &files)); err != nil {
		return err
	}
	root := step.Removal.Trash
	files = slices.DeleteFunc(files, func(file storedFile) bool { return fsutil.Exists(file.in(root)) })
	var names strings.Builder
	for _, file := range files {
		names.WriteString(file.Blob + "\n")
	}
	out, in := io.Pipe()
	defer out.Close()
	go func() {
		in.CloseWithError(repo.Git().Feed(names.String()).Stream(ctx, in, "cat-file", "--batch=%(objectsize)", "--buffer"))
	}()
	blobs := bufio.NewReader(out)
	for _, file := range files {
		if err := file.write(root, blobs); err != nil {
			return fmt.Errorf("write %s back: %w", file.Path, err)
		}
	}
	return nil
}

// write takes the next blob from git cat-file. The file gets its name only once it is whole.
func (file storedFile) write(root string, blobs *bufio.Reader) error {
	var size int64
	if _, err := fmt.Fscanf(blobs, "%d\n", &size); err != nil {
		return err
	}
	partial, path := root+".part", file.in(root)
	f, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(f, blobs, size)
	_, skipErr := blobs.Discard(len("\n"))
	if err := errors.Join(err, skipErr, f.Chmod(file.Mode), f.Close(), os.Chtimes(partial, file.Modified, file.Modified)); err != nil {
		return err
	}
	return os.Rename(partial, path)
}
