package syncing

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fl/lib/checkpoint"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/land"
	"fl/lib/lookup"
	"fl/lib/snapshot"
	"fl/lib/state"
)

// shift is a change of a worktree's files and index. It touches only the paths that differ, so the others keep their flags.
type shift struct {
	state.Shift
	worktree *git.Worktree
	files    []git.Difference
	index    []git.Difference

	begun, wroteFiles bool // how far apply has come
}

var errChanged = errors.New("a file changed meanwhile")

func planShift(ctx context.Context, w *git.Worktree, between state.Shift) (*shift, error) {
	files, err := w.Admin().Differences(ctx, between.From.Tree, between.To.Tree)
	if err != nil {
		return nil, fmt.Errorf("list the files that change: %w", err)
	}
	sh := &shift{Shift: between, worktree: w, files: files, index: files}
	if !sh.isLayered() {
		return sh, nil
	}
	sh.index, err = w.Admin().Differences(ctx, between.From.Index, between.To.Index)
	if err != nil {
		return nil, fmt.Errorf("list the staged files that change: %w", err)
	}
	return sh, nil
}

// isLayered reports whether the index and the files change in different ways.
func (sh *shift) isLayered() bool { return sh.From.Index != sh.From.Tree || sh.To.Index != sh.To.Tree }

func (sh *shift) git() git.Git { return sh.worktree.Git().Shielded().Hookless().Literal() }

func pathsOf(differences []git.Difference) []string {
	paths := make([]string, len(differences))
	for i, d := range differences {
		paths[i] = d.New.Path
	}
	return paths
}

// touches reports whether the shift changes any of those files, or puts something in their way.
func (sh *shift) touches(files []string) bool { return len(overlap(pathsOf(sh.files), files)) > 0 }

// overlap returns those of paths that are one of others, or are above or below one.
func overlap(paths, others []string) []string {
	set := fsutil.NewPathSet(others)
	return slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return !set.Covers(p) && !set.IsBelow(p) })
}

// vet refuses a shift that would write over what no snapshot has, or that a submodule cannot follow.
func (sh *shift) vet(ctx context.Context, t *fleet.Task, s *snapshot.Snapshot) error {
	if held := overlap(pathsOf(sh.files), slices.Concat(s.Held(), s.Nested)); len(held) > 0 {
		return fault.New(fault.Refused, "the sync of %s would overwrite files that are held back from its work: %s", t.Ref, fault.List(held)).
			Hint("move or commit them in %s, and sync again", t.Path)
	}
	if ignored := sh.ignoredInTheWay(s.Ignored); len(ignored) > 0 {
		return fault.New(fault.Refused, "the sync of %s would overwrite ignored files: %s", t.Ref, fault.List(ignored)).
			Hint("move them in %s, and sync again", t.Path)
	}
	if replaced := sh.replacedSubmodules(); len(replaced) > 0 {
		return fault.New(fault.Refused, "the sync of %s would put files in the place of submodules: %s", t.Ref, fault.List(replaced)).
			Hint("save any work in them, empty them with git submodule deinit in %s, and sync again", t.Path)
	}
	return sh.fetchSubmodules(ctx, t)
}

// ignoredInTheWay returns the new files that have the place of an ignored one, which git overwrites without a word.
func (sh *shift) ignoredInTheWay(ignored []string) []string {
	var added []string
	for _, d := range sh.files {
		if d.Old.Mode == git.ModeAbsent {
			added = append(added, d.New.Path)
		}
	}
	return slices.DeleteFunc(overlap(added, ignored), func(file string) bool { return isFree(sh.worktree.Path, file) })
}

// isFree reports whether nothing is at a path, and only folders are above it.
func isFree(root, file string) bool {
	for p := file; p != "."; p = path.Dir(p) {
		info, err := os.Lstat(filepath.Join(root, p))
		if err != nil {
			continue
		}
		if p == file || !info.IsDir() {
			return false
		}
	}
	return true
}

// apply makes the shift. A file that it is to write, and that has been edited since the snapshot, stops it before it writes any.
func (sh *shift) apply(ctx context.Context, s *snapshot.Snapshot) error {
	if err := checkpoint.KeepOriginals(s, sh.files); err != nil {
		return err
	}
	restoreFlags, err := sh.noteFlags(ctx)
	if err != nil {
		return err
	}
	defer restoreFlags()
	if err := sh.stageOldFiles(ctx); err != nil {
		return err
	}
	if err := sh.writeFiles(ctx); err != nil {
		return err
	}
	if err := sh.moveSubmodules(ctx, func(d git.Difference) git.Entry { return d.New }); err != nil {
		return err
	}
	if sh.changesIgnoreRules() {
		if err := checkpoint.KeepIgnoredOut(ctx, s, sh.git(), nil); err != nil {
			return err
		}
	}
	if !sh.isLayered() {
		return nil
	}
	return sh.resetIndex(ctx, sh.To.Index)
}

func (sh *shift) changesIgnoreRules() bool {
	return slices.ContainsFunc(sh.files, func(d git.Difference) bool { return path.Base(d.New.Path) == ".gitignore" })
}

// stageOldFiles stages the unstaged edits of the files that are to change, since git writes only over what the index has.
func (sh *shift) stageOldFiles(ctx context.Context) error {
	if !sh.isLayered() {
		return nil
	}
	unstaged, err := sh.git().Differences(ctx, sh.From.Index, sh.From.Tree)
	if err != nil {
		return err
	}
	changes := lookup.Set(pathsOf(sh.files))
	var entries []git.Entry
	for _, d := range unstaged {
		if changes[d.New.Path] {
			entries = append(entries, d.New)
		}
	}
	if len(entries) == 0 {
		return nil
	}
	sh.begun = true
	return sh.git().SetEntries(ctx, entries)
}

func (sh *shift) writeFiles(ctx context.Context) error {
	g := sh.git()
	readTree := func() error {
		return g.Retrying(ctx, "read-tree", "-m", "-u", "--no-recurse-submodules", sh.From.Tree, sh.To.Tree)
	}
	err := readTree()
	if isInTheWay(err) { // a file may only have been touched
		_ = g.Retrying(ctx, "update-index", "-q", "--really-refresh") // read-tree decides which differences matter
		err = readTree()
	}
	if isInTheWay(err) {
		return fmt.Errorf("%w: %w", errChanged, err)
	}
	if !git.IsLockHeld(err) {
		sh.begun = true
		sh.wroteFiles = true
	}
	return err
}

// isInTheWay reports whether read-tree has refused, and so has written nothing.
func isInTheWay(err error) bool {
	if err == nil {
		return false
	}
	signs := []string{"not uptodate", "would be overwritten", "would be removed", "would lose untracked"}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(err.Error(), sign) })
}

// resetIndex makes the index like a tree at the paths that the shift changes.
func (sh *shift) resetIndex(ctx context.Context, tree string) error {
	paths := pathsOf(slices.Concat(sh.files, sh.index))
	if len(paths) == 0 {
		return nil
	}
	return sh.git().FeedPaths(paths).Retrying(ctx, "reset", "--quiet", tree, "--pathspec-from-file=-", "--pathspec-file-nul")
}

// noteFlags returns a function that marks files assume-unchanged again, since git drops that from an entry that it changes.
func (sh *shift) noteFlags(ctx context.Context) (restore func(), err error) {
	if sh.worktree.HasPlainIndex(len(sh.From.Head) / 2) {
		return func() {}, nil
	}
	records, err := sh.git().Records(ctx, "ls-files", "-z", "-v")
	if err != nil {
		return nil, err
	}
	changes := lookup.Set(pathsOf(slices.Concat(sh.files, sh.index)))
	var assumed []string
	for _, record := range records {
		if file, isAssumed := strings.CutPrefix(record, "h "); isAssumed && changes[file] {
			assumed = append(assumed, file)
		}
	}
	return func() {
		for _, file := range assumed {
			_ = sh.git().Retrying(ctx, "update-index", "--assume-unchanged", "--", file) // it fails if the file has been deleted
		}
	}, nil
}

// takeBackBegun reverses as much of the shift as apply has done.
func (sh *shift) takeBackBegun(ctx context.Context, began time.Time) error {
	switch {
	case sh.wroteFiles:
		return sh.takeBack(ctx, began)
	case sh.begun:
		return sh.resetIndex(ctx, sh.From.Index)
	}
	return nil
}

// takeBack reverses a shift that stopped at any point. A file that someone else has edited since stays as it is.
func (sh *shift) takeBack(ctx context.Context, began time.Time) error {
	if err := land.TakeBackFiles(ctx, sh.worktree, sh.From.Tree, sh.To.Tree, began); err != nil {
		return err
	}
	if err := sh.moveSubmodules(ctx, func(d git.Difference) git.Entry { return d.Old }); err != nil {
		return err
	}
	return sh.resetIndex(ctx, sh.From.Index)
}
