package snapshot

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/deps"
	"fl/lib/git"
	"fl/lib/lookup"
)

// maxUntrackedSize is the size above which a file that nobody added is held back.
const maxUntrackedSize = 20_000_000

// holdRules decides which files of one worktree are held back.
type holdRules struct {
	git          git.Git
	worktree     *git.Worktree
	skipWorktree map[string]bool
	gitlinks     map[string]string     // the commit that the index names for each submodule
	folders      map[string]folderKind // each folder that has been looked at
}

func (s *scanner) newHoldRules(special specialEntries) *holdRules {
	return &holdRules{
		git:          s.git,
		worktree:     s.worktree,
		skipWorktree: lookup.Set(special.skipWorktree),
		gitlinks:     special.gitlinks,
		folders:      map[string]folderKind{},
	}
}

// holdsUntracked reports whether an untracked path is held back, and how.
func (r *holdRules) holdsUntracked(ctx context.Context, file string) (heldFile, bool) {
	kind := r.kindOf(ctx, path.Dir(file))
	held := heldFile{path: file, folder: kind.heldFolder}
	if kind.generated {
		return held, true
	}
	info, err := os.Lstat(filepath.Join(r.worktree.Path, file))
	if err != nil || info.IsDir() {
		return held, false
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		return held, linksOutside(r.worktree.Path, file)
	}
	return held, isSecret(file) || info.Size() > maxUntrackedSize
}

// holdsEdit reports whether the way in which a tracked path differs from the index is held back.
func (r *holdRules) holdsEdit(ctx context.Context, file string) bool {
	if r.skipWorktree[file] {
		return true
	}
	named := r.gitlinks[file]
	return named != "" && isBehind(ctx, r.worktree.Submodule(file), named)
}

// folderKind says whether a folder belongs to dependencies or build output.
type folderKind struct {
	generated  bool   // it is such a folder, or is in one
	heldFolder string // the topmost such folder at or above it in which nothing is tracked, with a slash
}

func (r *holdRules) kindOf(ctx context.Context, dir string) folderKind {
	kind, known := r.folders[dir]
	if known || dir == "." {
		return kind
	}
	kind = r.kindBelow(ctx, r.kindOf(ctx, path.Dir(dir)), dir)
	r.folders[dir] = kind
	return kind
}

// kindBelow returns the kind of a folder, given that of its parent.
func (r *holdRules) kindBelow(ctx context.Context, parent folderKind, dir string) folderKind {
	if parent.heldFolder != "" {
		return parent
	}
	if !parent.generated && !deps.IsGenerated(filepath.Join(r.worktree.Path, dir)) {
		return parent
	}
	hasTrackedFiles := r.git.Run(ctx, "ls-files", "--error-unmatch", "--", dir) == nil
	if !hasTrackedFiles {
		return folderKind{generated: true, heldFolder: dir + "/"}
	}
	if name := path.Base(dir); name == "vendor" || name == "venv" { // projects also use these names for what they do commit
		return parent
	}
	return folderKind{generated: true}
}

var (
	secretPatterns = []string{
		".env*", "*.env", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*",
		"*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore",
		".netrc", ".pgpass", ".pypirc", ".git-credentials",
	}
	// harmlessWords in a name, as in .env.example, say that the file is meant to be shared.
	harmlessWords = []string{"example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema", "pub"}
	// sourceEndings tell code about keys, such as id_rsa_test.go, from a key.
	sourceEndings = []string{".c", ".cpp", ".cs", ".go", ".h", ".java", ".js", ".md", ".php", ".py", ".rb", ".rs", ".sh", ".ts"}
)

// isSecret reports whether a file has a name that secrets usually have.
func isSecret(file string) bool {
	name := strings.ToLower(path.Base(file))
	isSource := strings.HasPrefix(name, "id_") && slices.Contains(sourceEndings, path.Ext(name))
	if isSource || strings.HasSuffix(name, ".d.ts") {
		return false
	}
	for _, word := range strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' }) {
		if slices.Contains(harmlessWords, word) {
			return false
		}
	}
	for _, pattern := range secretPatterns {
		if matched, _ := path.Match(pattern, name); matched {
			return true
		}
	}
	return false
}

// linksOutside reports whether a path below root is a link that leaves root, and so would point elsewhere in another checkout.
func linksOutside(root, link string) bool {
	target, err := os.Readlink(filepath.Join(root, link))
	if err != nil {
		return false
	}
	return filepath.IsAbs(target) || !filepath.IsLocal(filepath.Join(filepath.Dir(link), target))
}
