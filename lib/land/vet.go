package land

import (
	"context"
	"strings"

	"fl/lib/fault"
	"fl/lib/review"
	"fl/lib/state"
)

// vet refuses a snapshot that is not the task's whole and finished work, or that holds more than that.
func (m *merging) vet(ctx context.Context, s *review.Snapshot) error {
	t, w := m.t, m.t.Worktree
	refuse := func(format string, args ...any) *fault.Error {
		return fault.New(fault.Refused, "%s "+format, append([]any{t.Ref}, args...)...)
	}
	if err := m.vetApproval(ctx, t.Approved, s); err != nil {
		return err
	}
	switch assigned := s.Refs.Tips[t.Assigned]; {
	case w.Operation() != "":
		return refuse("is in the middle of a %s", w.Operation()).Hint("finish or abort it in %s", t.Path)
	case len(s.Unresolved) > 0:
		return refuse("has unresolved conflicts in %s", fault.List(s.Unresolved)).Hint("resolve them, and git add them, in %s", t.Path)
	case w.Branch == t.Target:
		return refuse("has its own target, %s, checked out", t.Target).Hint("git -C %s switch %s", t.Path, t.Assigned)
	case w.Branch != t.Assigned && assigned != "" && assigned != s.Head:
		return refuse("is not on its branch, %s, but at %.12s", t.Assigned, s.Head).
			Hint("to land what is checked out: git -C %[1]s switch -C %[2]s; to land the branch: git -C %[1]s switch %[2]s", t.Path, t.Assigned)
	case len(s.Nested) > 0:
		return refuse("holds other repositories, whose files would not land: %s", fault.List(s.Nested)).
			Hint("delete their .git, make them submodules, or ignore them")
	}
	if unsaved := s.SaveSubmodules(ctx); len(unsaved) > 0 {
		return refuse("has work in submodules that exists nowhere else: %s", fault.List(unsaved)).
			Hint("commit it there, and push it or check the submodule out in %s", t.Repo)
	}
	return m.vetLag(ctx, s)
}

func (m *merging) vetApproval(ctx context.Context, approval *state.Approval, s *review.Snapshot) error {
	if !m.Approved {
		return nil
	} else if approval == nil {
		return fault.New(fault.Refused, "%s is not approved", m.t.Ref).Hint("fl diff %[1]s; then: fl approve %[1]s", m.t.Ref)
	}
	base, err := s.Base(ctx)
	if err == nil && !approval.Covers(s.Tree, s.Head, base) {
		return fault.New(fault.Refused, "%s has changed since it was approved", m.t.Ref).Hint("fl diff %[1]s; then: fl approve %[1]s", m.t.Ref)
	}
	return err
}

// vetLag refuses to squash commits that the target's remote branch has and the target does not.
func (m *merging) vetLag(ctx context.Context, s *review.Snapshot) error {
	t, g := m.t, m.t.Git.Git()
	settings, err := t.Git.Config(ctx)
	if err != nil {
		return err
	}
	patterns := []string{"refs/remotes/*/" + t.Target}
	if remote := settings["branch."+t.Target+".remote"]; remote != "" {
		patterns = append(patterns, "refs/remotes/"+remote+strings.TrimPrefix(settings["branch."+t.Target+".merge"], "refs/heads"))
	}
	if s.Tip == "" {
		return nil // the merge says so
	}
	ahead, err := g.Lines(ctx, append([]string{"for-each-ref", "--format=%(refname)", "--no-merged", s.Tip}, patterns...)...)
	for _, remote := range ahead {
		shared, _ := g.Output(ctx, "merge-base", s.Head, remote) // they may share nothing
		if shared == "" {
			continue
		}
		if has, err := g.Contains(ctx, s.Tip, shared); err != nil || !has {
			name := strings.TrimPrefix(remote, "refs/remotes/")
			return fault.New(fault.Refused, "%s is behind %s, whose commits the squash of %s would swallow", t.Target, name, t.Ref).
				Hint("bring it up to date first: git switch %s && git merge %s", t.Target, name)
		}
	}
	return err
}
