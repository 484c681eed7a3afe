package snapshot

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"fl/lib/git"
)

// fewPaths is as many as git is given by name, before it is quicker to have it look at everything.
const fewPaths = 100

// glance has a worktree read, and returns a proof of what that found. One pass over the files leaves git only those that
// the index does not vouch for. The proof has no digest if none can be made. Beside the pass, the gap is filled in.
func (w Work) glance(ctx context.Context, p *position, read func(paths []string) (Files, error)) (proof, error) {
	started, head, s := time.Now(), p.Head, w.surveyRules(ctx)
	defer s.close()
	index := sync.OnceValue(func() index { return readIndex(w.Worktree.IndexFile(), len(head)/2) })
	var staged []string
	var stagedErr error
	var asking errgroup.Group
	asking.Go(func() error {
		tree, err := w.measure(ctx, p)
		if x := index(); x.plain && (tree == "" || tree != x.tree) {
			staged, stagedErr = w.Worktree.Git().Records(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", head, "--")
		}
		return err
	})
	x := index()
	suspects, others := x.compareAll(s)
	if err := asking.Wait(); err != nil {
		return proof{}, err
	}
	if suspects = slices.Concat(suspects, others, staged); !x.plain || s.failed || stagedErr != nil || len(suspects) > fewPaths {
		suspects = everything
	}

	files, err := read(suspects)
	if err != nil || len(files.Submodules)+len(files.Nested) > 0 {
		return proof{}, err
	}
	ignored := slices.Clone(files.Ignored)
	for _, held := range files.Held() {
		if strings.HasSuffix(held, "/") { // it is enough that the folder is still there, with its marks
			s.list(held, func([]string, func(string) unix.Stat_t) {})
			ignored = append(ignored, held)
		}
	}
	slices.Sort(ignored)
	s.walk(others, func(name string) bool { // a .gitignore counts even if it is ignored
		_, isIgnored := slices.BinarySearch(ignored, name)
		return name != ".git" && (!isIgnored || !strings.HasSuffix(name, "/") && strings.HasPrefix(path.Base(name), ".git"))
	})
	if s.failed || !s.settledBy(started) {
		return proof{}, nil
	}
	return proof{Summary{Identity: Identity{Head: head}, Uncommitted: files.paths(), Digest: w.digest(ctx, head, s)}, s.latest, string(s.paths)}, nil
}

// folder is one that has tracked files in or below it. Its path is empty, or ends in a slash.
type folder struct {
	path  string
	files []git.IndexEntry // by name
}

// compareAll is compare for every folder. An index that could not be read knows nothing of the whole worktree.
func (x index) compareAll(s *survey) (suspects, others []string) {
	if !x.plain {
		return nil, []string{""}
	}
	last := &folder{}
	all, byPath := []*folder{last}, map[string]*folder{"": last}
	for _, entry := range x.entries {
		if dir, _ := path.Split(entry.Path); dir != last.path {
			for above := dir; byPath[above] == nil; above, _ = path.Split(above[:len(above)-1]) {
				byPath[above] = &folder{path: above}
				all = append(all, byPath[above])
			}
			last = byPath[dir]
		}
		last.files = append(last.files, entry)
	}
	var mu sync.Mutex
	s.share(len(all), func(part *survey, from, to int) {
		for _, folder := range all[from:to] {
			changed, unknown := x.compare(part, folder, byPath)
			mu.Lock()
			suspects, others = append(suspects, changed...), append(others, unknown...)
			mu.Unlock()
		}
	})
	return suspects, others
}

// compare notes a folder and its tracked files. It returns those that the index does not vouch for, and what else is there.
func (x index) compare(s *survey, f *folder, byPath map[string]*folder) (suspects, others []string) {
	there := s.list(f.path, func(names []string, note func(string) unix.Stat_t) {
		for _, entry := range f.files {
			if st := note(entry.Path[len(f.path):]); isFolder(&st) {
				others = append(others, entry.Path+"/")
			} else if !x.vouches(entry, &st) {
				suspects = append(suspects, entry.Path)
			}
		}
		for _, name := range names {
			_, tracked := slices.BinarySearchFunc(f.files, name, func(e git.IndexEntry, name string) int { return strings.Compare(e.Path[len(f.path):], name) })
			if !tracked && byPath[f.path+name+"/"] == nil && f.path+name != ".git" {
				others = append(others, s.marked(f.path+name))
			}
		}
	})
	if !there { // a file or a link may have taken its place
		others = append(others, strings.TrimSuffix(f.path, "/"))
	}
	return suspects, others
}
