package review

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"fl/lib/small"
)

// proof shows, with one lstat a file and no git, that a worktree is as it was when it was counted.
//
// It covers every file and folder that is not ignored, and all else that decides what git sees. Any write
// moves a file's ctime, and any new, deleted or renamed entry moves its folder's. A write in the same clock
// tick as the last would not, so no proof is made of files that changed just before git read them.
type proof struct {
	Summary
	Latest int64  // the newest ctime that it saw
	paths  string // ended by NULs; a folder ends in a slash, and names that follow it are in it
}

// clockTick is longer than the step of the clock that stamps files.
const clockTick = 25 * time.Millisecond

func readProof(cache string) (p proof) {
	content, _ := os.ReadFile(cache)
	header, paths, _ := bytes.Cut(content, []byte("\n"))
	if json.Unmarshal(header, &p) != nil {
		return proof{}
	}
	p.paths = string(paths)
	return p
}

// holds looks at the two halves of the paths side by side.
func (w Work) holds(ctx context.Context, p proof, head string) bool {
	if p.Digest == "" {
		return false
	}
	middle := len(p.paths) / 2
	if i := strings.Index(p.paths[middle:], "\x00./"); i >= 0 { // only a folder's name starts so
		middle += i + 1
	} else {
		middle = len(p.paths)
	}
	var changed atomic.Bool
	s := w.newSurvey(ctx, head)
	second, likeliest := &survey{root: s.root, sum: make([]byte, 0, 128<<10)}, &survey{root: s.root}
	look := func(part *survey, paths string) {
		part.retrace(paths, func() bool { // one newer file settles it
			if part.latest > p.Latest {
				changed.Store(true)
			}
			return changed.Load()
		})
	}
	if !slices.Equal(p.Uncommitted, everything) {
		look(likeliest, strings.Join(append([]string{"./"}, p.Uncommitted...), "\x00"))
	}
	var half sync.WaitGroup
	half.Go(func() { look(second, p.paths[middle:]) })
	look(s, p.paths[:middle])
	half.Wait()
	s.sum = append(s.sum, second.sum...)
	return !changed.Load() && s.digest() == p.Digest
}

func (p proof) save(cache string) {
	header, _ := json.Marshal(p)                                          // it has only plain fields
	_ = small.Replace(cache, slices.Concat(header, []byte("\n"+p.paths))) // without it the next count is only slower
}

// survey sums up the state of git's settings and of a worktree's files.
type survey struct {
	root   string
	sum    []byte
	paths  strings.Builder
	latest int64 // the newest ctime
	failed bool
}

func (w Work) newSurvey(ctx context.Context, head string) *survey {
	settings, _ := w.Repo.Config(ctx)
	s := &survey{root: w.Worktree.Path + "/", sum: append(make([]byte, 0, 256<<10), head+w.Worktree.Path...)}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !strings.HasPrefix(name, "branch.") && !strings.HasPrefix(name, "fl.") {
			s.sum = append(s.sum, name+"="+settings[name]+"\n"...)
		}
	}
	for _, path := range w.rules(ctx) {
		s.stat(unix.AT_FDCWD, path, 0)
	}
	return s
}

func (s *survey) stat(dir int, name string, flags int) (st unix.Stat_t) {
	_ = unix.Fstatat(dir, name, &st, flags) // what is missing adds zeros
	s.latest = max(s.latest, st.Ctim.Nano())
	for _, n := range [...]uint64{uint64(st.Ctim.Nano()), uint64(st.Mtim.Nano()), uint64(st.Size), st.Ino} {
		s.sum = binary.LittleEndian.AppendUint64(s.sum, n)
	}
	return st
}

// enter opens a folder and notes it. The caller closes it.
func (s *survey) enter(dir string) int {
	fd, _ := unix.Open(s.root+dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	s.stat(fd, ".", 0)
	return fd
}

// retrace notes the paths of an earlier survey again, until it has seen enough.
func (s *survey) retrace(paths string, enough func() bool) {
	if paths == "" {
		return
	}
	dir := -1
	for name := range strings.SplitSeq(strings.TrimSuffix(paths, "\x00"), "\x00") {
		if strings.HasSuffix(name, "/") {
			_ = unix.Close(dir)
			dir = s.enter(name)
		} else {
			s.stat(dir, name, unix.AT_SYMLINK_NOFOLLOW)
		}
		if enough() {
			break
		}
	}
	_ = unix.Close(dir)
}

// walk notes a folder, and offers visit each path below it; a folder's ends in a slash. Calling note notes a file,
// and returning true goes into a folder.
func (s *survey) walk(dir string, visit func(path string, note func() unix.Stat_t) bool) {
	fd := s.enter(dir)
	folder := os.NewFile(uintptr(fd), s.root+dir)
	entries, err := folder.ReadDir(-1)
	s.failed = s.failed || err != nil
	s.paths.WriteString("./" + dir + "\x00")
	var below []string
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() {
			visit(dir+name, func() unix.Stat_t {
				s.paths.WriteString(name + "\x00")
				return s.stat(fd, name, unix.AT_SYMLINK_NOFOLLOW)
			})
		} else if visit(dir+name+"/", nil) {
			below = append(below, dir+name+"/")
		}
	}
	_ = folder.Close()
	for _, dir := range below {
		s.walk(dir, visit)
	}
}

func (s *survey) digest() string {
	hash := sha256.Sum256(s.sum)
	return hex.EncodeToString(hash[:])
}

// settledBy reports whether all that was noted had last changed a clock tick before then, so that any later write would show.
func (s *survey) settledBy(then time.Time) bool {
	newest, tick := time.Unix(0, s.latest), clockTick
	if newest.Nanosecond() == 0 { // the filesystem keeps whole seconds, or even ones
		tick = 2 * time.Second
	}
	return newest.Add(tick).Before(then)
}

// fewPaths is as many as git is given by name, before it is quicker to have it look at everything.
const fewPaths = 100

// glance scans a worktree and makes a proof of it, in one pass over its files. Git is asked only about those
// that its index does not vouch for. The proof has no digest if none can be made.
// Meanwhile runs beside the pass, and returns the head's tree if it knows it.
func (w Work) glance(ctx context.Context, head string, meanwhile func() (string, error)) (*scanner, proof, error) {
	started, s := time.Now(), w.newSurvey(ctx, head)
	x := readIndex(w.Worktree.IndexFile(), len(head)/2)
	var staged []string
	var stagedErr error
	var asking errgroup.Group
	asking.Go(func() error {
		tree, err := meanwhile()
		if tree == "" || tree != x.tree {
			staged, stagedErr = w.Worktree.Git().Records(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", head, "--")
		}
		return err
	})
	plain := x.entries != nil
	var suspects, others []string
	s.walk("", func(path string, note func() unix.Stat_t) bool {
		if entry, tracked := x.entries[path]; tracked {
			if st := note(); !x.vouches(entry, &st) {
				suspects = append(suspects, path)
			}
			delete(x.entries, path)
		} else if !x.dirs[path] && path != ".git" {
			others = append(others, path)
		}
		return x.dirs[path]
	})
	if err := asking.Wait(); err != nil {
		return nil, proof{}, err
	}
	if suspects = slices.Concat(suspects, others, staged, slices.Collect(maps.Keys(x.entries))); !plain || s.failed || stagedErr != nil || len(suspects) > fewPaths {
		suspects = everything
	}
	files, err := scan(ctx, w.Worktree, suspects)
	if err != nil || len(files.Submodules)+len(files.Nested) > 0 {
		return files, proof{}, err
	}
	s.addUnignored(others, files.Ignored)
	if s.failed || !s.settledBy(started) {
		return files, proof{}, nil
	}
	return files, proof{Summary{Digest: s.digest()}, s.latest, s.paths.String()}, nil
}

// addUnignored notes those of paths, and of all below them, that are not ignored. A .gitignore counts even if it is.
func (s *survey) addUnignored(paths, ignored []string) {
	slices.Sort(ignored)
	counts := func(name string) bool {
		_, isIgnored := slices.BinarySearch(ignored, name)
		return !isIgnored || !strings.HasSuffix(name, "/") && strings.HasPrefix(filepath.Base(name), ".git")
	}
	loose := []string{"./"}
	for _, name := range paths {
		if !counts(name) {
			continue
		} else if !strings.HasSuffix(name, "/") {
			loose = append(loose, name)
			continue
		}
		s.walk(name, func(below string, note func() unix.Stat_t) bool {
			if note != nil && counts(below) {
				note()
			}
			return counts(below)
		})
	}
	rest := strings.Join(loose, "\x00") + "\x00"
	s.paths.WriteString(rest)
	s.retrace(rest, func() bool { return false })
}

// rules lists the files outside the worktree that decide what git sees in it.
func (w Work) rules(ctx context.Context) []string {
	own := w.Worktree.GitDir
	return slices.Concat(
		[]string{own + "/index", own + "/" + keptOutFile, own + "/config.worktree", own + "/info/sparse-checkout", w.Repo.Common + "/shallow"},
		w.Repo.RuleFiles(ctx, w.Worktree.Path, "ignore"), w.Repo.RuleFiles(ctx, w.Worktree.Path, "attributes"))
}
