package task

import (
	"bufio"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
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

	"fl/lib/git"
	"fl/lib/review"
	"fl/lib/small"
	"fl/lib/state"
)

// shedFile is a file that the trash no longer holds, because git has the very same bytes.
type shedFile struct {
	Path     []byte // since a name need not be UTF-8
	Blob     string
	Mode     fs.FileMode
	Modified time.Time
}

func (file shedFile) in(root string) string { return filepath.Join(root, string(file.Path)) }

func shedList(repo *git.Repo, step *state.Step) string {
	return filepath.Join(trashDir(repo, step), "shed")
}

// shed frees the space that a removed task does not need: files identical to its snapshot, and ignored caches.
// It reports whether the trash holds work that the removal did not see: files written late, or a repository in a cache.
func shed(ctx context.Context, repo *git.Repo, step *state.Step) (late bool, err error) {
	root := step.Removal.Trash
	scratch := filepath.Join(trashDir(repo, step), "index")
	defer os.Remove(scratch)
	g := (&git.Worktree{Path: root, GitDir: repo.Common}).Git().Index(scratch).Hookless().Config("core.splitIndex=false", "core.sparseCheckout=false")
	if err := g.Run(ctx, "read-tree", step.Removal.Snapshot); err != nil {
		return false, err
	}
	entries, entriesErr := g.Records(ctx, "ls-files", "-z", "--stage")
	untracked, untrackedErr := g.Records(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	ignored, ignoredErr := g.Records(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--ignored", "--directory")
	if err := errors.Join(entriesErr, untrackedErr, ignoredErr); err != nil || len(untracked) > 0 {
		return err == nil, err
	}
	var files []shedFile
	for _, entry := range entries {
		fields, path, _ := strings.Cut(entry, "\t")
		info, err := os.Lstat(filepath.Join(root, path))
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if blob := strings.Fields(fields)[1]; isBlob(filepath.Join(root, path), info.Size(), blob) {
			files = append(files, shedFile{[]byte(path), blob, info.Mode().Perm(), info.ModTime()})
		} else if info.ModTime().After(step.Time) { // otherwise a filter, such as for line ends, made the difference
			return true, nil
		}
	}
	list, _ := json.Marshal(files) // it has only plain fields
	if err := state.WriteDurably(shedList(repo, step), list); err != nil {
		return false, err
	}
	for _, file := range files {
		if info, err := os.Lstat(file.in(root)); err == nil && info.ModTime().Equal(file.Modified) {
			_ = os.Remove(file.in(root)) // one that stays only takes up space
		}
	}
	_, caches, err := review.SearchIgnored(root, ignored)
	for _, cache := range slices.Compact(caches) {
		if holdsRepository(filepath.Join(root, cache)) {
			late = true
		} else {
			err = errors.Join(err, removeAll(filepath.Join(root, cache)))
		}
	}
	return late, err
}

func holdsRepository(dir string) (found bool) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if found = filepath.Base(path) == ".git"; found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// isBlob reports whether a file's bytes, unfiltered, are those of a git blob.
func isBlob(path string, size int64, blob string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	hash := sha256.New()
	if len(blob) == 2*sha1.Size {
		hash = sha1.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", size)
	_, err = io.Copy(hash, f)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == blob
}

// unshed writes back, byte for byte, the files that shed deleted.
func unshed(ctx context.Context, repo *git.Repo, step *state.Step) error {
	list, err := os.ReadFile(shedList(repo, step))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var files []shedFile
	if err = errors.Join(err, json.Unmarshal(list, &files)); err != nil {
		return err
	}
	root := step.Removal.Trash
	files = slices.DeleteFunc(files, func(file shedFile) bool { return small.Exists(file.in(root)) })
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
func (file shedFile) write(root string, blobs *bufio.Reader) error {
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

// removeAll is os.RemoveAll for trees with read-only folders too, such as Go's module cache.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
