package git

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"fl/lib/fsutil"
)

// This file answers other packages' questions about git's own files and folders, by gitrepository-layout(5). It runs no git.

// DotGit is the name, at the top of a checkout, of its git directory or of the file that points to that.
const DotGit = ".git"

// MessageFile is where, from the top of a standalone checkout, commit hooks expect the message.
const MessageFile = DotGit + "/COMMIT_EDITMSG"

// DefaultHooks returns the folder from which a standalone checkout takes its hooks, unless a setting names another.
func (w *Worktree) DefaultHooks() string { return filepath.Join(w.GitDir, "hooks") }

// ConfigFile returns the path of the repository's own settings.
func (r *Repo) ConfigFile() string { return filepath.Join(r.Common, "config") }

// DotGitIn returns the path of DotGit in a folder.
func DotGitIn(dir string) string { return filepath.Join(dir, DotGit) }

// IsCheckout reports whether dir is the top of a checkout, of whichever repository.
func IsCheckout(dir string) bool { return fsutil.Exists(DotGitIn(dir)) }

// Standalone returns the checkout at dir that has, or is to have, its git directory inside it.
func Standalone(dir string) *Worktree { return &Worktree{Path: dir, GitDir: DotGitIn(dir)} }

// Submodule returns the checkout of one of the worktree's submodules, confined as the worktree is.
func (w *Worktree) Submodule(path string) *Worktree {
	submodule := Standalone(filepath.Join(w.Path, path))
	if gitDir := Pointer(submodule.Path); gitDir != "" {
		submodule.GitDir = gitDir
	}
	submodule.Confine = w.Confine
	return submodule
}

// LinkedDir returns the folder that holds the git directories of the linked worktrees. It is missing until there is one.
func (r *Repo) LinkedDir() string { return r.Common + "/worktrees" }

// Created returns when a linked worktree was added, or the zero time if there is no telling.
func (w *Worktree) Created() time.Time {
	info, err := os.Stat(w.GitDir + "/commondir") // git writes it once
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// HasOwnConfig reports whether the worktree has settings besides the repository's, as a sparse checkout does.
func (w *Worktree) HasOwnConfig() bool { return fsutil.Exists(w.GitDir + "/config.worktree") }

// StatusRules returns the files, outside a worktree and the repository's settings, that decide what git sees in the worktree.
// They need not exist.
func (r *Repo) StatusRules(ctx context.Context, w *Worktree) []string {
	own := []string{w.GitDir + "/config.worktree", w.GitDir + "/info/sparse-checkout"}
	return slices.Concat(own, r.RuleFiles(ctx, w.Path, "ignore"), r.RuleFiles(ctx, w.Path, "attributes"))
}

// StatusBases returns the files that decide what git compares a worktree with. They need not exist.
// HEAD's reflog is among them, since it shows a HEAD that has moved and then moved back.
func (r *Repo) StatusBases(w *Worktree) []string {
	return []string{w.IndexFile(), w.GitDir + "/logs/HEAD", r.Common + "/shallow"}
}

// WithScratchObjects returns a Git that reads the repository's objects, but writes new ones to a folder of the caller's.
func (g Git) WithScratchObjects(r *Repo, dir string) (Git, error) {
	if err := fsutil.Replace(dir+"/info/alternates", []byte(r.Common+"/objects")); err != nil {
		return g, fmt.Errorf("make a scratch object store: %w", err)
	}
	return g.Env("GIT_OBJECT_DIRECTORY=" + dir), nil
}

// HasObjects reports whether gitDir has an object store of its own.
func HasObjects(gitDir string) bool { return fsutil.Exists(filepath.Join(gitDir, "objects")) }

// submodulesDir is the folder of a git directory into which git clones submodules.
const submodulesDir = "modules"

// SubmoduleStore returns where gitDir keeps the git directory of the submodule with that name.
func SubmoduleStore(gitDir, name string) string { return filepath.Join(gitDir, submodulesDir, name) }

// SubmoduleStoreNames lists the submodules that gitDir has cloned, nested ones too, by the names that SubmoduleStore takes.
func SubmoduleStoreNames(gitDir string) []string {
	var names []string
	top := filepath.Join(gitDir, submodulesDir)
	_ = filepath.WalkDir(top, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil //nolint:nilerr // most git directories have no such folder
		}
		if !HasObjects(dir) || !fsutil.Exists(filepath.Join(dir, "HEAD")) {
			return nil // a name with a slash makes folders above its store
		}
		name := dir[len(top)+1:]
		names = append(names, name)
		for _, nested := range SubmoduleStoreNames(dir) {
			names = append(names, SubmoduleStore(name, nested))
		}
		return fs.SkipDir
	})
	return names
}

// ClearGitDir empties the git directory of a Standalone checkout. Only the index stays, which says what need not be
// written again, and if keepSubmodules is set the submodules that git has cloned.
func (w *Worktree) ClearGitDir(keepSubmodules bool) error {
	if info, err := os.Lstat(w.GitDir); err != nil || !info.IsDir() {
		return os.RemoveAll(w.GitDir)
	}
	entries, err := os.ReadDir(w.GitDir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Name() == "index" && entry.Type().IsRegular() {
			continue
		}
		if entry.Name() == submodulesDir && keepSubmodules {
			continue
		}
		if err := fsutil.RemoveTree(filepath.Join(w.GitDir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
