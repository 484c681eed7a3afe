package deps

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"fl/lib/fsutil"
	"fl/lib/git"
)

// Tree is a folder of a checkout as a scan found it, with those of its files and folders that are to be copied.
type Tree struct {
	Path    string // from the top of the checkout
	mode    uint32
	files   []File
	folders []*Tree
	partial bool // a copy may share the folder with tracked files
}

// File is a regular file or a link in a Tree.
type File struct {
	Name string
	Stamp
}

// Stamp is what changes whenever a file does. Its times are in nanoseconds.
type Stamp struct {
	Mode              uint32
	Inode             uint64
	Size              int64
	Modified, Changed int64
}

func stampOf(st *unix.Stat_t) Stamp {
	return Stamp{
		Mode:     uint32(st.Mode), //nolint:unconvert // it is narrower on macOS
		Inode:    st.Ino,
		Size:     st.Size,
		Modified: st.Mtim.Nano(),
		Changed:  st.Ctim.Nano(),
	}
}

// stampAt returns the stamp of a name in an open folder. It follows no link.
func stampAt(folder int, name string) (Stamp, error) {
	var st unix.Stat_t
	err := retry(func() error { return unix.Fstatat(folder, name, &st, unix.AT_SYMLINK_NOFOLLOW) })
	return stampOf(&st), err
}

func stampOfOpen(fd int) (Stamp, error) {
	var st unix.Stat_t
	err := retry(func() error { return unix.Fstat(fd, &st) })
	return stampOf(&st), err
}

// IsLink reports whether the stamp is of a symbolic link.
func (s Stamp) IsLink() bool   { return s.Mode&unix.S_IFMT == unix.S_IFLNK }
func (s Stamp) isFolder() bool { return s.Mode&unix.S_IFMT == unix.S_IFDIR }

// isCopied rules out folders, sockets, pipes and devices.
func (s Stamp) isCopied() bool { return s.Mode&unix.S_IFMT == unix.S_IFREG || s.IsLink() }

// Files yields each file in some trees, with its path from the top of the checkout.
func Files(trees []*Tree) iter.Seq2[string, File] {
	return func(yield func(string, File) bool) {
		for pending := slices.Clone(trees); len(pending) > 0; pending = pending[1:] {
			t := pending[0]
			for _, file := range t.files {
				if !yield(t.pathOf(file.Name), file) {
					return
				}
			}
			pending = append(pending, t.folders...)
		}
	}
}

// IsPartial reports whether the tree has only some of its folder's files.
func (t *Tree) IsPartial() bool { return t.partial }

func (t *Tree) pathOf(name string) string {
	if t.Path == "." {
		return name
	}
	return t.Path + "/" + name
}

// Filter leaves in a tree only the files that keep accepts, and their folders. It reports whether any is left.
func (t *Tree) Filter(keep func(path string) bool) bool {
	t.partial = true
	t.files = slices.DeleteFunc(t.files, func(file File) bool { return !keep(t.pathOf(file.Name)) })
	t.folders = slices.DeleteFunc(t.folders, func(folder *Tree) bool { return !folder.Filter(keep) })
	return len(t.files)+len(t.folders) > 0
}

// ScanFiles returns a tree for each folder that some files of a checkout are in. It leaves out any file that has gone.
func ScanFiles(checkout string, paths []string) ([]*Tree, error) {
	var trees []*Tree
	byFolder := map[string]*Tree{}
	for _, path := range paths {
		stamp, err := stampAt(unix.AT_FDCWD, filepath.Join(checkout, path))
		if err != nil && !isGone(err) {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
		if err != nil || !stamp.isCopied() {
			continue
		}
		dir := filepath.Dir(path)
		if byFolder[dir] == nil {
			byFolder[dir] = &Tree{Path: dir, partial: true}
			trees = append(trees, byFolder[dir])
		}
		byFolder[dir].files = append(byFolder[dir].files, File{Name: filepath.Base(path), Stamp: stamp})
	}
	return trees, nil
}

// ScanFolders returns a tree for each of some folders of a checkout.
// As git does, it passes over other repositories, and folders that cannot be read.
func ScanFolders(ctx context.Context, checkout string, paths []string) ([]*Tree, error) {
	return scanner{checkout: checkout, likeGit: true}.run(ctx, paths)
}

type scanner struct {
	checkout string
	likeGit  bool
}

func (s scanner) run(ctx context.Context, paths []string) ([]*Tree, error) {
	top := &Tree{}
	for _, path := range paths {
		top.folders = append(top.folders, &Tree{Path: path})
	}
	if err := visitAll(ctx, top.folders, s.read); err != nil {
		return nil, err
	}
	top.dropUnread()
	return top.folders, nil
}

// read fills in one folder. If it passes over the folder, that is left with no mode.
func (s scanner) read(t *Tree, buffer []byte) error {
	dir := filepath.Join(s.checkout, t.Path)
	folder, err := openAt(unix.AT_FDCWD, dir, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return s.unlessPassedOver(dir, err)
	}
	defer unix.Close(folder)
	names, err := fsutil.ReadNames(folder, buffer)
	if err != nil {
		return s.unlessPassedOver(dir, err)
	}
	if at := slices.Index(names, git.DotGit); s.likeGit && at >= 0 {
		if isRepository(dir) {
			return nil
		}
		names = slices.Delete(names, at, at+1)
	}
	own, err := stampOfOpen(folder)
	if err != nil {
		return s.unlessPassedOver(dir, err)
	}
	t.mode = own.Mode
	t.files = make([]File, 0, len(names))
	for _, name := range names {
		stamp, err := stampAt(folder, name)
		switch {
		case err != nil:
			if err := s.unlessPassedOver(filepath.Join(dir, name), err); err != nil {
				return err
			}
		case stamp.isFolder():
			t.folders = append(t.folders, &Tree{Path: t.pathOf(name)})
		case stamp.isCopied():
			t.files = append(t.files, File{Name: name, Stamp: stamp})
		}
	}
	return nil
}

// isRepository rules out a folder whose .git is only a stray file, as some packages have.
func isRepository(dir string) bool {
	gitDir := git.Pointer(dir)
	if gitDir == "" {
		gitDir = git.DotGitIn(dir)
	}
	return fsutil.Exists(filepath.Join(gitDir, "HEAD"))
}

func (s scanner) unlessPassedOver(path string, err error) error {
	forbidden := s.likeGit && errors.Is(err, fs.ErrPermission)
	if forbidden || isGone(err) {
		return nil
	}
	return fmt.Errorf("read %s: %w", path, err)
}

func (t *Tree) dropUnread() {
	t.folders = slices.DeleteFunc(t.folders, func(folder *Tree) bool { return folder.mode == 0 })
	for _, folder := range t.folders {
		folder.dropUnread()
	}
}

// isGone reports whether an error means that a file was deleted after it was listed, as happens during an install.
func isGone(err error) bool { return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) }

const (
	mostWorkers = 8 // more would only wait for the filesystem's locks
	bufferSize  = 128 << 10
)

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// visitAll calls visit for each folder of some trees, several at once, and for a folder before those in it.
func visitAll(ctx context.Context, trees []*Tree, visit func(t *Tree, buffer []byte) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.NumCPU()+1, mostWorkers))
	var descend func(trees []*Tree) error
	descend = func(trees []*Tree) error {
		for len(trees) > 0 {
			if half := len(trees) / 2; half > 0 { // an idle worker takes half of what is left here
				later := trees[half:]
				if group.TryGo(func() error { return descend(later) }) {
					trees = trees[:half]
				}
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			buffer := buffers.Get().(*[bufferSize]byte)
			err := visit(trees[0], buffer[:])
			buffers.Put(buffer)
			if err != nil {
				return err
			}
			if err := descend(trees[0].folders); err != nil {
				return err
			}
			trees = trees[1:]
		}
		return nil
	}
	group.Go(func() error { return descend(trees) })
	return group.Wait()
}
