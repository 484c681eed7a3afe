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
	"fl/lib/review"
)

// signingTime bounds a signer that waits for a passphrase which nobody will type.
const signingTime = 2 * time.Minute

// commit makes the squash, as `git commit` on the target would: through the target's hooks, and signed.
func (m *merging) commit(ctx context.Context, s *review.Snapshot, tree string, changes []review.Change, hooks hooks) (string, error) {
	repo := m.t.Git
	message, err := m.message(ctx, s)
	if err != nil {
		return "", err
	}
	if tree, message, err = hooks.beforeCommit(ctx, draft{s.Tip, tree, message, changes}, m.NoVerify); err != nil {
		return "", fault.New(fault.Failed, "the commit for %s was turned down: %w", m.t.Ref, err).
			Hint("nothing has changed; put that right in the task, or skip the hooks: fl merge --no-verify %s", m.t.Ref)
	}
	args := []string{"commit-tree", "-p", s.Tip, tree}
	if signed, err := repo.Enabled(ctx, "commit.gpgsign"); err != nil {
		return "", err
	} else if signed {
		args = append(args, "-S")
	}
	limited, cancel := context.WithTimeout(ctx, signingTime)
	defer cancel()
	commit, err := repo.Git().Feed(message).Output(limited, args...)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("signing took over %v", signingTime)
	}
	if err != nil {
		return "", fault.New(fault.Failed, "the commit for %s failed: %w", m.t.Ref, err).Hint("nothing has changed; put that right, and run: fl merge %s", m.t.Ref)
	}
	return commit, nil
}

// message describes the squash: in the task's own words if it is one commit, and otherwise by its title and commits.
func (m *merging) message(ctx context.Context, s *review.Snapshot) (string, error) {
	if strings.TrimSpace(m.Message) != "" {
		return m.Message + "\n", nil
	}
	commits, err := s.Commits(ctx)
	if err != nil {
		return "", err
	}
	if len(commits) == 1 && !s.Dirty && commits[0].Message != "" {
		return commits[0].Message + "\n", nil
	}
	t := m.t
	title := cmp.Or(t.Title(), t.Label, t.Name)
	if !t.Status.Conversation.Named && t.Summary != "" && len([]rune(t.Summary)) <= maxSubject {
		title = t.Summary // a short prompt says it best
	}
	var message strings.Builder
	message.WriteString(agent.Headline(title, maxSubject) + "\n")
	if len(commits) > 0 {
		message.WriteString("\n")
	}
	for _, c := range slices.Backward(commits) {
		fmt.Fprintf(&message, "* %s\n", c.Subject)
	}
	return message.String(), nil
}

const maxSubject = 72
