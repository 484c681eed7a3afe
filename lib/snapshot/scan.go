package snapshot

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/lookup"
)

// Files is how a worktree differs from its HEAD, whatever the user's settings say. What is held back is no difference.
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
	held       []heldFile
	shadowed   []string // tracked files whose folder a held link has replaced. Their deletion is held with it
	flagged    bool     // the index has flags that would hide an edit
}

// Uncommitted returns the files that differ from HEAD.
func (f Files) Uncommitted() []string { return slices.Concat(f.changed, f.Unresolved, f.Untracked) }

// paths returns what a later scan must read to find the same.
func (f Files) paths() []string {
	if !f.Dirty && len(f.held) == 0 {
		return nil
	}
	paths := f.Uncommitted()
	for _, held := range f.Held() {
		paths = append(paths, strings.TrimSuffix(held, "/"))
	}
	if len(paths) == 0 || f.flagged {
		return everything
	}
	return fewOrAll(paths)
}

// fewOrAll returns paths if git can be given them by name, and they can be kept as JSON.
func fewOrAll(paths []string) []string {
	if len(paths) > fewPaths || slices.ContainsFunc(paths, func(path string) bool { return path == "." || strings.ContainsRune(path, utf8.RuneError) }) {
		return everything
	}
	return paths
}

// everything is the paths of a whole worktree.
var everything = []string{"."}

// scan reads some paths of a worktree, of which the rest is known to be as its head. The caller must close the result.
func scan(ctx context.Context, w *git.Worktree, head string, paths []string) (*scanner, error) {
	if err := w.Verify(); err != nil {
		return nil, err
	}
	// With no index every file would read as deleted.
	if !fsutil.Exists(w.IndexFile()) {
		return nil, fault.New(fault.Failed, "%s was never checked out in full", w.Path).Hint("remove it with fl rm --force")
	}
	s := newScanner(w, head)
	if len(paths) == 0 {
		return s, nil
	}
	whole, pathspec := slices.Equal(paths, everything), []string{"--"}
	s.glanced = !whole
	for i := 0; i < len(paths) && !whole; i++ {
		pathspec = append(pathspec, strings.TrimSuffix(paths[i], "/"))
	}
	var entries, status []string
	var group errgroup.Group
	readStatus := func() (err error) {
		var warnings string
		status, err = s.Warning(&warnings).Records(ctx, append([]string{
			"status", "--porcelain", "-z", "--untracked-files=all", "--ignored=matching", "--no-renames", "--ignore-submodules=none",
		}, pathspec...)...)
		if err != nil {
			return err
		}
		return passedOver(w, warnings)
	}
	group.Go(readStatus)
	group.Go(func() (err error) {
		if !s.index().plain && whole { // only a plain index is read in part
			entries, err = s.Records(ctx, "ls-files", "-z", "-v", "--stage")
		}
		return err
	})
	err := group.Wait()
	hidden, skipped, gitlinks := s.readEntries(entries)
	if err == nil && len(hidden) > 0 {
		for _, flag := range []string{"--no-assume-unchanged", "--no-skip-worktree"} {
			err = errors.Join(err, s.update(ctx, hidden, flag, "--stdin"))
		}
		s.flagged, err = true, errors.Join(err, readStatus())
	}
	if len(skipped) > 0 && s.isSparse(ctx) { // then it is git that set the flags, and not the user
		skipped = nil
	}
	if err == nil {
		s.readStatus(status, s.newUnmeant(ctx, skipped, gitlinks))
		err = s.admitMoved(ctx)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *scanner) isSparse(ctx context.Context) bool {
	enabled, _ := s.Output(ctx, "config", "--type=bool", "core.sparseCheckout") // it fails if that is not set
	return enabled == "true"
}

// passedOver returns an error if git status has warned of files that it could not look at, and so took for unchanged.
func passedOver(w *git.Worktree, warnings string) error {
	for line := range strings.Lines(warnings) {
		about, denied := strings.CutSuffix(strings.TrimSpace(line), ": Permission denied")
		path, isFolder := strings.CutPrefix(about, "warning: could not open directory '")
		if denied && (isFolder || !strings.HasPrefix(about, "warning: ")) {
			return fault.New(fault.Failed, "you may not read %s", filepath.Join(w.Path, strings.TrimSuffix(path, "'"))).
				Hint("make it readable or, if it holds no work, have git ignore it")
		}
	}
	return nil
}

// readEntries notes the submodules, and returns the files whose flags would hide an edit. Skipped are those under skip-worktree.
// Gitlinks has the commit that the index names for each submodule.
func (s *scanner) readEntries(entries []string) (hidden, skipped []string, gitlinks map[string]string) {
	gitlinks = map[string]string{}
	for _, entry := range entries {
		info, path, _ := strings.Cut(entry, "\t")
		switch tag := info[0]; {
		case tag == 'h':
			hidden = append(hidden, path)
		case (tag == 'S' || tag == 's') && fsutil.Exists(filepath.Join(s.worktree.Path, path)): // absent ones are sparse
			hidden, skipped = append(hidden, path), append(skipped, path)
		}
		if strings.HasPrefix(info[2:], git.ModeSubmodule) && fsutil.Exists(filepath.Join(s.worktree.Path, path, ".git")) {
			s.Submodules, gitlinks[path] = append(s.Submodules, path), strings.Fields(info)[2]
		}
	}
	return hidden, skipped, gitlinks
}

// keptOutFile lists, in a worktree's git directory, the files that KeepOut was given.
const keptOutFile = "fl-kept-out"

// KeepOut sets the files, such as secrets, that snapshots leave out even if they stop being ignored. Only adding them to git brings them in.
func KeepOut(w *git.Worktree, files []string) error {
	return fsutil.Replace(filepath.Join(w.GitDir, keptOutFile), []byte(strings.Join(files, "\x00")))
}

// KeptOut returns those files, sorted.
func KeptOut(w *git.Worktree) []string {
	list, _ := os.ReadFile(filepath.Join(w.GitDir, keptOutFile))
	return slices.Sorted(strings.FieldsFuncSeq(string(list), func(r rune) bool { return r == 0 }))
}

func (s *scanner) readStatus(records []string, unmeant unmeant) {
	keptOut := sync.OnceValue(func() map[string]bool { return lookup.Set(KeptOut(s.worktree)) })
	isHeld := map[string]bool{}
	for _, record := range records {
		if path, isUntracked := strings.CutPrefix(record, "?? "); isUntracked && !keptOut()[path] {
			if file, held := unmeant.holdUntracked(path); held {
				s.held, isHeld[path] = append(s.held, file), true
			}
		}
	}
	heldPaths := fsutil.NewPathSet(s.Held())
	for _, record := range records {
		code, path := record[:2], record[3:]
		switch {
		case code == "??" && keptOut()[path]:
			code = "!!"
		case code == "??" && isHeld[path]:
			continue
		case code == " D" && heldPaths.Covers(path):
			s.shadowed = append(s.shadowed, path)
			continue
		case strings.ContainsAny(code[1:], "MT") && unmeant.isUnmeantEdit(path):
			s.held = append(s.held, heldFile{path: path, tracked: true, flagged: unmeant.skipped[path]})
			code = code[:1] + " "
		}
		if code == "  " {
			continue
		}
		s.Dirty = s.Dirty || code != "!!"
		switch {
		case code == "!!":
			s.Ignored = append(s.Ignored, path)
		case code == "??" && strings.HasSuffix(path, "/"):
			s.Nested = append(s.Nested, strings.TrimSuffix(path, "/"))
		case strings.ContainsAny(code[1:], "DT") && s.isRepository(path): // in the place of a tracked file
			s.Nested = append(s.Nested, path)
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

func (s *scanner) isRepository(path string) bool {
	info, err := os.Lstat(filepath.Join(s.worktree.Path, path))
	return err == nil && info.IsDir() && fsutil.Exists(filepath.Join(s.worktree.Path, path, ".git"))
}
