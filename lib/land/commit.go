package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"fl/lib/agent"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/review"
)

// signingTime bounds a signer that waits for a passphrase which nobody will type.
const signingTime = 2 * time.Minute

// commit makes the commit that the target is to move to, as `git commit` there would: through its hooks, and signed.
func (m *merging) commit(ctx context.Context, p plan, hooks hooks) (commit string, err error) {
	parents := []string{p.Tip}
	if m.NoSquash {
		if parents, err = m.keptParents(ctx, p); err != nil || parents == nil {
			return p.Head, err
		}
	}
	message, err := m.message(ctx, p.Snapshot)
	if err != nil {
		return "", err
	}
	if len(parents) > 1 && m.Message == "" {
		message = "Merge " + m.t.Name + " into " + m.t.Target + "\n"
	}
	tree, message, err := hooks.beforeCommit(ctx, draft{p.Tip, p.merged.Tree, message, p.changes}, m.NoVerify)
	if err != nil {
		return "", fault.New(fault.Failed, "the commit for %s was turned down: %w", m.t.Ref, err).
			Hint("nothing has changed; put that right in the task, or skip the hooks: fl merge --no-verify %s", m.t.Ref)
	}
	return write(ctx, m.t, tree, message, parents...)
}

// keptParents returns the parents of a commit that keeps the task's own in history, or nil if those are all that it takes.
func (m *merging) keptParents(ctx context.Context, p plan) ([]string, error) {
	ahead, err := m.t.Git.Git().Contains(ctx, p.Head, p.Tip)
	switch {
	case err != nil || ahead && !p.Dirty && p.merged.Tree == p.Tree:
		return nil, err
	case ahead:
		return []string{p.Head}, nil
	}
	if behind, err := m.t.Git.Git().Contains(ctx, p.Tip, p.Head); err != nil || behind { // it has no commits
		return []string{p.Tip}, err
	}
	work, err := CommitOf(ctx, m.t, p.Snapshot)
	return []string{p.Tip, work}, err
}

// CommitOf returns the task's HEAD or, if it has uncommitted work, a commit of the user's on top of that. No branch moves.
func CommitOf(ctx context.Context, t *fleet.Task, s *review.Snapshot) (string, error) {
	if tree, err := s.TreeOf(ctx, s.Head); err != nil || tree == s.Tree {
		return s.Head, err
	}
	return write(ctx, t, s.Tree, subject(t)+"\n", s.Head)
}

// write makes a commit in the user's name, signed if theirs are.
func write(ctx context.Context, t *fleet.Task, tree, message string, parents ...string) (string, error) {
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
	commit, err := t.Git.Git().Feed(message).Output(limited, args...)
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
	return agent.Headline(cmp.Or(t.Title(), t.Label, t.Name), maxSubject)
}

func (m *merging) message(ctx context.Context, s *review.Snapshot) (string, error) {
	switch {
	case strings.TrimSpace(m.Message) != "":
		return m.Message + "\n", nil
	case m.NoSquash:
		return subject(m.t) + "\n", nil
	}
	return Describe(ctx, m.t, s)
}

// Describe returns a message for a task's work: its own if that is one commit, and otherwise its title and commits.
func Describe(ctx context.Context, t *fleet.Task, s *review.Snapshot) (string, error) {
	commits, err := s.Commits(ctx)
	if err != nil {
		return "", err
	}
	commits = slices.DeleteFunc(commits, func(c review.Commit) bool { return c.Merge || c.Author == git.Scaffolder })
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
