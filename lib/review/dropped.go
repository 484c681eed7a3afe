package review

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"fl/lib/git"
	"fl/lib/small"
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
	return small.WriteJSON(filepath.Join(s.Worktree.GitDir, string(to)), note)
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
	var given, fromGiven, fromBefore map[string]int
	for distances, trees := range map[*map[string]int][2]string{&given: {before, commit}, &fromGiven: {commit, s.Tree}, &fromBefore: {before, s.Tree}} {
		if *distances, err = s.distances(ctx, trees[0], trees[1]); err != nil {
			return nil, err
		}
	}
	var dropped []string // those that are now nearer to how they were before than to what was handed over
	for file := range given {
		if fromBefore[file] < fromGiven[file] {
			dropped = append(dropped, file)
		}
	}
	slices.Sort(dropped)
	var note handOver
	small.ReadJSON(filepath.Join(s.Worktree.GitDir, string(to)), &note)
	if len(dropped) == 0 || note.Commit != commit || s.wasResetSince(ctx, note) {
		return dropped, nil
	}
	if before != note.Head { // an amend or a rebase is meant
		return nil, nil
	}
	return s.droppedQuietly(ctx, note, slices.DeleteFunc(dropped, func(file string) bool { return fromBefore[file] > 0 }))
}

// distances returns, for each file in which two trees differ, one more than the number of lines that do.
func (s *Snapshot) distances(ctx context.Context, from, to string) (map[string]int, error) {
	records, err := s.Repo.Git().Records(ctx, slices.Concat([]string{"diff-tree", "-r", "-z", "--raw", "--numstat"}, diffFlags, []string{"--no-renames", from, to})...)
	distances := map[string]int{}
	for _, c := range parseChanges(records) {
		distances[c.Path] = 1 + c.Added + c.Deleted
	}
	return distances, err
}

// wasResetSince reports whether the reflogs show a reset, a switch or a stash in the worktree since a hand-over.
func (s *Snapshot) wasResetSince(ctx context.Context, note handOver) bool {
	g := s.Worktree.Admin()
	moves := g.Reflog(ctx, "HEAD", "%gs:") // a move may have no subject, and must not give an empty line
	if len(moves) < note.Moves {           // it has expired, so there is no telling
		return true
	}
	for _, move := range moves[:len(moves)-note.Moves] {
		if action, _, _ := strings.Cut(move, ":"); slices.Contains([]string{"reset", "checkout", "fl rewind"}, action) {
			return true
		}
	}
	for _, entry := range g.Reflog(ctx, "refs/stash", "%H %gs") { // a stash of some paths moves no HEAD
		if strings.HasPrefix(entry, note.Stash+" ") {
			break
		}
		if strings.Contains(entry, "n "+s.Worktree.Branch+": ") { // after "WIP on" or "On"
			return true
		}
	}
	return false
}

// droppedQuietly picks, among files that are just as they were before a hand-over, those that git clean or git restore took.
// Neither is in any reflog, but each takes all files of its kind at once.
func (s *Snapshot) droppedQuietly(ctx context.Context, note handOver, reverted []string) (dropped []string, err error) {
	g := s.Repo.Git()
	committed, err := g.Records(ctx, "log", "-z", "--format=", "--name-only", "--no-renames", "--no-show-signature", note.Head+".."+s.Head, "--")
	if err != nil {
		return nil, err
	}
	given, err := g.Differences(ctx, note.Head, note.Commit)
	if err != nil {
		return nil, err
	}
	isCommitted, isReverted := small.Set(committed), small.Set(reverted)
	var added, edited struct {
		gone []string
		left int
	}
	for _, d := range given {
		kind := &edited
		if d.Old.Mode == git.ModeAbsent {
			kind = &added
		}
		switch file := d.New.Path; {
		case isCommitted[file]:
		case isReverted[file]:
			kind.gone = append(kind.gone, file)
		default:
			kind.left++
		}
	}
	tripped := note.Tripwire && !small.Exists(filepath.Join(s.Worktree.Path, tripwire))
	if tripped || added.left == 0 && len(added.gone) > 1 {
		dropped = added.gone
	}
	if edited.left == 0 {
		dropped = append(dropped, edited.gone...)
	}
	return dropped, nil
}
