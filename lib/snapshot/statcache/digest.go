package statcache

import (
	"encoding/binary"
	"hash/fnv"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"fl/lib/fsutil"
)

// statDigest sums up the times, sizes and inodes of some files. Their order does not matter, so the work can be split.
type statDigest struct {
	root        int // the open folder from which paths start
	sum         uint64
	newestCtime int64
	paths       []byte // a pathList of what openFolder and addFile have added
	failed      bool   // something could not be read, so the sum shows nothing
	dirents     []byte // a buffer for listing folders
}

// openDigest returns an empty digest of the files below root. The caller must close it.
func openDigest(root string) *statDigest {
	fd, err := unix.Open(root, fsutil.SearchOnly|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	return &statDigest{root: fd, failed: err != nil}
}

func (d *statDigest) close() { closeFD(d.root) }

// closeFD closes a folder that was only read, so nothing can be lost.
func closeFD(fd int) { _ = unix.Close(fd) }

// fork returns an empty digest that shares the root, and is not to be closed.
func (d *statDigest) fork() *statDigest { return &statDigest{root: d.root} }

func (d *statDigest) add(st *unix.Stat_t) {
	var fields [32]byte
	binary.LittleEndian.PutUint64(fields[0:], uint64(st.Ctim.Nano()))
	binary.LittleEndian.PutUint64(fields[8:], uint64(st.Mtim.Nano()))
	binary.LittleEndian.PutUint64(fields[16:], uint64(st.Size))
	binary.LittleEndian.PutUint64(fields[24:], st.Ino)
	hash := fnv.New64a()
	hash.Write(fields[:])
	d.sum += hash.Sum64()
	d.newestCtime = max(d.newestCtime, st.Ctim.Nano())
}

// addStat adds the file with that name in an open folder, and returns its stat data.
func (d *statDigest) addStat(dirFD int, name string, flags int) unix.Stat_t {
	var st unix.Stat_t
	_ = unix.Fstatat(dirFD, name, &st, flags) // what is missing adds zeros
	d.add(&st)
	return st
}

// addFolder opens a folder, but never a link to one, and adds the folder itself. The caller closes the descriptor.
func (d *statDigest) addFolder(dir string, access int) (int, error) {
	var st unix.Stat_t
	fd, err := unix.Openat(d.root, strings.TrimSuffix(dir, "/"), access|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err == nil {
		err = unix.Fstat(fd, &st)
	}
	d.add(&st) // what is missing adds zeros
	return fd, err
}

// listing is an open folder, with the names in it.
type listing struct {
	fd    int
	names []string
}

func (l listing) close() { closeFD(l.fd) }

// openFolder adds a folder, records its path, and lists it. Dir is empty for the root, and otherwise ends in a slash.
// If there is such a folder, the caller must close the listing.
func (d *statDigest) openFolder(dir string) (l listing, exists bool) {
	dir = "./" + dir
	d.record(dir)
	fd, err := d.addFolder(dir, unix.O_RDONLY)
	switch err {
	case nil:
		return listing{fd: fd, names: d.readNames(fd)}, true
	case unix.ENOENT, unix.ENOTDIR, unix.ELOOP: //nolint:errorlint // system calls return bare errors
		return listing{}, false
	default:
		d.failed = true
		return listing{}, false
	}
}

func (d *statDigest) readNames(fd int) []string {
	if d.dirents == nil {
		d.dirents = make([]byte, 32<<10)
	}
	var names []string
	for {
		n, err := unix.ReadDirent(fd, d.dirents)
		if err != nil {
			d.failed = true
		}
		if n <= 0 {
			return names
		}
		_, _, names = unix.ParseDirent(d.dirents[:n], -1, names)
	}
}

// addFile adds a file of the folder that was opened last, records its name, and returns its stat data.
func (d *statDigest) addFile(folder listing, name string) unix.Stat_t {
	d.record(name)
	return d.addStat(folder.fd, name, unix.AT_SYMLINK_NOFOLLOW)
}

func (d *statDigest) record(name string) {
	d.paths = append(d.paths, name...)
	d.paths = append(d.paths, 0)
}

// slashIfFolder returns a path, with a slash after it if it is a folder.
func (d *statDigest) slashIfFolder(path string) string {
	var st unix.Stat_t
	if unix.Fstatat(d.root, path, &st, unix.AT_SYMLINK_NOFOLLOW) == nil && isFolder(&st) {
		return path + "/"
	}
	return path
}

func isFolder(st *unix.Stat_t) bool { return st.Mode&unix.S_IFMT == unix.S_IFDIR }

// addAgain adds the paths that an earlier digest recorded. One ctime after newestCtime shows a change, so it then sets
// foundNewer, which stops every digest that shares it.
func (d *statDigest) addAgain(paths pathList, newestCtime int64, foundNewer *atomic.Bool) {
	if paths == "" {
		return
	}
	dirFD := -1
	for name := range paths.names() {
		if strings.HasSuffix(name, "/") {
			closeFD(dirFD)
			dirFD, _ = d.addFolder(name, fsutil.SearchOnly) // the files of a missing folder add zeros too
		} else {
			d.addStat(dirFD, name, unix.AT_SYMLINK_NOFOLLOW)
		}
		if d.newestCtime > newestCtime {
			foundNewer.Store(true)
		}
		if foundNewer.Load() {
			break
		}
	}
	closeFD(dirFD)
}

// inParallel cuts the range from 0 to length into a part for each processor, has work digest each, and adds them all.
func (d *statDigest) inParallel(length int, work func(part *statDigest, from, to int)) {
	const maxParts = 8
	parts := make([]*statDigest, min(runtime.NumCPU(), maxParts))
	var working sync.WaitGroup
	for i := range parts {
		parts[i] = d.fork()
		working.Go(func() { work(parts[i], length*i/len(parts), length*(i+1)/len(parts)) })
	}
	working.Wait()
	for _, part := range parts {
		d.sum += part.sum
		d.newestCtime = max(d.newestCtime, part.newestCtime)
		d.failed = d.failed || part.failed
		d.paths = append(d.paths, part.paths...)
	}
}

// isReliableSince reports whether any write from then on is sure to change the digest:
// all could be read, and had last changed a clock tick before then.
func (d *statDigest) isReliableSince(then time.Time) bool {
	return !d.failed && isOlderThan(d.newestCtime, then)
}

// isOlderThan reports whether a ctime is at least a clock tick before then.
func isOlderThan(ctime int64, then time.Time) bool {
	changed := time.Unix(0, ctime)
	tick := fsutil.ClockTick
	if changed.Nanosecond() == 0 { // the filesystem keeps whole seconds, or even ones
		tick = 2 * time.Second
	}
	return changed.Add(tick).Before(then)
}
