// Package include gives a new checkout copies of the user's ignored files that it needs.
package include

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fl/lib/deps"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/layout"
	"fl/lib/snapshot"
	"fl/lib/spare"
)

// Digest stands for the listed files as they are now. It is "" if there are none.
func Digest(ctx context.Context, source string) (string, error) {
	s, err := listed(ctx, source)
	if err != nil {
		return "", err
	}
	var files []deps.File
	for path, file := range deps.Files(s.trees()) {
		file.Name = path
		files = append(files, file)
	}
	if len(files) == 0 {
		return "", nil
	}
	slices.SortFunc(files, func(a, b deps.File) int { return strings.Compare(a.Name, b.Name) })
	hash := sha256.New()
	var line []byte
	for _, file := range files {
		line = appendDigestLine(line[:0], source, file)
		hash.Write(line)
	}
	return fmt.Sprintf("%.12x", hash.Sum(nil)), nil
}

// appendDigestLine describes a file. A link stands for the file that it leads to, or for itself if it leads to no file.
// The records of checks hold digests of these lines.
func appendDigestLine(line []byte, source string, file deps.File) []byte {
	mode := fs.FileMode(file.Mode).Perm()
	numbers := [...]int64{file.Size, file.Modified, file.Changed}
	if file.IsLink() {
		if info, err := os.Stat(filepath.Join(source, file.Name)); err == nil && !info.IsDir() {
			mode = info.Mode()
			numbers = [...]int64{info.Size(), info.ModTime().UnixNano(), fsutil.ChangeTime(info).UnixNano()}
		}
	}
	line = append(line, file.Name...)
	line = append(line, ' ')
	line = append(line, mode.String()...)
	for _, number := range numbers {
		line = append(line, ' ')
		line = strconv.AppendInt(line, number, 10)
	}
	return append(line, '\n')
}

// Mirror copies the selection into a checkout that may have been used before, and keeps it out of that checkout's snapshots.
// From a folder that is selected whole it deletes whatever the source lacks.
func (s Selection) Mirror(ctx context.Context, source string, w *git.Worktree) error {
	if err := keepOut(w, s.trees()); err != nil {
		return err
	}
	copier := deps.Copier{From: source, To: w.Path}
	whole, partial := s.split()
	if err := copier.Mirror(ctx, whole); err != nil {
		return err
	}
	return copier.Add(ctx, partial)
}

// CopyUsingSpare copies the listed files into a new worktree, and takes what it can from the repository's spare.
// Only those that the worktree ignores are copied, and they are kept out of its snapshots for good.
// It reports whether there are so many files that the next worktree should find a spare too.
func CopyUsingSpare(ctx context.Context, repo *git.Repo, source string, w *git.Worktree) (sparePays bool, err error) {
	s, err := Select(ctx, source, w)
	if err != nil {
		return false, err
	}
	if err := keepOut(w, s.trees()); err != nil {
		return false, err
	}
	copier := deps.Copier{From: source, To: w.Path}
	rest := spare.TakeIncluded(ctx, repo, copier, s.folders)
	return spare.PaysFor(s.folders), copier.Add(ctx, slices.Concat(rest, s.singles))
}

// MakeSpare copies the listed folders into the repository's spare, for the next worktree like model.
// Single files, which is what secrets mostly are, take no time to copy and so are not kept there.
func MakeSpare(ctx context.Context, repo *git.Repo, places layout.Folders, source string, model *git.Worktree) error {
	return spare.MakeIncluded(ctx, repo, places, source, model, func() ([]*deps.Tree, error) {
		s, err := Select(ctx, source, model)
		return s.folders, err
	})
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

// keepOut comes before the copy, so that the files of one that is cut short are not taken for work.
func keepOut(w *git.Worktree, trees []*deps.Tree) error {
	files := pathsIn(trees)
	if len(files) == 0 {
		return nil
	}
	return snapshot.KeepOut(w, append(snapshot.KeptOut(w), files...))
}
