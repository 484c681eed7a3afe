package deps

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fl/lib/fsutil"
)

// Copier copies untracked files from one checkout to the same places in another, so that nothing in the copy leads back:
// links, and the paths that installers write into scripts, come to point into the new checkout.
type Copier struct{ From, To string }

// File copies one file or link, unless an earlier copy is still the same.
func (c Copier) File(path string) error {
	info, err := os.Lstat(filepath.Join(c.From, path))
	if err != nil || info.IsDir() { // git lists another repository as a folder
		return err
	}
	if err := c.makeFolders(filepath.Dir(path)); err != nil {
		return err
	}
	return c.copy(path, info)
}

// Folder makes a folder the same as its source, and copies only what differs. If the source is a link, it is followed.
func (c Copier) Folder(path string) error {
	if err := c.makeFolders(path); err != nil {
		return err
	}
	return c.mirror(path)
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

// makeFolders makes each part of a path a real folder: a link there would lead the copy out of the checkout.
func (c Copier) makeFolders(path string) error {
	if path == "." {
		return nil
	}
	if err := c.makeFolders(filepath.Dir(path)); err != nil {
		return err
	}
	err := os.Mkdir(filepath.Join(c.To, path), 0o777)
	if info, _ := os.Lstat(filepath.Join(c.To, path)); info != nil && info.IsDir() {
		return nil
	}
	return err
}

func (c Copier) mirror(dir string) error {
	entries, err := os.ReadDir(filepath.Join(c.From, dir))
	if err != nil {
		return err
	}
	isFolder := make(map[string]bool, len(entries))
	for _, entry := range entries {
		isFolder[entry.Name()] = entry.IsDir()
	}
	earlier, err := os.ReadDir(filepath.Join(c.To, dir))
	if err != nil {
		return err
	}
	for _, entry := range earlier {
		if folder, wanted := isFolder[entry.Name()]; !wanted || folder != entry.IsDir() {
			if err := fsutil.RemoveTree(filepath.Join(c.To, dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	for _, entry := range entries {
		// A file may go while the folder is read.
		if err := c.mirrorEntry(filepath.Join(dir, entry.Name()), entry); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (c Copier) mirrorEntry(path string, entry fs.DirEntry) error {
	if entry.IsDir() {
		if err := os.Mkdir(filepath.Join(c.To, path), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		return c.mirror(path)
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	return c.copy(path, info)
}

func (c Copier) copy(path string, info fs.FileInfo) error {
	from, to := filepath.Join(c.From, path), filepath.Join(c.To, path)
	if old, err := os.Lstat(to); err == nil {
		if old.Mode() == info.Mode() && old.Size() == info.Size() && old.ModTime().Equal(info.ModTime()) {
			return nil
		}
		if err := fsutil.RemoveTree(to); err != nil {
			return err
		}
	}
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		return c.copyLink(path)
	case !info.Mode().IsRegular(): // a socket or a pipe
		return nil
	}
	if err := c.copyContent(from, to, info); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

func (c Copier) copyLink(path string) error {
	target, err := os.Readlink(filepath.Join(c.From, path))
	if err != nil {
		return err
	}
	if !filepath.IsAbs(target) && !filepath.IsLocal(filepath.Join(filepath.Dir(path), target)) {
		target = filepath.Join(c.From, filepath.Dir(path), target)
	}
	return os.Symlink(fsutil.Repoint(target, c.From, c.To), filepath.Join(c.To, path))
}

func (c Copier) copyContent(from, to string, info fs.FileInfo) error {
	const largestScript = 1 << 20
	if mayNameCheckout(from) && info.Size() < largestScript {
		content, err := os.ReadFile(from)
		if err != nil {
			return err
		}
		if !bytes.Contains(content, []byte{0}) {
			return os.WriteFile(to, []byte(fsutil.Repoint(string(content), c.From, c.To)), info.Mode().Perm())
		}
	}
	return fsutil.Clone(from, to, info.Mode().Perm())
}

// mayNameCheckout reports whether a file is of a kind into which installers write absolute paths:
// launchers, and what makes an editable Python package importable.
func mayNameCheckout(file string) bool {
	dir, name := filepath.Base(filepath.Dir(file)), filepath.Base(file)
	return dir == "bin" || dir == ".bin" || name == "pyvenv.cfg" ||
		strings.HasSuffix(name, ".pth") || strings.HasSuffix(name, ".egg-link") || strings.HasPrefix(name, "__editable__")
}
