package snapshot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fl/lib/deps"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/lookup"
)

// Some files are in a worktree without anybody having meant them for history. They are held back: no snapshot has them,
// so they never reach the object store. Adding one to git says that it is meant.

// maxUnadded is the size above which a file that nobody added is held back.
const maxUnadded = 20_000_000

// heldFile is one that is held back.
type heldFile struct {
	path    string
	folder  string // the folder that is held as a whole for it, with a slash, or ""
	tracked bool   // it is an edit: under skip-worktree, or of a submodule that was never brought up to date
	flagged bool   // it is the first of those
}

// sourceEndings tell code about keys, such as id_rsa_test.go, from a key.
var sourceEndings = []string{".c", ".cpp", ".cs", ".go", ".h", ".java", ".js", ".md", ".php", ".py", ".rb", ".rs", ".sh", ".ts"}

// isSecret reports whether a file has a name that secrets usually have.
func isSecret(file string) bool {
	name := strings.ToLower(path.Base(file))
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	isSource := strings.HasPrefix(name, "id_") && slices.Contains(sourceEndings, path.Ext(name))
	if isSource || strings.HasSuffix(name, ".d.ts") {
		return false
	}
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
	folders map[string]placing // for each folder that has been looked at
}

// holdUntracked returns how an untracked path is held back, if it is.
func (u unmeant) holdUntracked(file string) (held heldFile, ok bool) {
	place := u.place(path.Dir(file))
	held = heldFile{path: file, folder: place.whole}
	if place.generated {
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

// placing is what is known of a folder's place among dependencies.
type placing struct {
	generated bool   // it is a dependency folder, or is in one
	whole     string // the topmost such folder above it in which nothing is tracked, with a slash
}

func (u unmeant) place(dir string) placing {
	place, known := u.folders[dir]
	if known || dir == "." {
		return place
	}
	place = u.place(path.Dir(dir))
	if place.whole == "" && (place.generated || deps.IsGenerated(filepath.Join(u.root, dir))) {
		name := path.Base(dir)
		switch {
		case !u.tracks(dir):
			place = placing{generated: true, whole: dir + "/"}
		case name != "vendor" && name != "venv": // projects also use these names for what they do commit
			place.generated = true
		}
	}
	u.folders[dir] = place
	return place
}

// isUnmeantEdit reports whether the way in which a tracked path differs from the index is held back.
func (u unmeant) isUnmeantEdit(path string) bool { return u.skipped[path] || u.lags(path) }

func (s *scanner) newUnmeant(ctx context.Context, skipped []string, gitlinks map[string]string) unmeant {
	u := unmeant{root: s.worktree.Path, skipped: lookup.Set(skipped), folders: map[string]placing{}}
	u.tracks = func(dir string) bool { return s.Run(ctx, "ls-files", "--error-unmatch", "--", dir) == nil }
	u.lags = func(path string) bool {
		return gitlinks[path] != "" && lags(ctx, SubmoduleAt(s.worktree, path), gitlinks[path])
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
	replaced := fsutil.NewPathSet(admitted)
	f.shadowed = slices.DeleteFunc(slices.Clone(f.shadowed), replaced.Covers)
	return admitted
}

// admitMoved admits the held files that are deleted ones under a new name. History has them already, and would lose them.
func (s *scanner) admitMoved(ctx context.Context) error {
	if len(s.held) == 0 || len(s.deleted) == 0 {
		return nil
	}
	records, err := s.Records(ctx, append([]string{"ls-tree", "-r", "-z", "--long", s.head, "--"}, fewOrAll(s.deleted)...)...)
	deleted := lookup.Set(s.deleted)
	blobsBySize := map[int64][]string{}
	for _, record := range records {
		description, file, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(description); deleted[file] {
			size, _ := strconv.ParseInt(fields[3], 10, 64) // a submodule has none
			blobsBySize[size] = append(blobsBySize[size], fields[2])
		}
	}
	moved := map[string]bool{}
	for _, file := range s.held {
		if file.folder != "" || file.tracked || slices.Contains(s.changed, file.path) { // the last is what git rm --cached leaves
			continue
		}
		moved[file.path] = isAmong(filepath.Join(s.worktree.Path, file.path), blobsBySize)
	}
	s.admit(func(file string) bool { return moved[file] })
	return err
}

// isAmong reports whether git would store a file or a link as one of some blobs. It reads a file only if the size fits.
func isAmong(file string, blobsBySize map[int64][]string) bool {
	holds := func(content string) bool {
		return slices.ContainsFunc(blobsBySize[int64(len(content))], func(blob string) bool {
			return git.HashesTo(strings.NewReader(content), int64(len(content)), blob)
		})
	}
	if target, err := os.Readlink(file); err == nil {
		return holds(target)
	}
	info, err := os.Stat(file)
	if err != nil {
		return false
	}
	if slices.ContainsFunc(blobsBySize[info.Size()], func(blob string) bool { return git.IsBlob(file, info.Size(), blob) }) {
		return true
	}
	hash := sha256.New()
	pointer := func() string {
		return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n", hash.Sum(nil), info.Size())
	}
	if len(blobsBySize[int64(len(pointer()))]) == 0 {
		return false
	}
	content, err := os.Open(file)
	if err != nil {
		return false
	}
	defer content.Close()
	_, err = io.Copy(hash, content)
	return err == nil && holds(pointer())
}

// admitLanded admits the held files that an earlier merge of the task was told to include. Without them, the next would delete them.
func (s *scanner) admitLanded(ctx context.Context, landed string) error {
	inTarget, err := s.heldIn(ctx, landed)
	s.admit(func(file string) bool { return inTarget[file] })
	return err
}

// heldIn returns a set that has each held file which a commit, if there is one, has added to HEAD or changed.
func (s *scanner) heldIn(ctx context.Context, commit string) (map[string]bool, error) {
	if len(s.held) == 0 || commit == "" {
		return nil, nil
	}
	differences, err := s.Differences(ctx, s.head, commit)
	files := map[string]bool{}
	for _, d := range differences {
		files[d.New.Path] = d.New.Mode != git.ModeAbsent
	}
	return files, err
}

// Includes reports whether a file is at or below one of the paths that the user has asked for.
func (w Work) Includes(file string) bool {
	return slices.ContainsFunc(w.Include, func(wanted string) bool { return wanted == "." || fsutil.Within(file, wanted) })
}
