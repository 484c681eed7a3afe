package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fl/lib/agent"
	"fl/lib/fault"
	"fl/lib/git"
	"fl/lib/review"
	"fl/lib/small"
	"fl/lib/task"
)

// signingTime bounds a signer that waits for a passphrase which nobody will type.
const signingTime = 2 * time.Minute

var commitHooks = []string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"}

// commit makes the squash, as `git commit` on the target would: signed, and through the target's hooks.
// Checkout is where the target is checked out, or nil.
func (m *merging) commit(ctx context.Context, s *review.Snapshot, tree string, checkout *git.Worktree) (string, error) {
	repo := m.t.Git
	message, err := m.message(ctx, s)
	if err != nil {
		return "", err
	}
	hooks, cleanUp, err := targetHooks(ctx, repo, s.Tip, checkout)
	defer cleanUp()
	if err != nil {
		return "", err
	}
	signed, err := repo.Enabled(ctx, "commit.gpgsign")
	if err != nil {
		return "", err
	}
	var commit string
	if slices.ContainsFunc(commitHooks, func(name string) bool { return git.HasHook(hooks, name) }) {
		commit, err = m.commitThroughHooks(ctx, s.Tip, tree, message, hooks)
	} else {
		limited, cancel := context.WithTimeout(ctx, signingTime)
		defer cancel()
		args := []string{"commit-tree", "-p", s.Tip, tree}
		if signed {
			args = append(args, "-S")
		}
		commit, err = repo.Git().Feed(message).Output(limited, args...)
	}
	if err == nil || ctx.Err() != nil {
		return commit, err
	}
	failure := fault.New(fault.Failed, "the commit for %s failed: %w", m.t.Ref, err)
	if errors.Is(err, context.DeadlineExceeded) {
		return "", fault.New(fault.Failed, "signing the commit for %s took over %v", m.t.Ref, signingTime).Hint("unlock your signing key, and merge again")
	}
	return "", failure.Hint("nothing has changed; put that right, and run: fl merge %s", m.t.Ref)
}

// commitThroughHooks commits in the side checkout, where hooks find the merged files staged on top of the target.
func (m *merging) commitThroughHooks(ctx context.Context, tip, tree, message, hooks string) (string, error) {
	side, err := sideCheckout(ctx, m.t.Git, tip, tree)
	if err != nil {
		return "", err
	}
	args := []string{"commit", "--quiet", "--cleanup=whitespace", "--file=-"}
	if m.NoVerify {
		args = append(args, "--no-verify")
	}
	g := task.Landing(git.In(side.Path), m.t.Git).Config("core.hooksPath="+hooks, "maintenance.auto=false")
	if err := g.Feed(message).Run(ctx, args...); err != nil {
		return "", err
	}
	return side.Git().Resolve(ctx, "HEAD")
}

// targetHooks returns the folder of the hooks as the target has them, so that a task's edits of them have no say.
func targetHooks(ctx context.Context, repo *git.Repo, tip string, checkout *git.Worktree) (dir string, cleanUp func(), err error) {
	cleanUp = func() {}
	if checkout != nil {
		dir, err = repo.Hooks(ctx, checkout.Path)
		return dir, cleanUp, err
	}
	if dir, err = repo.Hooks(ctx, repo.Root); err != nil || !small.Within(dir, repo.Root) || small.Within(dir, repo.Common) {
		return dir, cleanUp, err
	}
	// They may be tracked, and the primary checkout is on another branch.
	relative := strings.TrimPrefix(dir, repo.Root+"/")
	if tracked, err := repo.Git().Output(ctx, "ls-tree", "--full-tree", "--name-only", tip, "--", relative); err != nil || tracked == "" {
		return dir, cleanUp, err
	}
	scratch, err := os.MkdirTemp(repo.Private(), "hooks")
	if err != nil {
		return "", cleanUp, err
	}
	top, _, _ := strings.Cut(relative, "/") // hooks often call scripts beside their folder
	err = (&git.Worktree{Path: scratch, GitDir: repo.Common}).Git().Index(filepath.Join(scratch, ".index")).
		Config("core.hooksPath="+os.DevNull).Run(ctx, "restore", "--source="+tip, "--worktree", "--", top)
	return filepath.Join(scratch, relative), func() { _ = os.RemoveAll(scratch) }, err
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
