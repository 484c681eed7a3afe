package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fl/lib/fault"
	"fl/lib/fsutil"
)

// Worktree is one checkout of a repository.
//
// Linked ones are read from the files that gitrepository-layout(5) describes, because
// `git worktree list` does not say which folder holds each one's index and HEAD.
type Worktree struct {
	Path   string
	GitDir string
	Branch string // "" when HEAD is detached
	Owner  string // the id of the task that it belongs to, if any

	// Confine is set if what is in the worktree must not run outside a sandbox. It returns the settings that see to that.
	Confine func() ([]string, error)
}

// ownerFile ties a worktree to its task across moves and renames, and is gone if it is made anew.
const ownerFile = "fl-task"

func line(dir, name string) string {
	content, _ := fsutil.Read(dir + "/" + name)
	return strings.TrimSuffix(string(content), "\n")
}

func checkedOut(ctx context.Context, gitDir string) string {
	ref := strings.TrimPrefix(line(gitDir, "HEAD"), "ref: ")
	if ref == Heads+".invalid" { // the real one is in a reftable
		ref, _ = In(gitDir).Output(ctx, "--git-dir=.", "symbolic-ref", "--quiet", "HEAD")
	}
	if name, ok := strings.CutPrefix(ref, Heads); ok {
		return name
	}
	return ""
}

// Primary returns the repository's own checkout. For a bare repository only its Branch has meaning.
func (r *Repo) Primary(ctx context.Context) *Worktree {
	return &Worktree{Path: r.Root, GitDir: r.Common, Branch: checkedOut(ctx, r.Common)}
}

// Linked returns the linked worktrees, including those whose directory is gone.
func (r *Repo) Linked(ctx context.Context) ([]*Worktree, error) {
	names, err := fsutil.List(r.LinkedDir())
	var linked []*Worktree
	for _, name := range names {
		if w := ReadWorktree(ctx, r.LinkedDir()+"/"+name); w != nil {
			linked = append(linked, w)
		}
	}
	return linked, err
}

// LinkedAt returns the linked worktree whose directory that is, or nil.
func (r *Repo) LinkedAt(ctx context.Context, path string) *Worktree {
	if gitDir := Pointer(path); filepath.Dir(gitDir) == r.LinkedDir() {
		if w := ReadWorktree(ctx, gitDir); w != nil && w.Path == path {
			return w
		}
	}
	return nil
}

// ReadWorktree returns the linked worktree whose git directory that is, or nil.
func ReadWorktree(ctx context.Context, gitDir string) *Worktree {
	dotGit := line(gitDir, "gitdir")
	if dotGit == "" {
		return nil
	}
	return &Worktree{Path: filepath.Dir(absolute(gitDir, dotGit)), GitDir: gitDir, Branch: checkedOut(ctx, gitDir), Owner: line(gitDir, ownerFile)}
}

// Checkout returns the worktree that has branch checked out, or is rebasing or bisecting it, or nil.
func (r *Repo) Checkout(ctx context.Context, branch string) (*Worktree, error) {
	all, err := r.Linked(ctx)
	if err != nil {
		return nil, err
	}
	bare, err := r.Enabled(ctx, "core.bare")
	if !bare {
		all = append([]*Worktree{r.Primary(ctx)}, all...)
	}
	for _, w := range all {
		if w.Branch == branch || w.Branch == "" && w.Borrowed() == branch {
			return w, err
		}
	}
	return nil, err
}

// SetOwner marks the worktree as belonging to a task.
func (w *Worktree) SetOwner(id string) error {
	w.Owner = id
	return os.WriteFile(filepath.Join(w.GitDir, ownerFile), []byte(id+"\n"), 0o666)
}

// Pointer returns the git directory that the .git file in dir names, or "".
func Pointer(dir string) string {
	target, ok := strings.CutPrefix(line(dir, ".git"), "gitdir: ")
	if !ok {
		return ""
	}
	return absolute(dir, target)
}

// Link points a worktree and its git directory at each other. Paths that git had made relative stay so.
func (w *Worktree) Link() error {
	forth, back := w.GitDir, filepath.Join(w.Path, ".git")
	if was := line(w.GitDir, "gitdir"); was != "" && !filepath.IsAbs(was) {
		path, err := filepath.EvalSymlinks(w.Path)
		if err != nil {
			return err
		}
		forth, _ = filepath.Rel(path, w.GitDir) // both are absolute
		back, _ = filepath.Rel(w.GitDir, filepath.Join(path, ".git"))
	}
	return errors.Join(os.WriteFile(filepath.Join(w.Path, ".git"), []byte("gitdir: "+forth+"\n"), 0o666),
		os.WriteFile(filepath.Join(w.GitDir, "gitdir"), []byte(back+"\n"), 0o666))
}

// Missing reports whether the worktree's directory is gone. When that cannot be told, it is not.
func (w *Worktree) Missing() bool {
	_, err := os.Lstat(w.Path)
	return errors.Is(err, fs.ErrNotExist)
}

// Verify checks that git, run in the worktree's directory, would work on this worktree and no other.
func (w *Worktree) Verify() error {
	named, err := os.Stat(Pointer(w.Path))
	own, _ := os.Stat(w.GitDir)
	if err != nil || !os.SameFile(named, own) {
		return fault.New(fault.Failed, "%s is no longer linked to its repository", w.Path).
			Hint("in the repository, run: git worktree repair")
	}
	return nil
}

// Git returns a Git bound to this worktree, which cannot fall back to a repository above it.
func (w *Worktree) Git() Git {
	g := Git{dir: w.Path, options: []string{"--git-dir=" + w.GitDir, "--work-tree=" + w.Path}}
	if w.Confine == nil {
		return g
	}
	settings, err := w.Confine()
	g.refusal = err
	return g.Hookless().Config(settings...)
}

// Admin returns a Git for the worktree's HEAD and index, which works even when its directory is gone.
func (w *Worktree) Admin() Git { return Git{dir: w.GitDir, options: []string{"--git-dir=" + w.GitDir}} }

// IndexFile returns the path of the worktree's index.
func (w *Worktree) IndexFile() string { return filepath.Join(w.GitDir, "index") }

// Locked reports whether `git worktree lock` protects the worktree.
func (w *Worktree) Locked() bool { return fsutil.Exists(filepath.Join(w.GitDir, "locked")) }

// Operation names the git operation that is in progress in the worktree, or returns "".
func (w *Worktree) Operation() string {
	for _, sign := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"},
		{"REVERT_HEAD", "revert"}, {"sequencer", "cherry-pick"}, {"BISECT_LOG", "bisect"},
	} {
		if fsutil.Exists(filepath.Join(w.GitDir, sign[0])) {
			return sign[1]
		}
	}
	if fsutil.Exists(filepath.Join(w.GitDir, "reftable")) { // which keeps these two in place of files
		for _, sign := range [][2]string{{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}} {
			if commit, _ := w.Admin().Resolve(context.Background(), sign[0]); commit != "" {
				return sign[1]
			}
		}
	}
	return ""
}

// MayHaveRebased reports whether HEAD's reflog could tell of a rebase. It runs no git.
func (w *Worktree) MayHaveRebased() bool {
	return strings.Contains(line(w.GitDir, "logs/HEAD"), "rebase") || fsutil.Exists(filepath.Join(w.GitDir, "reftable"))
}

// Borrowed returns the branch that a rebase or bisect detached HEAD from, and will return to.
func (w *Worktree) Borrowed() string {
	for _, name := range []string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"} {
		if ref := line(w.GitDir, name); ref != "" {
			return strings.TrimPrefix(ref, Heads)
		}
	}
	return ""
}

// Head returns the commit that the worktree is really on, or "" on an unborn branch. Refs may be unread.
func (w *Worktree) Head(ctx context.Context, refs Refs) (string, error) {
	if w.Branch != "" && refs.Tips != nil {
		return refs.Tips[w.Branch], nil
	}
	return w.Admin().Resolve(ctx, "HEAD")
}
