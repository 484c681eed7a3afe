// Package spare keeps the files of the next worktree ready, so that a spawn need only move them into place.
// It has two parts, each of which is kept if it has many files: a checkout, and copies of the included folders.
//
// They are in fl's folder in the git directory, where git does not list them and editors do not look. No hook or filter
// runs for the checkout: filtered files are left out, and are written, like all that has changed since, once it is in its place.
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
	"fl/lib/layout"
)

// Pays reports whether a checkout that has this worktree's files takes long enough to be worth keeping a spare of.
func Pays(w *git.Worktree) bool {
	const indexOfManyFiles = 100 << 10 // about 1,200
	info, err := os.Stat(w.IndexFile())
	return err == nil && info.Size() > indexOfManyFiles
}

// checkout returns the spare's files and its index. It has no HEAD, so git cannot run on it.
func (s spare) checkout() *git.Worktree {
	return &git.Worktree{Path: s.files(), GitDir: s.path("")}
}

// partial follows the commit in the ready file if filtered files have been left out.
const partial = "-"

// conditions stands for all that decides how git writes a file, other than the attributes in the commit.
func (s spare) conditions(ctx context.Context) string {
	settings, _ := s.Config(ctx)
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		switch section, _, _ := strings.Cut(name, "."); section {
		case "core", "index", "feature", "includeif":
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
	s := spare{Repo: repo, name: checkoutPart}
	label, _ := os.Stat(s.path(ready))
	if label == nil {
		return false, nil
	}
	taken := time.Now().Add(-fsutil.ClockTick)
	made := s.claim(ctx, w, commit)
	if made == "" {
		return false, nil
	}
	if made != commit {
		if err := update(); err != nil {
			return false, err
		}
	}
	whileKept := func(changed time.Time) bool { return changed.After(label.ModTime()) && changed.Before(taken) }
	if freshen(w, len(commit)/2, whileKept) {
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
	if os.Remove(s.path(ready)) != nil {
		return ""
	}
	if conditions != s.conditions(ctx) || !sameKind(s.files(), w.Path) || w.HasOwnConfig() {
		return ""
	}
	if !s.haveSameAttributes(ctx, strings.TrimSuffix(made, partial), commit) {
		return ""
	}
	link, moved := git.DotGitIn(w.Path), git.DotGitIn(s.files())
	if os.Rename(link, moved) != nil {
		return ""
	}
	if unix.Rename(s.files(), w.Path) != nil { // os.Rename will not replace a folder, even an empty one
		_ = os.Rename(moved, link) // if this fails, so does the checkout
		return ""
	}
	if os.Rename(s.checkout().IndexFile(), w.IndexFile()) != nil {
		return ""
	}
	return made
}

// haveSameAttributes reports whether two commits are known to have the same .gitattributes files.
func (s spare) haveSameAttributes(ctx context.Context, a, b string) bool {
	return a == b || s.Git().Run(ctx, "diff-tree", "-r", "--quiet", a, b, "--", ":(top,glob)**/.gitattributes") == nil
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
			current = dir
			if unix.Fstat(folder, &st) != nil || whileKept(time.Unix(st.Mtim.Unix())) {
				return errors.New(dir + " has been changed")
			}
		}
		if err := touchFile(folder, name, entry); err != nil {
			return err
		}
	}
	return nil
}

// touchFile gives a file in an open folder, and its entry, the time of now. It fails if the file is not as the entry has it.
func touchFile(folder int, name string, entry git.IndexEntry) error {
	var st unix.Stat_t
	if err := unix.Fstatat(folder, name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return err
	}
	if !entry.Matches(&st) && !entry.IsSubmodule() {
		return errors.New(entry.Path + " has been changed")
	}
	if err := unix.UtimesNanoAt(folder, name, nil, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return err
	}
	if err := unix.Fstatat(folder, name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return err
	}
	entry.SetTimes(&st)
	return nil
}

// Make checks out a spare at a branch, unless there is one or it would not serve. It is for a worktree like model.
func Make(ctx context.Context, repo *git.Repo, places layout.Folders, branch string, model *git.Worktree) error {
	s := spare{Repo: repo, name: checkoutPart}
	return s.makeUnlessReady(ctx, func() error { return s.fillCheckout(ctx, places, branch, model) })
}

func (s spare) fillCheckout(ctx context.Context, places layout.Folders, branch string, model *git.Worktree) error {
	commit, err := s.Git().Resolve(ctx, git.Heads+branch)
	if err != nil || commit == "" {
		return err
	}
	size, plain := checkoutSize(model, len(commit)/2)
	if !plain {
		return nil
	}
	if made, err := s.makeRoom(ctx, places, model, size); !made {
		return err
	}
	whole, err := s.checkOut(ctx, commit)
	if err != nil {
		return errors.Join(err, s.clear())
	}
	if !whole {
		commit += partial
	}
	return fsutil.Replace(s.path(ready), []byte(commit+" "+s.conditions(ctx)))
}

// checkoutSize returns the disk space that a worktree's tracked files take, and whether a spare could stand in for them.
// It could not for a sparse or a split index.
func checkoutSize(model *git.Worktree, hashSize int) (size uint64, plain bool) {
	data, _ := os.ReadFile(model.IndexFile())
	entries, _, plain := git.ParseIndex(data, hashSize)
	for _, entry := range entries {
		size += uint64(entry.Field(git.FieldSize)) + blockSize
	}
	return size, plain && !model.HasOwnConfig()
}

func (s spare) checkOut(ctx context.Context, commit string) (whole bool, err error) {
	w := s.checkout()
	g := (&git.Worktree{Path: w.Path, GitDir: s.Common}).Git().Index(w.IndexFile()).Hookless().Config("core.untrackedCache=false")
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
	if err != nil {
		return false, err
	}
	return all == unfiltered, git.RefreshIndex(ctx, g, w.IndexFile())
}
