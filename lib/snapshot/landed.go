package snapshot

import (
	"context"
	"io"
	"slices"

	"fl/lib/git"
)

// Patch is a change that can be listed and printed: a Diff, or what has Landed.
type Patch interface {
	Changes(context.Context) ([]Change, error)
	Write(ctx context.Context, w io.Writer, colour bool, format ...string) error
}

// Landed is the work that a task has landed.
type Landed struct {
	Repo  *git.Repo
	Moves []Diff // of its target, oldest first
}

// Add adds a move of the target. Two that nothing came between become one.
func (l *Landed) Add(before, after string) {
	if last := len(l.Moves) - 1; last >= 0 && l.Moves[last].To == before {
		l.Moves[last].To = after
		return
	}
	l.Moves = append(l.Moves, Diff{Work: Work{Repo: l.Repo}, From: before, To: after})
}

// Commits returns the commits that the target gained, newest first.
func (l Landed) Commits(ctx context.Context) ([]Commit, error) {
	all := []Commit{}
	for _, move := range slices.Backward(l.Moves) {
		commits, err := listCommits(ctx, l.Repo, move.To, "^"+move.From)
		if err != nil {
			return nil, err
		}
		all = append(all, commits...)
	}
	return all, nil
}

// Changes lists the files that each move changed.
func (l Landed) Changes(ctx context.Context) ([]Change, error) {
	all := []Change{}
	for _, move := range l.Moves {
		changes, err := move.Changes(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, changes...)
	}
	return all, nil
}

// Write is Diff.Write for each move in turn.
func (l Landed) Write(ctx context.Context, w io.Writer, colour bool, format ...string) error {
	for _, move := range l.Moves {
		if err := move.Write(ctx, w, colour, format...); err != nil {
			return err
		}
	}
	return nil
}
