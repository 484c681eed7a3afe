package land

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/lookup"
	"fl/lib/snapshot"
	"fl/lib/state"
)

// vet refuses a snapshot that is not the task's whole and finished work, or that holds more than that.
func (m *merging) vet(ctx context.Context, s *snapshot.Snapshot) error {
	t, w := m.t, m.t.Worktree
	refuse := func(format string, args ...any) *fault.Error {
		return fault.New(fault.Refused, "%s "+format, append([]any{t.Ref}, args...)...)
	}
	if err := m.vetStack(ctx, s); err != nil {
		return err
	}
	if err := m.vetPullRequest(ctx, s); err != nil {
		return err
	}
	if err := m.expected.Check(ctx, t, s); err != nil {
		return err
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

func (m *merging) vetApproval(ctx context.Context, approval *state.Approval, s *snapshot.Snapshot) error {
	if !m.Approved {
		return nil
	} else if approval == nil {
		return fault.New(fault.Refused, "%s is not approved", m.t.Ref).Hint("fl diff %[1]s; then: fl approve %[1]s", m.t.Ref).
			Offer(fault.ShowDiff, m.t.ID)
	}
	now, err := s.Identity(ctx)
	if err == nil && !fleet.Covers(ctx, approval, s.Work, now) {
		return fault.New(fault.Refused, "%s has changed since it was approved", m.t.Ref).Hint("fl diff %[1]s; then: fl approve %[1]s", m.t.Ref).
			Offer(fault.ShowDiff, m.t.ID)
	}
	return err
}

// vetLag refuses to squash commits that the target's remote branch has and the target does not.
func (m *merging) vetLag(ctx context.Context, s *snapshot.Snapshot) error {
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
		lacking, err := g.Output(ctx, append([]string{"rev-list", "--max-count=1", shared, "--not", s.Tip}, s.Inherited()...)...)
		if err != nil || lacking != "" {
			name := strings.TrimPrefix(remote, "refs/remotes/")
			return fault.New(fault.Refused, "%s is behind %s, whose commits the squash of %s would swallow", t.Target, name, t.Ref).
				Hint("bring it up to date first: git switch %s && git merge %s", t.Target, name)
		}
	}
	return err
}

// vetTurn refuses work that an agent is in the middle of, or was when its turn was cut short.
func (m *merging) vetTurn(ctx context.Context, s *snapshot.Snapshot) error {
	t := m.t
	if m.Committed || m.DryRun && t.Status.State.Busy() { // the last would be stopped first
		return nil
	}
	t.Refresh() // a turn may have begun while this merge waited for another
	if err := refuseBusy(t); err != nil {
		return err
	}
	turn := t.Status.LastTurn
	if turn.Unfinished == "" || turn.ByUser || m.Unfinished {
		return nil
	}
	now, err := s.Identity(ctx)
	if err != nil || fleet.Covers(ctx, t.Approved, s.Work, now) {
		return err
	}
	if t.Status.State == state.Paused {
		return fault.New(fault.Refused, "%s is paused by a usage limit, so its work may be half done", t.Ref).
			Hint("let it finish: fl wait %[1]s; or land it as it is: fl merge --unfinished %[1]s", t.Ref)
	}
	return fault.New(fault.Refused, "the last turn of %s %s, so its work may be half done", t.Ref, turn.Unfinished.Describe()).
		Hint("have it go on: fl resume %[1]s; or land it as it is: fl merge --unfinished %[1]s", t.Ref).
		Offer(fault.Resume, t.ID)
}

func refuseBusy(t *fleet.Task) error { return t.CheckIdle("fl merge --stop") }

// vetDropped refuses to take out of the target what has landed, and has since only been cleared from the worktree.
func (m *merging) vetDropped(ctx context.Context, p mergePreview) error {
	dropped, err := p.Dropped(ctx, snapshot.ToTarget, p.LastLanded())
	if err != nil {
		return fmt.Errorf("compare %s with what it has landed: %w", m.t.Ref, err)
	}
	changed := lookup.Set(snapshot.Paths(p.changes))
	return RefuseDropped(m.t, p.Snapshot, slices.DeleteFunc(dropped, func(file string) bool { return !changed[file] }), "merge", m.t.Target)
}

// RefuseDropped returns the refusal of a command that would take dropped files away from their recipient, unless they are all included.
func RefuseDropped(t *fleet.Task, s *snapshot.Snapshot, dropped []string, command, recipient string) error {
	dropped = slices.DeleteFunc(dropped, s.Includes)
	if len(dropped) == 0 {
		return nil
	}
	const fewEnoughToType = 10
	confirming := dropped
	if len(dropped) > fewEnoughToType {
		confirming = []string{"PATH"}
	}
	return fault.New(fault.Refused, "%s would take earlier work out of %s, since a stash, reset or clean has dropped it from the worktree: %s",
		t.Ref, recipient, fault.List(dropped)).
		Hint("bring it back, as with git stash pop or fl rewind; or, if it is meant to go: fl "+command+
			strings.Repeat(" --include %s", len(confirming))+" %s", slices.Concat(confirming, []string{t.Ref})...)
}

// CheckIncluded returns an error for a path that the user has asked to include, if that would do nothing, as after a slip of the finger.
func CheckIncluded(t *fleet.Task, s *snapshot.Snapshot, changed []string) error {
	for _, wanted := range s.Include {
		if wanted != "." && !slices.ContainsFunc(changed, func(path string) bool { return fsutil.Within(path, wanted) }) {
			return fault.New(fault.Usage, "--include %s names nothing that %s holds back or changes", wanted, t.Ref).
				Hint("see what is held back: fl status %s; an ignored file needs git add --force", t.Ref).Suggest(wanted, s.Held())
		}
	}
	return nil
}
