package side

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/fsutil"
	"fl/lib/lookup"
)

// ExpectCopies must be called before the user's files or folders at some paths are copied in. It deletes the copies that
// the last use was given at other paths. Those in dependency folders outlast clean, and could make a check pass.
func (c *Checkout) ExpectCopies(ctx context.Context, paths []string) error {
	earlier, err := fsutil.Read(c.copiesFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read the list of earlier copies: %w", err)
	}
	list := strings.Join(paths, "\x00")
	if list == string(earlier) {
		return nil
	}
	expected := lookup.Set(paths)
	stale := slices.DeleteFunc(strings.Split(string(earlier), "\x00"), func(path string) bool {
		return expected[path] || !c.holds(path)
	})
	if err := c.deleteUntracked(ctx, stale); err != nil {
		return fmt.Errorf("delete the copies of files that have gone: %w", err)
	}
	if err := fsutil.Replace(c.copiesFile, []byte(list)); err != nil {
		return fmt.Errorf("save the list of copies: %w", err)
	}
	return nil
}

// holds reports whether a path exists in the checkout itself, and not behind a link.
func (c *Checkout) holds(path string) bool {
	if !filepath.IsLocal(path) {
		return false
	}
	file := filepath.Join(c.Path, path)
	return fsutil.Exists(file) && fsutil.RealName(filepath.Dir(file)) == filepath.Dir(file)
}

// deleteUntracked deletes those of some paths that hold no tracked file, and the folders that this leaves empty.
func (c *Checkout) deleteUntracked(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	files, err := c.Git().Hookless().Records(ctx, "ls-files", "-z")
	if err != nil {
		return err
	}
	tracked := fsutil.NewPathSet(files)
	for _, path := range paths {
		path = filepath.Clean(path)
		if tracked.Covers(path) || tracked.IsBelow(path) {
			continue
		}
		if err := fsutil.RemoveTree(filepath.Join(c.Path, path)); err != nil {
			return err
		}
		for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
			if os.Remove(filepath.Join(c.Path, dir)) != nil { // it is not empty
				break
			}
		}
	}
	return nil
}
