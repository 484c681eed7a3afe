// Package spare keeps one checkout of a large repository ready, so that a spawn need only move it into place.
//
// It is in fl's folder in the git directory, where git does not list it and editors do not look. No hook or filter
// runs for it: filtered files are left out, and are written, like all that has changed since, once it is in its place.
package spare

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/state"
)

// Pays reports whether a checkout that has this worktree's files takes long enough to be worth keeping a spare of.
func Pays(w *git.Worktree) bool {
	const indexOfManyFiles = 100 << 10 // about 1,200
	info, err := os.Stat(w.IndexFile())
	return err == nil && info.Size() > indexOfManyFiles
}

// spare is a repository's.
type spare struct{ *git.Repo }

func (s spare) path(name string) string { return s.Private("spare", name) }

// checkout returns the spare's files and its index. It has no HEAD, so git cannot run on it.
func (s spare) checkout() *git.Worktree {
	return &git.Worktree{Path: s.path("files"), GitDir: s.path("")}
}

// ready is the file that says what a whole spare is a checkout of, and under which settings.
const ready = "ready"

// partial follows the commit there if filtered files have been left out.
const partial = "-"

func (s spare) lock(ctx context.Context, limit time.Duration) (unlock func(), err error) {
	if !fsutil.Exists(s.Common) {
		return nil, os.ErrNotExist
	}
	return state.Lock(ctx, s.Private("spare.lock"), limit)
}

// conditions stands for all that decides how git writes a file, other than the attributes in the commit.
func (s spare) conditions(ctx context.Context) string {
	settings, _ := s.Config(ctx)
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if strings.HasPrefix(name, "core.") || strings.HasPrefix(name, "index.") || strings.HasPrefix(name, "feature.") || strings.HasPrefix(name, "includeif.") {
			fmt.Fprintln(hash, name, settings[name])
		}
	}
	for _, file := range s.RuleFiles(ctx, s.Root, "attributes") {
		content, _ := os.ReadFile(file)
		hash.Write(content)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Take moves the spare into a worktree that has no files yet, and reports whether that is now a checkout of commit.
// If not, it is left for git to fill. Update has git bring the files that it finds there to the commit.
func Take(ctx context.Context, repo *git.Repo, w *git.Worktree, commit string, update func() error) (bool, error) {
	s := spare{repo}
	label, _ := os.Stat(s.path(ready))
	if label == nil {
		return false, nil
	}
	taken, made := time.Now().Add(-fsutil.ClockTick), s.claim(ctx, w, commit)
	if made == "" {
		return false, nil
	}
	if made != commit {
		if err := update(); err != nil {
			return false, err
		}
	}
	if freshen(w, len(commit)/2, func(changed time.Time) bool { return changed.After(label.ModTime()) && changed.Before(taken) }) {
		return true, nil
	}
	names, err := fsutil.List(w.Path) // it has been meddled with, so none of it is kept
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == git.DotGit }) {
		err = errors.Join(err, os.RemoveAll(filepath.Join(w.Path, name)))
	}
	return false, errors.Join(err, os.RemoveAll(w.IndexFile()))
}

// claim returns the commit that the spare was made at, or "" if there is none that will do.
func (s spare) claim(ctx context.Context, w *git.Worktree, commit string) (made string) {
	unlock, err := s.lock(ctx, 0)
	if err != nil {
		return ""
	}
	defer unlock()
	label, _ := os.ReadFile(s.path(ready))
	made, conditions, _ := strings.Cut(string(label), " ")
	if os.Remove(s.path(ready)) != nil || conditions != s.conditions(ctx) || !sameKind(s.path("files"), w.Path) || w.HasOwnConfig() {
		return ""
	}
	if from := strings.TrimSuffix(made, partial); from != commit && s.Git().Run(ctx, "diff-tree", "-r", "--quiet", from, commit, "--", ":(top,glob)**/.gitattributes") != nil {
		return ""
	}
	link, moved := git.DotGitIn(w.Path), git.DotGitIn(s.path("files"))
	if os.Rename(link, moved) != nil {
		return ""
	}
	if unix.Rename(s.path("files"), w.Path) != nil { // os.Rename will not replace a folder, even an empty one
		_ = os.Rename(moved, link) // if this fails, so does the checkout
		return ""
	}
	if os.Rename(s.checkout().IndexFile(), w.IndexFile()) != nil {
		return ""
	}
	return made
}

// sameKind reports whether two new folders got the same mode and group, as they do under one umask.
func sameKind(a, b string) bool {
	var first, second unix.Stat_t
	return unix.Stat(a, &first) == nil && unix.Stat(b, &second) == nil && first.Mode == second.Mode && first.Gid == second.Gid
}

// freshen gives the files the time of now, as a checkout would, since build tools go by it. The index is told, or git
// would read each again. It reports whether every file was just as the index had it, and no folder had changed while it was kept.
func freshen(w *git.Worktree, hashSize int, whileKept func(time.Time) bool) bool {
	data, _ := os.ReadFile(w.IndexFile())
	entries, _, plain := git.ParseIndex(data, hashSize)
	var group errgroup.Group
	for part := range slices.Chunk(entries, len(entries)/runtime.NumCPU()+1) {
		group.Go(func() error { return touch(w.Path, part, whileKept) })
	}
	if group.Wait() != nil || !plain {
		return false
	}
	git.SealIndex(data, hashSize)
	return os.WriteFile(w.IndexFile(), data, 0o666) == nil
}

func touch(root string, entries []git.IndexEntry, whileKept func(time.Time) bool) (err error) {
	folder, current := -1, "?"
	defer func() { _ = unix.Close(folder) }()
	for _, entry := range entries {
		dir, name := filepath.Split(entry.Path)
		var st unix.Stat_t
		if dir != current {
			_ = unix.Close(folder)
			if folder, err = unix.Open(root+"/"+dir, fsutil.SearchOnly|unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err != nil {
				return err
			}
			if current = dir; unix.Fstat(folder, &st) != nil || whileKept(time.Unix(st.Mtim.Unix())) {
				return errors.New(dir + " has been changed")
			}
		}
		if err := unix.Fstatat(folder, name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil || !entry.Matches(&st) && !entry.IsSubmodule() {
			return errors.New(entry.Path + " has been changed")
		}
		if err := errors.Join(unix.UtimesNanoAt(folder, name, nil, unix.AT_SYMLINK_NOFOLLOW), unix.Fstatat(folder, name, &st, unix.AT_SYMLINK_NOFOLLOW)); err != nil {
			return err
		}
		entry.SetTimes(&st)
	}
	return nil
}

// Make checks out a spare at a branch, unless there is one or it would not serve. It is for a worktree like model.
func Make(ctx context.Context, repo *git.Repo, branch string, model *git.Worktree) error {
	s := spare{repo}
	unlock, err := s.lock(ctx, 0)
	if err != nil {
		return nil //nolint:nilerr // another is at it
	}
	defer unlock()
	if fsutil.Exists(s.path(ready)) {
		return nil
	}
	commit, err := repo.Git().Resolve(ctx, git.Heads+branch)
	if err = errors.Join(err, os.RemoveAll(s.path(""))); err != nil || commit == "" || !s.serves(model, len(commit)/2) {
		return err
	}
	if whole, err := s.checkOut(ctx, commit); err != nil {
		return errors.Join(err, os.RemoveAll(s.path("")))
	} else if !whole {
		commit += partial
	}
	return fsutil.Replace(s.path(ready), []byte(commit+" "+s.conditions(ctx)))
}

// serves rules out sparse and split indexes, a move between filesystems, and a disk with no room to spare.
func (s spare) serves(model *git.Worktree, hashSize int) bool {
	data, _ := os.ReadFile(model.IndexFile())
	entries, _, plain := git.ParseIndex(data, hashSize)
	var size uint64
	for _, entry := range entries {
		size += uint64(entry.Field(git.FieldSize)) + 4096
	}
	var disk unix.Statfs_t
	return plain && !model.HasOwnConfig() && fsutil.SameMount(s.Common, model.Path) &&
		unix.Statfs(s.Common, &disk) == nil && disk.Bavail*uint64(disk.Bsize) > 10*size
}

func (s spare) checkOut(ctx context.Context, commit string) (whole bool, err error) {
	w := s.checkout()
	g := (&git.Worktree{Path: w.Path, GitDir: s.Common}).Git().Index(w.IndexFile()).Hookless().Config("core.untrackedCache=false")
	if err := os.MkdirAll(w.Path, 0o777); err != nil {
		return false, err
	}
	if err := g.Run(ctx, "read-tree", "--no-recurse-submodules", commit); err != nil {
		return false, err
	}
	unfiltered, err := g.Output(ctx, "ls-files", "-z", "--", ":(attr:!filter)")
	if err == nil {
		err = g.Feed(unfiltered).Run(ctx, "checkout-index", "--index", "-z", "--stdin")
	}
	if err != nil {
		return false, err
	}
	all, err := g.Output(ctx, "ls-files", "-z")
	return all == unfiltered, errors.Join(err, git.RefreshIndex(ctx, g, w.IndexFile()))
}

// Drop deletes the spare, if it is older than age, and reports whether there was one to delete.
func Drop(ctx context.Context, repo *git.Repo, age time.Duration) (dropped bool, err error) {
	s := spare{repo}
	if info, err := os.Stat(s.path("")); err != nil || time.Since(info.ModTime()) < age {
		return false, nil //nolint:nilerr // there is none
	}
	unlock, err := s.lock(ctx, time.Minute)
	if err != nil {
		return false, err
	}
	defer unlock()
	return os.Remove(s.path(ready)) == nil, os.RemoveAll(s.path(""))
}
