package statcache

import (
	"bytes"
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
	paths       pathList // what openFolder and addFile have added
	failed      bool     // something could not be read, so the sum shows nothing

	// Buffers, so that a file costs no allocation.
	dirents []byte
	path    []byte
	stat    unix.Stat_t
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

// reopenRoot gives a fork a root of its own, which must be closed. Threads that share a descriptor contend for its count.
func (d *statDigest) reopenRoot() {
	var err error
	d.root, err = unix.Openat(d.root, ".", fsutil.SearchOnly|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	d.failed = err != nil
}

func (d *statDigest) add(st *unix.Stat_t) {
	ctime := st.Ctim.Nano()
	d.sum += mix(mix(mix(mix(uint64(ctime))+uint64(st.Mtim.Nano()))+uint64(st.Size)) + st.Ino)
	d.newestCtime = max(d.newestCtime, ctime)
}

// mix spreads each bit of a word over all of them. No two words give the same result.
func mix(word uint64) uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	word = (word ^ word>>32) * goldenRatio
	word = (word ^ word>>29) * goldenRatio
	return word ^ word>>32
}

// addLstat adds a file by a path that ends in a NUL, and returns its stat data, which holds until the next call.
func (d *statDigest) addLstat(dirFD int, path []byte) *unix.Stat_t {
	if !lstatAt(dirFD, path, &d.stat) {
		d.stat = unix.Stat_t{}
	}
	d.add(&d.stat)
	return &d.stat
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
	names, err := fsutil.ReadNames(fd, d.dirents)
	if err != nil {
		d.failed = true
	}
	return names
}

// addFile adds a file of the folder that was opened last, records its name, and returns its stat data.
func (d *statDigest) addFile(folder listing, name string) *unix.Stat_t {
	start := len(d.paths)
	d.record(name)
	return d.addLstat(folder.fd, d.paths[start:])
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
	for dir, files := range paths.byFolder() {
		if isWorthOpening(dir, files) {
			d.addThroughFolder(dir, files)
		} else {
			d.addFromRoot(dir, files)
		}
		if d.newestCtime > newestCtime {
			foundNewer.Store(true)
		}
		if foundNewer.Load() {
			return
		}
	}
}

// isWorthOpening reports whether to look up a folder's path again for each file would cost more than to open and close it.
func isWorthOpening(dir []byte, files pathList) bool {
	const lookUpsPerOpen = 32
	depth := bytes.Count(dir, []byte("/")) - 1
	return depth*bytes.Count(files, []byte{0}) > lookUpsPerOpen
}

func (d *statDigest) addThroughFolder(dir []byte, files pathList) {
	dirFD, _ := d.addFolder(string(dir), fsutil.SearchOnly) // the files of a missing folder add zeros too
	defer closeFD(dirFD)
	for name := range files.names() {
		d.addLstat(dirFD, name)
	}
}

func (d *statDigest) addFromRoot(dir []byte, files pathList) {
	d.path = append(append(d.path[:0], bytes.TrimSuffix(dir, []byte("/"))...), 0)
	if !lstatAt(d.root, d.path, &d.stat) || !isFolder(&d.stat) {
		d.stat = unix.Stat_t{} // as addFolder has it
	}
	d.add(&d.stat)
	prefix := bytes.TrimPrefix(dir, []byte("./"))
	for name := range files.names() {
		d.path = append(append(d.path[:0], prefix...), name...)
		d.addLstat(d.root, d.path)
	}
}

// inParallel cuts the range from 0 to length into chunks, has work digest them on each processor, and adds them all.
func (d *statDigest) inParallel(length int, work func(part *statDigest, from, to int)) {
	const maxParts = 8
	parts := make([]*statDigest, min(runtime.NumCPU(), maxParts))
	chunks := 16 * len(parts) // so that a processor that git is using does not keep the others waiting
	var taken atomic.Int32
	var working sync.WaitGroup
	for i := range parts {
		parts[i] = d.fork()
		working.Go(func() {
			parts[i].reopenRoot()
			defer parts[i].close()
			for chunk := int(taken.Add(1)); chunk <= chunks; chunk = int(taken.Add(1)) {
				work(parts[i], length*(chunk-1)/chunks, length*chunk/chunks)
			}
		})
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
	return !d.failed && fsutil.IsTickBefore(d.newestCtime, then)
}
