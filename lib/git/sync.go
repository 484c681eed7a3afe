package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"fl/lib/fsutil"
)

// SyncPinned returns once the refs under a prefix, and the objects that they have and no branch has, would survive a power cut.
// By default git waits for the disk only when it packs. It is an error if an earlier power cut has left one of them empty.
func (r *Repo) SyncPinned(ctx context.Context, prefix string) error {
	objects, err := r.Git().Lines(ctx,
		"rev-list", "--objects", "--no-object-names", "--missing=print", "--glob="+prefix+"*", "--not", "--branches")
	if err != nil {
		return fmt.Errorf("list the objects of %s: %w", prefix, err)
	}
	refs, _ := fsutil.List(filepath.Join(r.Common, prefix)) // a reftable has no such folder
	var files []string
	for _, name := range refs {
		files = append(files, filepath.Join(r.Common, prefix, name))
	}
	for _, object := range objects {
		files = append(files, r.looseFile(strings.TrimPrefix(object, "?"))) // the mark is for one that git cannot read
	}

	const atOnce = 16 // the filesystem flushes them together
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, file := range files {
		group.Go(func() error { return syncLoose(file) })
	}
	return group.Wait()
}

// syncLoose waits until the file of an object or a ref is on the disk, unless git has packed it.
func syncLoose(file string) error {
	f, err := os.Open(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if info.Size() == 0 {
		return fmt.Errorf("%s is empty, as a power cut may leave a file", file)
	}
	return f.Sync()
}
