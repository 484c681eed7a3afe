package review

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fl/lib/deps"
	"fl/lib/git"
	"fl/lib/small"
)

// Some files are in a worktree without anybody having meant them for history. They are held back: no snapshot has them,
// so they never reach the object store. Adding one to git says that it is meant.

// maxUnadded is the size above which a file that nobody added is held back.
const maxUnadded = 20_000_000

// heldFile is one that is held back.
type heldFile struct {
	path    string
	folder  string // the dependency folder that it is in, with a slash, or ""
	tracked bool   // it is an edit: under skip-worktree, or of a submodule that was never brought up to date
	flagged bool   // it is the first of those
}

// isSecret reports whether a file has a name that secrets usually have.
func isSecret(file string) bool {
	name := strings.ToLower(path.Base(file))
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	for _, harmless := range []string{"example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema", "pub"} {
		if slices.Contains(words, harmless) {
			return false
		}
	}
	for _, pattern := range []string{
		".env*", "*.env", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore",
		".netrc", ".pgpass", ".pypirc", ".git-credentials",
	} {
		if matched, _ := path.Match(pattern, name); matched {
			return true
		}
	}
	return false
}

// leavesWorktree reports whether a link, at a path in a worktree, would point elsewhere in another checkout.
func leavesWorktree(root, link string) bool {
	target, err := os.Readlink(filepath.Join(root, link))
	return err == nil && (filepath.IsAbs(target) || !filepath.IsLocal(filepath.Join(filepath.Dir(link), target)))
}

// unmeant decides which files of a worktree are held back.
type unmeant struct {
	root    string
	skipped map[string]bool
	tracks  func(dir string) bool
	lags    func(submodule string) bool
	folders map[string]string // for each folder that has been looked at, the dependency folder that it is in
}

// holdUntracked returns how an untracked path is held back, if it is.
func (u unmeant) holdUntracked(file string) (held heldFile, ok bool) {
	held = heldFile{path: file, folder: u.dependencyFolder(path.Dir(file))}
	if held.folder != "" {
		return held, true
	}
	info, err := os.Lstat(filepath.Join(u.root, file))
	switch {
	case err != nil || info.IsDir():
		return held, false
	case info.Mode()&fs.ModeSymlink != 0:
		return held, leavesWorktree(u.root, file)
	}
	return held, isSecret(file) || info.Size() > maxUnadded
}

func (u unmeant) dependencyFolder(dir string) string {
	folder, known := u.folders[dir]
	if known || dir == "." {
		return folder
	}
	folder = u.dependencyFolder(path.Dir(dir))
	if folder == "" && deps.IsGenerated(filepath.Join(u.root, dir)) && !u.isCommitted(dir) {
		folder = dir + "/"
	}
	u.folders[dir] = folder
	return folder
}

// isCommitted reports whether a folder has one of the names that projects also use for what they do commit, and is so used.
func (u unmeant) isCommitted(dir string) bool {
	name := path.Base(dir)
	return (name == "vendor" || name == "venv") && u.tracks(dir)
}

// isUnmeantEdit reports whether the way in which a tracked path differs from the index is held back.
func (u unmeant) isUnmeantEdit(path string) bool { return u.skipped[path] || u.lags(path) }

func (s *scanner) newUnmeant(ctx context.Context, skipped []string, gitlinks map[string]string) unmeant {
	u := unmeant{root: s.worktree.Path, skipped: small.Set(skipped), folders: map[string]string{}}
	u.tracks = func(dir string) bool { return s.Run(ctx, "ls-files", "--error-unmatch", "--", dir) == nil }
	u.lags = func(path string) bool {
		return gitlinks[path] != "" && lags(ctx, submoduleAt(s.worktree, path), gitlinks[path])
	}
	return u
}

// Held returns the paths that are held back. A dependency folder stands for all that is in it, and ends in a slash.
func (f Files) Held() []string {
	paths := []string{}
	for _, file := range f.held {
		if file.folder == "" {
			paths = append(paths, file.path)
		} else if len(paths) == 0 || paths[len(paths)-1] != file.folder {
			paths = append(paths, file.folder)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// HeldWork returns those of them that may be somebody's work: all but dependency folders, submodules and links.
func (s *Snapshot) HeldWork() []string {
	return slices.DeleteFunc(s.Held(), func(file string) bool {
		return strings.HasSuffix(file, "/") || slices.Contains(s.Submodules, file) || leavesWorktree(s.Worktree.Path, file)
	})
}

// HiddenEdits returns those of them that are edits under skip-worktree.
func (f Files) HiddenEdits() (paths []string) {
	for _, file := range f.held {
		if file.flagged {
			paths = append(paths, file.path)
		}
	}
	return paths
}

// heldTracked returns the tracked paths that count as the index has them, whatever is on disk.
func (f Files) heldTracked() []string {
	paths := slices.Clone(f.shadowed)
	for _, file := range f.held {
		if file.tracked {
			paths = append(paths, file.path)
		}
	}
	return paths
}

// admit makes the held files that are wanted a part of the work after all, and returns them.
func (f *Files) admit(wanted func(path string) bool) (admitted []string) {
	var rest []heldFile
	for _, file := range f.held {
		switch {
		case !wanted(file.path) || strings.HasSuffix(file.path, "/"): // another repository can never be
			rest = append(rest, file)
			continue
		case file.tracked:
			f.changed, f.edited = append(f.changed, file.path), append(f.edited, file.path)
		default:
			f.Untracked = append(f.Untracked, file.path)
		}
		admitted = append(admitted, file.path)
		f.Dirty = true
	}
	f.held = rest
	replaced := small.NewPathSet(admitted)
	f.shadowed = slices.DeleteFunc(slices.Clone(f.shadowed), replaced.Covers)
	return admitted
}

// admitMoved admits the held files that are deleted ones under a new name. History has them already, and would lose them.
func (s *scanner) admitMoved(ctx context.Context) error {
	if len(s.held) == 0 || len(s.deleted) == 0 {
		return nil
	}
	records, err := s.Records(ctx, append([]string{"ls-tree", "-r", "-z", "--long", s.head, "--"}, fewOrAll(s.deleted)...)...)
	deleted := small.Set(s.deleted)
	blobsBySize := map[string][]string{}
	for _, record := range records {
		description, file, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(description); deleted[file] {
			blobsBySize[fields[3]] = append(blobsBySize[fields[3]], fields[2])
		}
	}
	moved := map[string]bool{}
	for _, file := range s.held {
		if file.folder != "" || file.tracked || slices.Contains(s.changed, file.path) { // the last is what git rm --cached leaves
			continue
		}
		onDisk := filepath.Join(s.worktree.Path, file.path)
		if info, err := os.Lstat(onDisk); err == nil && info.Mode().IsRegular() {
			moved[file.path] = slices.ContainsFunc(blobsBySize[strconv.FormatInt(info.Size(), 10)], func(blob string) bool {
				return git.IsBlob(onDisk, info.Size(), blob)
			})
		}
	}
	s.admit(func(file string) bool { return moved[file] })
	return err
}

// admitLanded admits the held files that an earlier merge of the task was told to include. Without them, the next would delete them.
func (s *scanner) admitLanded(ctx context.Context, landed string) error {
	if len(s.held) == 0 || landed == "" {
		return nil
	}
	differences, err := s.Differences(ctx, s.head, landed)
	inTarget := map[string]bool{}
	for _, d := range differences {
		inTarget[d.New.Path] = d.New.Mode != git.ModeAbsent
	}
	s.admit(func(file string) bool { return inTarget[file] })
	return err
}

// Includes reports whether a file is at or below one of the paths that the user has asked for.
func (w Work) Includes(file string) bool {
	return slices.ContainsFunc(w.Include, func(wanted string) bool { return wanted == "." || small.Within(file, wanted) })
}
