package snapshot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/lookup"
)

// admit makes the held files that are wanted a part of the work after all, and returns them.
func (f *Files) admit(wanted func(path string) bool) (admitted []string) {
	var stillHeld []heldFile
	for _, file := range f.held {
		isRepository := strings.HasSuffix(file.path, "/") // which no snapshot can hold
		if isRepository || !wanted(file.path) {
			stillHeld = append(stillHeld, file)
			continue
		}
		if file.tracked {
			f.changed = append(f.changed, file.path)
			f.edited = append(f.edited, file.path)
		} else {
			f.Untracked = append(f.Untracked, file.path)
		}
		admitted = append(admitted, file.path)
		f.Dirty = true
	}
	f.held = stillHeld
	f.behindHeldLink = slices.DeleteFunc(slices.Clone(f.behindHeldLink), fsutil.NewPathSet(admitted).Covers)
	return admitted
}

// admitLanded admits the held files that an earlier merge of the task was told to include.
// Without them, the next merge would delete them.
func (s *scanner) admitLanded(ctx context.Context, lastLanded string) error {
	landed, err := s.heldFilesIn(ctx, lastLanded)
	if err != nil {
		return err
	}
	s.admit(func(file string) bool { return landed[file] })
	return nil
}

// heldFilesIn returns a set that has each held file which a commit adds to HEAD or changes. The commit may be "".
func (s *scanner) heldFilesIn(ctx context.Context, commit string) (map[string]bool, error) {
	if len(s.held) == 0 || commit == "" {
		return nil, nil
	}
	differences, err := s.git.Differences(ctx, s.head, commit)
	if err != nil {
		return nil, fmt.Errorf("look for held files in %.12s: %w", commit, err)
	}
	files := map[string]bool{}
	for _, d := range differences {
		files[d.New.Path] = d.New.Mode != git.ModeAbsent
	}
	return files, nil
}

// admitMoved admits the held files that are deleted files under a new name. History has them already, and would lose them.
func (s *scanner) admitMoved(ctx context.Context) error {
	if len(s.held) == 0 || len(s.deleted) == 0 {
		return nil
	}
	deleted, err := s.deletedBlobs(ctx)
	if err != nil {
		return err
	}
	moved := map[string]bool{}
	for _, file := range s.held {
		if file.folder != "" || file.tracked {
			continue
		}
		if slices.Contains(s.changed, file.path) { // git rm --cached has left it where it was
			continue
		}
		moved[file.path] = deleted.hasFile(filepath.Join(s.worktree.Path, file.path))
	}
	s.admit(func(file string) bool { return moved[file] })
	return nil
}

// blobsBySize is a set of blobs. A file is read to compare it with them only if its size fits.
type blobsBySize map[int64][]string

// deletedBlobs returns what HEAD has for the files that are deleted on disk.
func (s *scanner) deletedBlobs(ctx context.Context) (blobsBySize, error) {
	args := append([]string{"ls-tree", "-r", "-z", "--long", s.head, "--"}, namedOrEverything(s.deleted)...)
	records, err := s.git.Records(ctx, args...)
	if err != nil {
		return nil, fmt.Errorf("list the deleted files: %w", err)
	}
	isDeleted := lookup.Set(s.deleted)
	blobs := blobsBySize{}
	for _, record := range records {
		description, file, _ := strings.Cut(record, "\t")
		if !isDeleted[file] {
			continue
		}
		fields := strings.Fields(description)          // MODE TYPE OBJECT SIZE
		size, _ := strconv.ParseInt(fields[3], 10, 64) // a submodule has none
		blobs[size] = append(blobs[size], fields[2])
	}
	return blobs, nil
}

// hasFile reports whether git would store a file or a link as one of the blobs.
func (b blobsBySize) hasFile(file string) bool {
	if target, err := os.Readlink(file); err == nil {
		return b.hasContent(target)
	}
	info, err := os.Stat(file)
	if err != nil {
		return false
	}
	for _, blob := range b[info.Size()] {
		if git.IsBlob(file, info.Size(), blob) {
			return true
		}
	}
	return b.hasLFSPointer(file, info.Size())
}

func (b blobsBySize) hasContent(content string) bool {
	size := int64(len(content))
	return slices.ContainsFunc(b[size], func(blob string) bool { return git.HashesTo(strings.NewReader(content), size, blob) })
}

// hasLFSPointer reports whether one of the blobs is what Git LFS would store in the place of a file.
func (b blobsBySize) hasLFSPointer(file string, size int64) bool {
	pointerSize := int64(len(lfsPointer(make([]byte, sha256.Size), size)))
	if len(b[pointerSize]) == 0 {
		return false
	}
	content, err := os.Open(file)
	if err != nil {
		return false
	}
	defer content.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, content); err != nil {
		return false
	}
	return b.hasContent(lfsPointer(hash.Sum(nil), size))
}

func lfsPointer(hash []byte, size int64) string {
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n", hash, size)
}
