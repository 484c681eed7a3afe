package land

import (
	"context"
	"errors"
	"strings"

	"fl/lib/commitmsg"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/rebase"
	"fl/lib/snapshot"
)

// commit makes the commit that the target is to move to, as `git commit` there would: through its hooks, and signed.
func (m *merging) commit(ctx context.Context, p mergePreview, hooks *Hooks) (commit string, err error) {
	parents := []string{p.Tip}
	if m.NoSquash {
		var whole string
		if parents, whole, err = m.keptParents(ctx, p, hooks); err != nil || whole != "" {
			return whole, err
		}
	}
	d := Draft{Branch: m.t.Target, Parent: parents[0], Tree: p.merged.Tree, IsMerge: len(parents) > 1, NoVerify: m.NoVerify}
	w, err := m.word(ctx, p.Snapshot)
	if err != nil {
		return "", err
	}
	d.Message = w.message + "\n"
	d.Author = w.author
	if d, err = hooks.BeforeCommit(ctx, d); err != nil {
		return "", TurnedDown(m.t, "merge", "the commit", err)
	}
	m.result.Message = new(strings.TrimRight(d.Message, "\n"))
	return write(ctx, m.t, m.t.Git.Git().Env(authorVariables(d.Author)...), d.Tree, d.Message, parents...)
}

// authorVariables returns those that give a commit an author. For nobody there are none.
func authorVariables(author commitmsg.Person) []string {
	if author.Name == "" {
		return nil
	}
	return []string{"GIT_AUTHOR_NAME=" + author.Name, "GIT_AUTHOR_EMAIL=" + author.Email}
}

// TurnedDown returns the error of a command whose commit or push a hook has refused.
func TurnedDown(t *fleet.Task, command, what string, err error) error {
	failure := fault.New(fault.Failed, "%s for %s was turned down: %w", what, t.Ref, err)
	switch {
	case !errors.Is(err, errMessageRefused):
		return failure.Hint("nothing has changed; fix that in the task, or skip the hooks: fl %s --no-verify %s", command, t.Ref)
	case command == "pr":
		return failure.Hint("nothing has changed; give a title that it takes: fl pr --title TITLE %s", t.Ref)
	}
	return failure.Hint("nothing has changed; give a message that it takes: fl merge -m MESSAGE %s", t.Ref)
}

// CommitOf returns the task's HEAD or, if it has uncommitted work, a commit of the user's on top of that. No branch moves.
// Amend, which may be nil, gets the commit before it is made.
func CommitOf(ctx context.Context, t *fleet.Task, s *snapshot.Snapshot, amend func(Draft) (Draft, error)) (string, error) {
	tree, err := s.TreeOf(ctx, s.Head)
	if err != nil || tree == s.Tree {
		return s.Head, err
	}
	from, err := readSources(ctx, t, s)
	if err != nil {
		return "", err
	}
	d := Draft{Parent: s.Head, Tree: s.Tree, Message: from.looseEnds() + "\n"}
	if amend != nil {
		if d, err = amend(d); err != nil {
			return "", err
		}
	}
	return write(ctx, t, t.Git.Git(), d.Tree, d.Message, s.Head)
}

// write makes a commit in the user's name, signed if theirs are.
func write(ctx context.Context, t *fleet.Task, g git.Git, tree, message string, parents ...string) (string, error) {
	return rebase.Draft{Task: t.Ref, Tree: tree, Parents: parents, Message: message}.Write(ctx, t.Git, g)
}
