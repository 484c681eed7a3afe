package snapshot

import (
	"context"
	"fmt"
	"slices"

	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/lookup"
)

// Dropped returns the files in which a stash, a reset or a clean has undone work that was handed over as commit.
func (s *Snapshot) Dropped(ctx context.Context, to Recipient, commit string) ([]string, error) {
	if commit == "" {
		return nil, nil
	}
	files, err := s.handedFiles(ctx, commit)
	if err != nil {
		return nil, fmt.Errorf("compare with the work that was handed over: %w", err)
	}
	if !slices.ContainsFunc(files, handedFile.lacksHandedWork) {
		return nil, nil
	}
	var note handOver
	fsutil.ReadJSON(s.handOverFile(to), &note)
	mayHaveReset := note.Commit != commit || s.wasResetSince(ctx, note)
	stashed := s.stashedSince(ctx, note)
	isStashedAway := func(f handedFile) bool { return stashed[f.path] && f.lacksHandedWork() }
	if mayHaveReset {
		return pathsWhere(files, func(f handedFile) bool { return f.hasGoneBack() || isStashedAway(f) }), nil
	}
	if len(stashed) > 0 { // a stash of some paths moves no HEAD
		return pathsWhere(files, isStashedAway), nil
	}
	return s.droppedByCleanOrRestore(ctx, note, files)
}

// handedFile is a file that a hand-over changed, and how it has changed since.
type handedFile struct {
	path        string
	isNew       bool
	sinceBefore *Change // from how it was before the hand-over, or nil if it is so again
	sinceHanded *Change // from what was handed over, or nil if it still is that
}

func (f handedFile) isAsBefore() bool { return f.sinceBefore == nil }

// lacksHandedWork reports whether the file lacks anything that was handed over.
func (f handedFile) lacksHandedWork() bool {
	if f.sinceHanded == nil {
		return false
	}
	return f.sinceHanded.Deleted > 0 || f.sinceHanded.Binary || f.isAsBefore()
}

// hasGoneBack reports whether the file is no nearer to what was handed over than to how it was before.
func (f handedFile) hasGoneBack() bool {
	if !f.lacksHandedWork() {
		return false
	}
	if f.isAsBefore() {
		return true
	}
	return f.sinceBefore.Added+f.sinceBefore.Deleted <= f.sinceHanded.Added+f.sinceHanded.Deleted
}

func pathsWhere(files []handedFile, wanted func(handedFile) bool) []string {
	var paths []string
	for _, f := range files {
		if wanted(f) {
			paths = append(paths, f.path)
		}
	}
	return paths
}

// handedFiles returns the files that the commit which was handed over has changed, beyond the history it shares with HEAD.
func (s *Snapshot) handedFiles(ctx context.Context, handed string) ([]handedFile, error) {
	before, err := s.Repo.Git().Output(ctx, "merge-base", s.Head, handed)
	if err != nil {
		return nil, err
	}
	differences, err := s.Repo.Git().Differences(ctx, before, handed)
	if err != nil {
		return nil, err
	}
	sinceBefore, err := s.changesByPath(ctx, before)
	if err != nil {
		return nil, err
	}
	sinceHanded, err := s.changesByPath(ctx, handed)
	if err != nil {
		return nil, err
	}
	var files []handedFile
	for _, d := range differences {
		path := d.New.Path
		files = append(files, handedFile{
			path:        path,
			isNew:       d.Old.Mode == git.ModeAbsent,
			sinceBefore: sinceBefore[path],
			sinceHanded: sinceHanded[path],
		})
	}
	return files, nil
}

// changesByPath returns how the snapshot differs from a commit, and takes no file for a renamed one.
func (s *Snapshot) changesByPath(ctx context.Context, from string) (map[string]*Change, error) {
	changes, err := s.diffTrees(ctx, from, s.Tree, "--no-renames")
	if err != nil {
		return nil, err
	}
	return indexByPath(changes), nil
}

// droppedByCleanOrRestore returns the files that git clean or git restore took. Neither is in any reflog, but each takes all
// files of its kind at once. What a commit or an amend has changed since is meant.
func (s *Snapshot) droppedByCleanOrRestore(ctx context.Context, note handOver, files []handedFile) ([]string, error) {
	committed, err := s.Repo.Git().Records(ctx,
		"log", "-z", "--format=", "--name-only", "--no-renames", "--no-show-signature", note.Head+"..."+s.Head, "--")
	if err != nil {
		return nil, fmt.Errorf("list the files committed since the work was handed over: %w", err)
	}
	isCommitted := lookup.Set(committed)
	var added, edited []handedFile
	for _, f := range files {
		if isCommitted[f.path] {
			continue
		}
		if f.isNew {
			added = append(added, f)
		} else {
			edited = append(edited, f)
		}
	}

	var dropped []string
	gone := pathsWhere(added, handedFile.isAsBefore)
	looksCleaned := len(gone) > 1 && len(gone) == len(added)
	if looksCleaned || s.wasCleanedSince(note) {
		dropped = gone
	}
	goneBack := pathsWhere(edited, handedFile.hasGoneBack)
	looksRestored := len(goneBack) == len(edited) && slices.ContainsFunc(edited, handedFile.isAsBefore)
	if looksRestored {
		dropped = append(dropped, goneBack...)
	}
	return dropped, nil
}
