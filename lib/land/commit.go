package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/snapshot"
	"fl/lib/text"
)

// signingTime bounds a signer that waits for a passphrase which nobody will type.
const signingTime = 2 * time.Minute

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
	if d.Message, err = m.message(ctx, p.Snapshot); err != nil {
		return "", err
	}
	if d.IsMerge && m.Message == "" {
		d.Message = "Merge " + m.t.Name + " into " + m.t.Target + "\n"
	}
	if d, err = hooks.BeforeCommit(ctx, d); err != nil {
		return "", TurnedDown(m.t, "merge", "the commit", err)
	}
	return write(ctx, m.t, m.t.Git.Git(), d.Tree, d.Message, parents...)
}

// TurnedDown returns the error of a command whose commit or push a hook has refused.
func TurnedDown(t *fleet.Task, command, what string, err error) error {
	return fault.New(fault.Failed, "%s for %s was turned down: %w", what, t.Ref, err).
		Hint("nothing has changed; put that right in the task, or skip the hooks: fl %s --no-verify %s", command, t.Ref)
}

// CommitOf returns the task's HEAD or, if it has uncommitted work, a commit of the user's on top of that. No branch moves.
// Amend, which may be nil, gets the commit before it is made.
func CommitOf(ctx context.Context, t *fleet.Task, s *snapshot.Snapshot, amend func(Draft) (Draft, error)) (string, error) {
	tree, err := s.TreeOf(ctx, s.Head)
	if err != nil || tree == s.Tree {
		return s.Head, err
	}
	d := Draft{Parent: s.Head, Tree: s.Tree, Message: subject(t) + "\n"}
	if amend != nil {
		if d, err = amend(d); err != nil {
			return "", err
		}
	}
	return write(ctx, t, t.Git.Git(), d.Tree, d.Message, s.Head)
}

// write makes a commit in the user's name, signed if theirs are.
func write(ctx context.Context, t *fleet.Task, g git.Git, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	if signed, err := t.Git.Enabled(ctx, "commit.gpgsign"); err != nil {
		return "", err
	} else if signed {
		args = append(args, "-S")
	}
	limited, cancel := context.WithTimeout(ctx, signingTime)
	defer cancel()
	commit, err := g.Feed(message).Output(limited, args...)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("signing took over %v", signingTime)
	}
	if err != nil {
		return "", fault.New(fault.Failed, "the commit for %s failed: %w", t.Ref, err).Hint("nothing has changed; put that right, and try again")
	}
	return commit, nil
}

// subject describes a task in a line. A short prompt says it best, unless the user has named the conversation.
func subject(t *fleet.Task) string {
	if !t.Status.Conversation.Named && t.Summary != "" && len([]rune(t.Summary)) <= maxSubject {
		return t.Summary
	}
	return text.Headline(cmp.Or(t.Title(), t.Label, t.Name), maxSubject)
}

func (m *merging) message(ctx context.Context, s *snapshot.Snapshot) (string, error) {
	switch {
	case strings.TrimSpace(m.Message) != "":
		return m.Message + "\n", nil
	case m.NoSquash:
		return subject(m.t) + "\n", nil
	}
	return Describe(ctx, m.t, s)
}

// Describe returns a message for a task's work: its own if that is one commit, and otherwise its title and commits.
func Describe(ctx context.Context, t *fleet.Task, s *snapshot.Snapshot) (string, error) {
	commits, err := s.Commits(ctx)
	if err != nil {
		return "", err
	}
	commits = slices.DeleteFunc(commits, func(c snapshot.Commit) bool { return c.IsMerge() || c.Author == git.InternalAuthor })
	if len(commits) == 1 && !s.Dirty && commits[0].Message != "" {
		return commits[0].Message + "\n", nil
	}
	var message strings.Builder
	if message.WriteString(subject(t) + "\n"); len(commits) > 0 {
		message.WriteString("\n")
	}
	for _, c := range slices.Backward(commits) {
		fmt.Fprintf(&message, "* %s\n", c.Subject)
	}
	return message.String(), nil
}

const maxSubject = 72
