package review

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"fl/lib/fault"
	"fl/lib/git"
	"fl/lib/small"
)

// Files is how a worktree differs from its HEAD, whatever the user's settings and index flags say.
type Files struct {
	Dirty      bool
	Staged     bool
	Untracked  []string
	Ignored    []string // folders end in a slash
	Unresolved []string // conflicts that git still holds open
	Nested     []string // other repositories, which no snapshot can hold
	Submodules []string // those that are checked out
	changed    []string // tracked files, in the index or on disk
	restless   []string // those that have been changed again since they were staged
	edited     []string
	deleted    []string
}

// Uncommitted returns the files that differ from HEAD.
func (f Files) Uncommitted() []string { return slices.Concat(f.changed, f.Unresolved, f.Untracked) }

// scanner looks at a worktree, and makes any changes in a private copy of its index.
type scanner struct {
	git.Git
	worktree *git.Worktree
	scratch  string
	unstored bool // files are only hashed
	Files
}

func newScanner(w *git.Worktree) *scanner {
	return &scanner{Git: strict(w.Git()).Env("GIT_LITERAL_PATHSPECS=1"), worktree: w}
}

// strict turns off every shortcut by which git could miss a change, and all that it would write beside an index.
func strict(g git.Git) git.Git {
	return g.Config("core.fsmonitor=false", "core.untrackedCache=false", "core.ignoreStat=false", "core.checkStat=default",
		"core.trustctime=true", "core.splitIndex=false", "core.safecrlf=false", "core.hooksPath="+os.DevNull)
}

// everything is the paths of a whole worktree.
var everything = []string{"."}

// scan reads some paths of a worktree, of which the rest is known to be unchanged. The caller must close the result.
func scan(ctx context.Context, w *git.Worktree, paths []string) (*scanner, error) {
	if err := w.Verify(); err != nil {
		return nil, err
	}
	// With no index every file would read as deleted.
	if !small.Exists(w.IndexFile()) {
		return nil, fault.New(fault.Failed, "%s was never checked out in full", w.Path).Hint("remove it with fl rm --force")
	}
	s := newScanner(w)
	if len(paths) == 0 {
		return s, nil
	}
	whole, pathspec := slices.Equal(paths, everything), []string{"--"}
	for i := 0; i < len(paths) && !whole; i++ {
		pathspec = append(pathspec, strings.TrimSuffix(paths[i], "/"))
	}
	var entries, status []string
	var group errgroup.Group
	readStatus := func() (err error) {
		status, err = s.Records(ctx, append([]string{
			"status", "--porcelain", "-z", "--untracked-files=all", "--ignored=matching", "--no-renames", "--ignore-submodules=none",
		}, pathspec...)...)
		return err
	}
	group.Go(readStatus)
	group.Go(func() (err error) {
		if whole && !isPlain(w) { // only a plain index is read in part
			entries, err = s.Records(ctx, "ls-files", "-z", "-v", "--stage")
		}
		return err
	})
	err := group.Wait()
	if hidden := s.readEntries(entries); err == nil && len(hidden) > 0 {
		for _, flag := range []string{"--no-assume-unchanged", "--no-skip-worktree"} {
			err = errors.Join(err, s.update(ctx, hidden, flag, "--stdin"))
		}
		err = errors.Join(err, readStatus())
	}
	if err != nil {
		s.close()
		return nil, err
	}
	s.readStatus(status)
	return s, nil
}

// readEntries notes the submodules, and returns the files whose flags would hide an edit.
func (s *scanner) readEntries(entries []string) (hidden []string) {
	for _, entry := range entries {
		info, path, _ := strings.Cut(entry, "\t")
		switch tag := info[0]; {
		case tag == 'h':
			hidden = append(hidden, path)
		case (tag == 'S' || tag == 's') && small.Exists(filepath.Join(s.worktree.Path, path)): // absent ones are sparse
			hidden = append(hidden, path)
		}
		if strings.HasPrefix(info[2:], gitlinkMode) && small.Exists(filepath.Join(s.worktree.Path, path, ".git")) {
			s.Submodules = append(s.Submodules, path)
		}
	}
	return hidden
}

const gitlinkMode = "160000"

// keptOutFile lists, in a worktree's git directory, the files that KeepOut was given.
const keptOutFile = "fl-kept-out"

// KeepOut sets the files, such as secrets, that snapshots leave out even if they stop being ignored. Only adding them to git brings them in.
func KeepOut(w *git.Worktree, files []string) error {
	return small.Replace(filepath.Join(w.GitDir, keptOutFile), []byte(strings.Join(files, "\x00")))
}

// KeptOut returns those files, sorted.
func KeptOut(w *git.Worktree) []string {
	list, _ := os.ReadFile(filepath.Join(w.GitDir, keptOutFile))
	return slices.Sorted(strings.FieldsFuncSeq(string(list), func(r rune) bool { return r == 0 }))
}

func (s *scanner) readStatus(records []string) {
	keptOut := sync.OnceValue(func() []string { return KeptOut(s.worktree) })
	for _, record := range records {
		code, path := record[:2], record[3:]
		if code == "??" {
			if _, found := slices.BinarySearch(keptOut(), path); found {
				code = "!!"
			}
		}
		s.Dirty = s.Dirty || code != "!!"
		switch {
		case code == "!!":
			s.Ignored = append(s.Ignored, path)
		case code == "??" && strings.HasSuffix(path, "/"):
			s.Nested = append(s.Nested, strings.TrimSuffix(path, "/"))
		case code == "??":
			s.Untracked = append(s.Untracked, path)
		case code == "AA" || code == "DD" || strings.Contains(code, "U"):
			s.Unresolved = append(s.Unresolved, path)
		default:
			s.Staged, s.changed = s.Staged || code[0] != ' ', append(s.changed, path)
			if !strings.Contains(code, " ") {
				s.restless = append(s.restless, path)
			}
			if code[1] == 'D' {
				s.deleted = append(s.deleted, path)
			} else if code[1] != ' ' {
				s.edited = append(s.edited, path)
			}
		}
	}
}

// detach switches to a private copy of the index.
func (s *scanner) detach() error {
	if s.scratch != "" {
		return nil
	}
	real := s.worktree.IndexFile()
	// The copy keeps the time, from which git knows which entries were too fresh to trust. It is read
	// first because an older time only makes git more careful.
	info, err := os.Stat(real)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(real)
	if err != nil {
		return err
	}
	if s.scratch, err = os.MkdirTemp("", "fl-index"); err != nil {
		return err
	}
	private := filepath.Join(s.scratch, "index")
	s.Git = s.Index(private)
	return errors.Join(os.WriteFile(private, content, 0o600), os.Chtimes(private, info.ModTime(), info.ModTime()))
}

func (s *scanner) close() {
	if s.scratch != "" {
		_ = os.RemoveAll(s.scratch)
	}
}

// update feeds records to `git update-index` on the private index.
func (s *scanner) update(ctx context.Context, records []string, args ...string) error {
	if len(records) == 0 {
		return nil
	}
	if err := s.detach(); err != nil {
		return err
	}
	return s.Feed(strings.Join(records, "\x00")+"\x00").Run(ctx, append([]string{"update-index", "-z"}, args...)...)
}

// writeTree returns the private index as a tree, after adding files to it as they are on disk.
func (s *scanner) writeTree(ctx context.Context, files []string) (string, error) {
	add, write := []string{"--add", "--remove", "--replace"}, []string{"write-tree"}
	if s.unstored {
		add, write = append(add, "--info-only"), append(write, "--missing-ok")
	}
	if err := errors.Join(s.detach(), s.update(ctx, files, append(add, "--stdin")...)); err != nil {
		return "", err
	}
	return s.Output(ctx, write...)
}

// workTree returns all of the worktree's files as a tree.
func (s *scanner) workTree(ctx context.Context) (string, error) {
	// Deletions go first and apart, since a deleted file's folder may now be a file or a link.
	if err := s.update(ctx, s.deleted, "--force-remove", "--stdin"); err != nil {
		return "", err
	}
	return s.writeTree(ctx, slices.Concat(s.edited, s.Unresolved, s.Untracked))
}

// caches are ignored folders that a tool can fill again.
func isCache(dir string) bool {
	const signature = "Signature: 8a477f597d28d172789f06886806bc55" // of the Cache Directory Tagging Specification
	tag, _ := small.Read(filepath.Join(dir, "CACHEDIR.TAG"))
	return filepath.Base(dir) == "node_modules" || strings.HasPrefix(string(tag), signature)
}

// SearchIgnored walks the ignored folders below root, and returns the repositories and the caches among them.
// It does not look inside either.
func SearchIgnored(root string, ignored []string) (repos, caches []string, err error) {
	for _, top := range ignored {
		if !strings.HasSuffix(top, "/") {
			continue
		}
		err = errors.Join(err, filepath.WalkDir(filepath.Join(root, top), func(path string, entry fs.DirEntry, err error) error {
			switch {
			case errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission): // as a container's data folder is
				return nil
			case err != nil || !entry.IsDir():
				return err
			case small.Exists(filepath.Join(path, ".git")):
				repos = append(repos, path[len(root)+1:])
			case isCache(path):
				caches = append(caches, path[len(root)+1:])
			default:
				return nil
			}
			return fs.SkipDir
		}))
	}
	return repos, caches, err
}
