package snapshot

import (
	"encoding/binary"
	"hash/fnv"
	"runtime"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"fl/lib/fsutil"
)

// survey sums up the times, sizes and inodes of some files. Their order does not matter, so surveys can share the work.
type survey struct {
	root   int // the folder that paths start from, open
	sum    uint64
	latest int64  // the newest ctime
	paths  []byte // that it has noted, ended by NULs; a folder is as ./dir/, and names that follow it are in it
	failed bool
	buffer []byte
}

// newSurvey returns one that the caller must close.
func newSurvey(root string) *survey {
	fd, err := unix.Open(root, fsutil.SearchOnly|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	return &survey{root: fd, failed: err != nil}
}

func (s *survey) close() { _ = unix.Close(s.root) }

func (s *survey) add(st *unix.Stat_t) {
	var fields [32]byte
	for i, n := range [...]uint64{uint64(st.Ctim.Nano()), uint64(st.Mtim.Nano()), uint64(st.Size), st.Ino} {
		binary.LittleEndian.PutUint64(fields[8*i:], n)
	}
	hash := fnv.New64a()
	_, _ = hash.Write(fields[:])
	s.sum, s.latest = s.sum+hash.Sum64(), max(s.latest, st.Ctim.Nano())
}

func (s *survey) stat(dir int, name string, flags int) (st unix.Stat_t) {
	_ = unix.Fstatat(dir, name, &st, flags) // what is missing adds zeros
	s.add(&st)
	return st
}

// enter opens a folder, which is never a link to one, and adds it. The caller closes it.
func (s *survey) enter(dir string, access int) (fd int, err error) {
	var st unix.Stat_t
	if fd, err = unix.Openat(s.root, strings.TrimSuffix(dir, "/"), access|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0); err == nil {
		err = unix.Fstat(fd, &st)
	}
	s.add(&st)
	return fd, err
}

// list notes a folder, and gives visit the names in it, and the way to note those that are files.
// It reports whether there is such a folder.
func (s *survey) list(dir string, visit func(names []string, note func(name string) unix.Stat_t)) bool {
	dir = "./" + dir
	s.paths = append(append(s.paths, dir...), 0)
	fd, err := s.enter(dir, unix.O_RDONLY)
	if err != nil {
		s.failed = s.failed || err != unix.ENOENT && err != unix.ENOTDIR && err != unix.ELOOP //nolint:errorlint // they are bare
		return false
	}
	defer unix.Close(fd)
	if s.buffer == nil {
		s.buffer = make([]byte, 32<<10)
	}
	var names []string
	for n := 1; n > 0; {
		n, err = unix.ReadDirent(fd, s.buffer)
		_, _, names = unix.ParseDirent(s.buffer[:max(n, 0)], -1, names)
	}
	s.failed = s.failed || err != nil
	visit(names, func(name string) unix.Stat_t {
		s.paths = append(append(s.paths, name...), 0)
		return s.stat(fd, name, unix.AT_SYMLINK_NOFOLLOW)
	})
	return true
}

// walk notes those of paths, and of all below them, that count. A folder's ends in a slash, and the root's is empty.
func (s *survey) walk(paths []string, counts func(path string) bool) {
	var folders []string
	sort := func(dir string, paths []string, note func(name string) unix.Stat_t) {
		for _, path := range paths {
			switch {
			case !counts(path):
			case path == "" || strings.HasSuffix(path, "/"):
				folders = append(folders, path)
			default:
				note(path[len(dir):])
			}
		}
	}
	s.list("", func(_ []string, note func(string) unix.Stat_t) { sort("", paths, note) })
	for i := 0; i < len(folders); i++ {
		s.list(folders[i], func(names []string, note func(string) unix.Stat_t) {
			for n, name := range names {
				names[n] = s.marked(folders[i] + name)
			}
			sort(folders[i], names, note)
		})
	}
}

// marked returns a path, with a slash after it if it is a folder.
func (s *survey) marked(path string) string {
	var st unix.Stat_t
	if unix.Fstatat(s.root, path, &st, unix.AT_SYMLINK_NOFOLLOW) == nil && isFolder(&st) {
		return path + "/"
	}
	return path
}

func isFolder(st *unix.Stat_t) bool { return st.Mode&unix.S_IFMT == unix.S_IFDIR }

// retrace adds the paths of an earlier survey again, until it has seen enough.
func (s *survey) retrace(paths string, enough func() bool) {
	if paths == "" {
		return
	}
	dir := -1
	for name := range strings.SplitSeq(strings.TrimSuffix(paths, "\x00"), "\x00") {
		if strings.HasSuffix(name, "/") {
			_ = unix.Close(dir)
			dir, _ = s.enter(name, fsutil.SearchOnly)
		} else {
			s.stat(dir, name, unix.AT_SYMLINK_NOFOLLOW)
		}
		if enough() {
			break
		}
	}
	_ = unix.Close(dir)
}

// share cuts a range of some length into one part for each processor, and has them surveyed side by side.
func (s *survey) share(length int, work func(part *survey, from, to int)) {
	const most = 8
	parts := make([]*survey, min(runtime.NumCPU(), most))
	var working sync.WaitGroup
	for i := range parts {
		parts[i] = &survey{root: s.root}
		working.Go(func() { work(parts[i], length*i/len(parts), length*(i+1)/len(parts)) })
	}
	working.Wait()
	for _, part := range parts {
		s.sum, s.latest, s.failed, s.paths = s.sum+part.sum, max(s.latest, part.latest), s.failed || part.failed, append(s.paths, part.paths...)
	}
}

// settledBy reports whether all that was noted had last changed a clock tick before then, so that any later write would show.
func (s *survey) settledBy(then time.Time) bool {
	newest, tick := time.Unix(0, s.latest), fsutil.ClockTick
	if newest.Nanosecond() == 0 { // the filesystem keeps whole seconds, or even ones
		tick = 2 * time.Second
	}
	return newest.Add(tick).Before(then)
}
