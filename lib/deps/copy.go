package deps

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"fl/lib/fsutil"
)

// Copier copies untracked files from one checkout to the same places in another, so that nothing in the copy leads back:
// links, and the paths that installers write into scripts, come to point into the new checkout.
type Copier struct{ From, To string }

// File copies one file or link, unless an earlier copy is still the same.
func (c Copier) File(path string) error {
	trees, err := ScanFiles(c.From, []string{path})
	if err != nil {
		return err
	}
	return c.Add(context.Background(), trees)
}

// Add copies the files of some trees, but for those whose earlier copy is still the same. It leaves other files alone.
func (c Copier) Add(ctx context.Context, trees []*Tree) error {
	job := &copying{Copier: c, into: c.To}
	return job.run(ctx, trees)
}

// Mirror is Add for trees that are not partial, and deletes from their folders whatever the trees lack.
func (c Copier) Mirror(ctx context.Context, trees []*Tree) error {
	job := &copying{Copier: c, into: c.To, prune: true}
	return job.run(ctx, trees)
}

// Folder makes a folder the same as its source, and copies only what differs. If the source is a link, it is followed.
func (c Copier) Folder(path string) error {
	ctx := context.Background()
	trees, err := scanner{checkout: c.From}.run(ctx, []string{filepath.Clean(path)})
	if err != nil {
		return err
	}
	if len(trees) == 0 {
		return fmt.Errorf("read %s: %w", filepath.Join(c.From, path), fs.ErrNotExist)
	}
	return c.Mirror(ctx, trees)
}

// Remove deletes a path in the new checkout, and never one that a link there leads to.
func (c Copier) Remove(path string) error {
	root, err := os.OpenRoot(c.To)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.RemoveAll(path)
}

// copying is a copy under way. Its To is "" while the checkout that it is for is not known.
type copying struct {
	Copier
	into  string // where the files are written
	prune bool   // what the trees lack is deleted

	trusted Receipts // if not nil, these alone say which earlier copies stay
	issuer  *issuer  // nil unless receipts are wanted

	found     sync.Map // by tree: the Stamp of the folder that an earlier copy left, or a zero one if the folder is new
	noReflink atomic.Bool
}

func (c *copying) run(ctx context.Context, trees []*Tree) error {
	for _, t := range trees {
		if err := c.makeTop(t); err != nil {
			return fmt.Errorf("copy %s: %w", t.Path, err)
		}
	}
	return visitAll(ctx, trees, c.fill)
}

func (c *copying) makeTop(t *Tree) error {
	if c.trusted == nil {
		return c.makeFolders(t.Path)
	}
	if err := c.makeFolders(filepath.Dir(t.Path)); err != nil {
		return err
	}
	return c.makeFolder(t, unix.AT_FDCWD, filepath.Join(c.into, t.Path))
}

// makeFolders makes each part of a path a real folder: a link there would lead the copy out of the checkout.
func (c *copying) makeFolders(path string) error {
	if path == "." {
		return nil
	}
	if err := c.makeFolders(filepath.Dir(path)); err != nil {
		return err
	}
	dir := filepath.Join(c.into, path)
	if info, err := os.Lstat(dir); err == nil && info.IsDir() {
		return nil
	}
	mode := fs.ModePerm
	if info, err := os.Stat(filepath.Join(c.From, path)); err == nil {
		mode = info.Mode().Perm()
	}
	return os.Mkdir(dir, mode|ownerAccess)
}

// ownerAccess is added to the mode of a folder's copy, which is otherwise open to no more people than its source.
const ownerAccess = 0o700

// makeFolder makes the folder of a tree, as a name in an open folder, unless an earlier one will do.
func (c *copying) makeFolder(t *Tree, parent int, name string) error {
	if old, err := stampAt(parent, name); err == nil {
		if c.keepsFolder(t, old) {
			c.found.Store(t, old)
			return nil
		}
		dir := filepath.Join(c.into, t.Path)
		if t.partial && c.trusted == nil { // what is there may be tracked
			return fmt.Errorf("%s is not a folder", dir)
		}
		if err := fsutil.RemoveTree(dir); err != nil {
			return err
		}
	}
	c.found.Store(t, Stamp{})
	return retry(func() error { return unix.Mkdirat(parent, name, t.mode&0o777|ownerAccess) })
}

func (c *copying) keepsFolder(t *Tree, old Stamp) bool {
	if c.trusted == nil {
		return old.isFolder()
	}
	return c.trusted[folderReceipt(t, old)]
}

// folderPair is a tree with its source and its copy open.
type folderPair struct {
	*Tree
	from, to int
	isNew    bool
	buffer   []byte
}

// fill copies the files of one folder, and makes the folders in it.
func (c *copying) fill(t *Tree, buffer []byte) error {
	to, err := openAt(unix.AT_FDCWD, filepath.Join(c.into, t.Path), unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return fmt.Errorf("open the copy of %s: %w", t.Path, err)
	}
	defer unix.Close(to)
	pair := &folderPair{Tree: t, from: notOpen, to: to, buffer: buffer}
	defer pair.closeSource()
	mayHaveOthers := true
	if old, known := c.found.Load(t); known {
		pair.isNew = old == Stamp{}
		mayHaveOthers = !pair.isNew && !c.trusted[namesReceipt(t, old.(Stamp))]
	}

	if c.prune && mayHaveOthers {
		if err := c.deleteOthers(pair); err != nil {
			return fmt.Errorf("clear the copy of %s: %w", t.Path, err)
		}
	}
	for _, folder := range t.folders {
		if err := c.makeFolder(folder, to, filepath.Base(folder.Path)); err != nil {
			return fmt.Errorf("copy %s: %w", folder.Path, err)
		}
	}
	for _, file := range t.files {
		if err := c.update(pair, file); err != nil {
			return fmt.Errorf("copy %s: %w", t.pathOf(file.Name), err)
		}
	}
	return c.issuer.forFolder(pair)
}

const notOpen = -1

// openSource opens a file to be copied. Its folder is opened on first use, since most of a spare needs no copying.
func (c *copying) openSource(pair *folderPair, name string) (descriptor, error) {
	if pair.from == notOpen {
		from, err := openAt(unix.AT_FDCWD, filepath.Join(c.From, pair.Path), fsutil.SearchOnly|unix.O_DIRECTORY, 0)
		if err != nil {
			return notOpen, err
		}
		pair.from = from
	}
	source, err := openAt(pair.from, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0) // it may be a link or a pipe by now
	return descriptor(source), err
}

func (p *folderPair) closeSource() {
	if p.from != notOpen {
		_ = unix.Close(p.from) // nothing was written to it
	}
}

func (c *copying) deleteOthers(pair *folderPair) error {
	names, err := fsutil.ReadNames(pair.to, pair.buffer)
	if err != nil {
		return err
	}
	wanted := make(map[string]bool, len(pair.files)+len(pair.folders))
	for _, file := range pair.files {
		wanted[file.Name] = true
	}
	for _, folder := range pair.folders {
		wanted[filepath.Base(folder.Path)] = true
	}
	for _, name := range names {
		if wanted[name] {
			continue
		}
		if err := c.delete(pair, name); err != nil {
			return err
		}
	}
	return nil
}

func (c *copying) delete(pair *folderPair, name string) error {
	if unix.Unlinkat(pair.to, name, 0) == nil {
		return nil
	}
	return fsutil.RemoveTree(filepath.Join(c.into, pair.Path, name))
}

// update copies a file, unless an earlier copy is still the same.
func (c *copying) update(pair *folderPair, file File) error {
	if !pair.isNew {
		old, err := stampAt(pair.to, file.Name)
		if err == nil && c.keepsFile(pair.Tree, file, old) {
			return nil
		}
		if err == nil {
			err = c.delete(pair, file.Name)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if file.IsLink() {
		return c.copyLink(pair, file)
	}
	return c.copyFile(pair, file)
}

func (c *copying) keepsFile(t *Tree, file File, old Stamp) bool {
	if c.trusted != nil {
		return c.trusted[fileReceipt(t, file, old)]
	}
	looksAlike := old.Mode == file.Mode && old.Size == file.Size && old.Modified == file.Modified
	return looksAlike && fsutil.IsTickBefore(file.Changed, time.Unix(0, old.Changed))
}
