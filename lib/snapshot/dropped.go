package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/lookup"
)

// A task that goes on after its work has been handed over still holds that work, often uncommitted. A stash, a reset or
// a clean drops it from the worktree, and the next hand-over would then take it back. By the files alone that cannot be
// told from an edit, so each hand-over notes what is needed to tell.

// Recipient is who gets a task's work. Each has a file of that name in the worktree's git directory.
type Recipient string

// The recipients.
const (
	ToTarget      Recipient = "fl-landed"
	ToPullRequest Recipient = "fl-pushed"
)

// handOver is how a worktree stood when its work was last handed over.
type handOver struct {
	Commit   string `json:"commit"`
	Head     string `json:"head"`
	Moves    int    `json:"moves"` // the length of HEAD's reflog
	Stash    string `json:"stash,omitempty"`
	Tripwire bool   `json:"tripwire,omitempty"`
}

// tripwire is an empty folder in a worktree. Git neither shows nor commits one, but git clean -d deletes it,
// and that leaves no other trace.
const tripwire = ".fl-landed"

// NoteHandOver records that the snapshot has been handed over as commit, and that the task goes on.
func (s *Snapshot) NoteHandOver(ctx context.Context, to Recipient, commit string) error {
	g := s.Worktree.Admin()
	stash, err := g.Resolve(ctx, "refs/stash")
	if err != nil {
		return err
	}
	note := handOver{Commit: commit, Head: s.Head, Moves: len(g.Reflog(ctx, "HEAD", "%H")), Stash: stash}
	if len(s.Untracked) > 0 {
		err := os.Mkdir(filepath.Join(s.Worktree.Path, tripwire), 0o777)
		note.Tripwire = err == nil || errors.Is(err, fs.ErrExist)
	}
	return fsutil.WriteJSON(filepath.Join(s.Worktree.GitDir, string(to)), note)
}

// ForgetHandOver clears away what NoteHandOver has left in the worktree at dir, once the hand-over has been undone.
func ForgetHandOver(dir string) {
	_ = syscall.Rmdir(filepath.Join(dir, tripwire)) // it need not be there
}

// Dropped returns the files in which a stash, a reset or a clean has undone work that was handed over as commit.
func (s *Snapshot) Dropped(ctx context.Context, to Recipient, commit string) ([]string, error) {
	if commit == "" {
		return nil, nil
	}
	before, err := s.Repo.Git().Output(ctx, "merge-base", s.Head, commit)
	if err != nil {
		return nil, err
	}
	files, err := s.compareWith(ctx, before, commit)
	if err != nil || !slices.ContainsFunc(files, givenFile.hasLost) {
		return nil, err
	}
	var note handOver
	fsutil.ReadJSON(filepath.Join(s.Worktree.GitDir, string(to)), &note)
	if note.Commit != commit || s.wasResetSince(ctx, note) {
		stashed := s.stashedSince(ctx, note)
		return pick(files, func(f givenFile) bool { return f.hasGoneBack() || stashed[f.path] && f.hasLost() }), nil
	}
	if stashed := s.stashedSince(ctx, note); len(stashed) > 0 { // a stash of some paths moves no HEAD
		return pick(files, func(f givenFile) bool { return stashed[f.path] && f.hasLost() }), nil
	}
	return s.droppedQuietly(ctx, note, files)
}

// givenFile is a file that a hand-over changed, and how it has changed since.
type givenFile struct {
	path        string
	isNew       bool
	sinceBefore *Change // from how it was before the hand-over, or nil if it is so again
	sinceGiven  *Change // from what was handed over, or nil if it still is that
}

// hasLost reports whether the file lacks anything that was handed over.
func (f givenFile) hasLost() bool {
	c := f.sinceGiven
	return c != nil && (c.Deleted > 0 || c.Binary || f.sinceBefore == nil)
}

// hasGoneBack reports whether the file is no nearer to what was handed over than to how it was before.
func (f givenFile) hasGoneBack() bool {
	if f.sinceGiven == nil || f.sinceBefore == nil {
		return f.sinceGiven != nil
	}
	return f.hasLost() && f.sinceBefore.Added+f.sinceBefore.Deleted <= f.sinceGiven.Added+f.sinceGiven.Deleted
}

func pick(files []givenFile, wanted func(givenFile) bool) (paths []string) {
	for _, f := range files {
		if wanted(f) {
			paths = append(paths, f.path)
		}
	}
	return paths
}

// compareWith returns the files that differ between the commits before and at a hand-over.
func (s *Snapshot) compareWith(ctx context.Context, before, given string) (files []givenFile, err error) {
	differences, err := s.Repo.Git().Differences(ctx, before, given)
	if err != nil {
		return nil, err
	}
	sinceBefore, err := s.changesByPath(ctx, before)
	if err != nil {
		return nil, err
	}
	sinceGiven, err := s.changesByPath(ctx, given)
	if err != nil {
		return nil, err
	}
	for _, d := range differences {
		path := d.New.Path
		files = append(files, givenFile{path, d.Old.Mode == git.ModeAbsent, sinceBefore[path], sinceGiven[path]})
	}
	return files, nil
}

func (s *Snapshot) changesByPath(ctx context.Context, from string) (map[string]*Change, error) {
	records, err := s.Repo.Git().Records(ctx, slices.Concat([]string{"diff-tree", "-r", "-z", "--raw", "--numstat"}, diffFlags, []string{"--no-renames", from, s.Tree})...)
	changes := map[string]*Change{}
	for _, c := range parseChanges(records) {
		changes[c.Path] = &c
	}
	return changes, err
}

// wasResetSince reports whether HEAD's reflog shows a reset, a switch or a whole stash since a hand-over.
func (s *Snapshot) wasResetSince(ctx context.Context, note handOver) bool {
	moves := s.Worktree.Admin().Reflog(ctx, "HEAD", "%gs:") // a move may have no subject, and must not give an empty line
	if len(moves) < note.Moves {                            // it has expired, so there is no telling
		return true
	}
	return slices.ContainsFunc(moves[:len(moves)-note.Moves], func(move string) bool {
		action, _, _ := strings.Cut(move, ":")
		return action == "reset" || action == "checkout" || action == "fl rewind"
	})
}

// stashedSince returns the files in the stashes that were made on the task's branch since a hand-over, and are still there.
func (s *Snapshot) stashedSince(ctx context.Context, note handOver) map[string]bool {
	g := s.Worktree.Admin()
	var files []string
	for _, entry := range g.Reflog(ctx, "refs/stash", "%H %gs") {
		stash, subject, _ := strings.Cut(entry, " ")
		if stash == note.Stash {
			break
		}
		if strings.Contains(subject, "n "+s.Worktree.Branch+": ") { // after "WIP on" or "On"
			edited, _ := g.Records(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", stash+"^", stash)
			untracked, _ := g.Records(ctx, "ls-tree", "-r", "-z", "--name-only", "--full-tree", stash+"^3") // only git stash -u makes that
			files = slices.Concat(files, edited, untracked)
		}
	}
	return lookup.Set(files)
}

// droppedQuietly returns the files that git clean or git restore took. Neither is in any reflog, but each takes all
// files of its kind at once. What a commit or an amend has changed since is meant.
func (s *Snapshot) droppedQuietly(ctx context.Context, note handOver, files []givenFile) (dropped []string, err error) {
	g := s.Repo.Git()
	committed, err := g.Records(ctx, "log", "-z", "--format=", "--name-only", "--no-renames", "--no-show-signature", note.Head+"..."+s.Head, "--")
	if err != nil {
		return nil, err
	}
	isCommitted := lookup.Set(committed)
	var added, edited []givenFile
	for _, f := range files {
		switch {
		case isCommitted[f.path]:
		case f.isNew:
			added = append(added, f)
		default:
			edited = append(edited, f)
		}
	}
	isAsBefore := func(f givenFile) bool { return f.sinceBefore == nil }
	gone := pick(added, isAsBefore)
	tripped := note.Tripwire && !fsutil.Exists(filepath.Join(s.Worktree.Path, tripwire))
	if tripped || len(gone) == len(added) && len(gone) > 1 {
		dropped = gone
	}
	if back := pick(edited, givenFile.hasGoneBack); len(back) == len(edited) && slices.ContainsFunc(edited, isAsBefore) {
		dropped = append(dropped, back...)
	}
	return dropped, nil
}
