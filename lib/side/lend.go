package side

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"fl/lib/deps"
	"fl/lib/fsutil"
	"fl/lib/git"
)

// Installed returns the dependency folders in one of the user's checkouts.
func Installed(ctx context.Context, checkout string) (folders []string) {
	untracked, _ := git.In(checkout).Records(ctx, "ls-files", "-z", "--others", "--directory") // a bare repository has none
	for _, name := range untracked {
		path := filepath.Join(checkout, name)
		if info, err := os.Stat(path); err == nil && info.IsDir() && deps.IsInstalled(path) {
			folders = append(folders, filepath.Clean(name))
		}
	}
	return folders
}

// Lend gives the side checkout copies of some dependency folders of the user's, and returns those that it had a place for.
// With a link, an install in the side checkout would change the user's, and workspace packages would be the user's too.
// ExpectCopies comes first.
func (c *Checkout) Lend(ctx context.Context, checkout string, folders []string) (lent []string, err error) {
	if len(folders) == 0 {
		return nil, nil
	}
	tracked, err := c.Git().Hookless().Literal().Records(ctx, append([]string{"ls-files", "-z", "--"}, folders...)...)
	if err != nil {
		return nil, err
	}
	for _, folder := range folders {
		isTracked := slices.ContainsFunc(tracked, func(file string) bool { return fsutil.Within(file, folder) })
		if isTracked || !isFolder(filepath.Join(c.Path, filepath.Dir(folder))) {
			continue
		}
		if err := (deps.Copier{From: checkout, To: c.Path}).Folder(folder); err != nil {
			return nil, fmt.Errorf("copy %s for the merge: %w", folder, err)
		}
		lent = append(lent, folder)
	}
	return lent, nil
}
