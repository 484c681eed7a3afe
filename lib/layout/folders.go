package layout

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"fl/lib/config"
	"fl/lib/fsutil"
	"fl/lib/git"
)

// Folders says where a repository's worktrees and side checkouts go.
type Folders struct {
	repo         *git.Repo
	template     string // an absolute path
	lastPartOnly bool   // the folder of fix/login is login, as agentrix has it
}

// usualDir is the folder beside a repository that has its worktrees by default.
func usualDir(repo *git.Repo) string { return strings.TrimSuffix(repo.Root, ".git") + ".worktrees" }

// FoldersOf reads the worktree-dir setting.
func FoldersOf(repo *git.Repo, c config.Config) (Folders, error) {
	value := c.Get(config.WorktreeDir)
	if value == "" {
		return defaultFolders(repo), nil
	}
	template, err := readTemplate(config.WorktreeDir, value, repo.Root)
	if err != nil {
		return Folders{}, err
	}
	template = fsutil.FromHome(template)
	if strings.HasPrefix(template, "~") {
		return Folders{}, badTemplate(config.WorktreeDir, value, "starts with ~, but not with ~/")
	}
	if !filepath.IsAbs(template) {
		template = filepath.Join(repo.Root, template)
	}
	f := Folders{repo: repo, template: filepath.Clean(template)}
	if problem := f.problem(); problem != "" {
		return Folders{}, badTemplate(config.WorktreeDir, value, problem)
	}
	return f, nil
}

func defaultFolders(repo *git.Repo) Folders {
	if _, _, found := orgAndRepo(repo.Root); found {
		return Folders{repo: repo, template: filepath.Join(filepath.Dir(repo.Root), nameMark), lastPartOnly: true}
	}
	return Folders{repo: repo, template: filepath.Join(usualDir(repo), nameMark)}
}

// problem says why no worktree can go where the template has it, or returns "".
func (f Folders) problem() string {
	if !strings.Contains(f.template, nameMark) {
		return "gives every task the same folder"
	}
	shared, _ := f.split()
	shared = fsutil.RealName(shared)
	if fsutil.Within(shared, f.repo.Common) {
		return "is inside the git directory"
	}
	if shared == f.repo.Root {
		return "puts worktrees among the repository's own files, and not in a folder of their own"
	}
	return ""
}

// split returns the folder that all of the checkouts are in, and the rest of the template.
func (f Folders) split() (shared, rest string) {
	beforeName, _, _ := strings.Cut(f.template, nameMark)
	end := strings.LastIndex(beforeName, "/") + 1
	return filepath.Clean(f.template[:end]), f.template[end:]
}

// Outside returns the default folders in place of ones that are inside the repository.
func (f Folders) Outside() Folders {
	shared, _ := f.split()
	if fsutil.Within(fsutil.RealName(shared), f.repo.Root) {
		return defaultFolders(f.repo)
	}
	return f
}

// Word returns what stands for a task's name in its path.
func (f Folders) Word(name string) string {
	if f.lastPartOnly {
		return filepath.Base(name)
	}
	return strings.ReplaceAll(name, "/", "-")
}

// Worktree returns the path that has that word for the name.
func (f Folders) Worktree(word string) string { return strings.ReplaceAll(f.template, nameMark, word) }

// Side returns the path of a side checkout. It is hidden, and as deep as a worktree, so relative paths lead to the same places.
// Outside the usual folder its name has a digest of the git directory: fl overwrites it, so it must be no one else's.
func (f Folders) Side(name string) string {
	shared, rest := f.split()
	if shared != usualDir(f.repo) {
		name = fmt.Sprintf("%s-%.4x", name, sha256.Sum256([]byte(f.repo.Common)))
	}
	return filepath.Join(shared, "."+strings.ReplaceAll(rest, nameMark, name))
}
