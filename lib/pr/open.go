package pr

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/land"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
)

// Options says how to open a pull request.
type Options struct {
	Draft    bool
	NoVerify bool
	Expected land.Expectation
	Include  []string // as for a merge
	Alone    bool     // no other task is named, so each included path must be this one's
}

// opening is a push of a task's work that is under way.
type opening struct {
	Options
	t      *fleet.Task
	s      *snapshot.Snapshot
	pr     state.PullRequest
	remote string
}

// Open pushes a task's work and, unless it has an open pull request, opens one. It returns the URL.
func Open(ctx context.Context, f *fleet.Fleet, t *fleet.Task, options Options) (string, error) {
	if err := needGH(); err != nil {
		return "", err
	}
	work, err := t.Work(ctx)
	if err != nil {
		return "", err
	}
	work.Include = options.Include
	o := &opening{Options: options, t: t, pr: state.PullRequest{Branch: cmp.Or(t.Branch, t.Name)}, remote: remoteOf(ctx, t.Git, t.Target)}
	if t.PR != nil {
		o.pr = *t.PR
	}
	if o.pr.Pushed != "" && t.Git.Has(ctx, o.pr.Pushed) {
		work.Pushed = o.pr.Pushed
	}
	if o.s, err = work.Snapshot(ctx); err != nil {
		return "", err
	}
	for _, vet := range []func(context.Context) error{o.vetTask, o.vetContent, o.vetHistory} {
		if err := vet(ctx); err != nil {
			return "", err
		}
	}
	if err := o.push(ctx, f); err != nil {
		return "", err
	}
	if held := o.s.Held(); len(held) > 0 {
		f.Note("held back from the pull request of %s: %s", t.Ref, fault.List(held))
	}
	// What was pushed is recorded even if gh fails, or the next push could not replace it.
	createErr := create(ctx, t, o.s, &o.pr, o.Draft)
	if createErr != nil {
		createErr = fmt.Errorf("pushed %s to %s, but cannot open or find its pull request: %w", o.pr.Branch, o.remote, createErr)
	}
	recordErr := task.Edit(ctx, f, t, func(r *state.Task) { r.PR = &o.pr })
	if err := errors.Join(createErr, recordErr); err != nil {
		return "", err
	}
	f.Store.Log(state.NewEvent(&t.Task, "pr", t.Status.State, o.pr.URL))
	return o.pr.URL, nil
}

func (o *opening) vetTask(ctx context.Context) error {
	t := o.t
	switch operation := t.Worktree.Operation(); {
	case operation != "" || len(o.s.Unresolved) > 0:
		return fault.New(fault.Refused, "%s is in the middle of a %s", t.Ref, cmp.Or(operation, "merge")).Hint("finish or abort it in %s", t.Path)
	case o.pr.Branch == "":
		return fault.New(fault.Failed, "pull request %d is from a fork", o.pr.Number).Hint("push to the fork with git")
	case o.pr.Branch == t.Target:
		return fault.New(fault.Refused, "%s is on its own target, %s", t.Ref, t.Target).Hint("switch it to another branch first")
	}
	return o.Expected.Check(ctx, t, o.s)
}

// vetContent refuses to publish nothing, conflict markers, or the loss of what was pushed before.
func (o *opening) vetContent(ctx context.Context) error {
	t, s := o.t, o.s
	merged, err := s.Merge(ctx)
	if err != nil {
		return err
	}
	if merged.Empty {
		return fault.New(fault.Failed, "%s has nothing that %s lacks", t.Ref, t.Target).Hint("fl diff %s", t.Ref).
			Offer(fault.ShowDiff, t.ID)
	}
	base, err := s.Base(ctx)
	if err != nil {
		return err
	}
	own := snapshot.Diff{Work: s.Work, From: base, To: s.Tree}
	marked, err := own.Markers(ctx)
	if err != nil {
		return err
	}
	if len(marked) > 0 {
		return fault.New(fault.Conflict, "%s has conflict markers in %s", t.Ref, fault.List(marked)).Hint("remove them first")
	}
	dropped, err := s.Dropped(ctx, snapshot.ToPullRequest, s.Pushed)
	if err != nil {
		return fmt.Errorf("compare %s with what it has pushed: %w", t.Ref, err)
	}
	changes, err := own.Changes(ctx)
	if err != nil {
		return err
	}
	if o.Alone {
		if err := land.CheckIncluded(t, s, append(snapshot.Paths(changes), dropped...)); err != nil {
			return err
		}
	}
	return land.RefuseDropped(t, s, dropped, "pr", "its pull request")
}

// vetHistory refuses to publish commits of the target's: those that are not yet pushed, and those that it has since given up.
func (o *opening) vetHistory(ctx context.Context) error {
	t, s, g := o.t, o.s, o.t.Git.Git()
	theirs, err := g.Resolve(ctx, "refs/remotes/"+o.remote+"/"+t.Target)
	if err != nil {
		return err
	}
	for _, old := range s.Inherited() {
		if published, _ := g.Contains(ctx, theirs, old); !published {
			base, err := s.Base(ctx)
			if err != nil {
				return err
			}
			return fault.New(fault.Refused, "%s is built on commits that %s no longer has, and would publish them", t.Ref, t.Target).
				Hint("git -C %s rebase --autostash --onto %s %s", t.Path, t.Target, base)
		}
	}
	if theirs == "" {
		return nil
	}
	shared, _ := g.Output(ctx, "merge-base", s.Head, s.Tip) // vetContent has found that there is one
	if unpushed, _ := g.Output(ctx, "rev-list", "--max-count=1", shared, "--not", "--remotes"); unpushed != "" {
		return fault.New(fault.Refused, "%s is built on commits of %s that are not pushed, and would publish them", t.Ref, t.Target).
			Hint("git push %s %s", o.remote, t.Target)
	}
	return nil
}

// push sends the work through the target's hooks to the remote, and notes a commit that it had to make for that.
func (o *opening) push(ctx context.Context, f *fleet.Fleet) error {
	t, s := o.t, o.s
	checkout, err := t.Git.Checkout(ctx, t.Target)
	if err != nil {
		return err
	}
	hooks, err := land.FindHooks(ctx, f, t, s.Tip, checkout)
	if err != nil {
		return err
	}
	defer hooks.Close()
	commit, err := o.commit(ctx, hooks)
	if err != nil {
		return err
	}
	verified := o.NoVerify
	if !verified {
		if verified, err = hooks.BeforePush(ctx, o.remote, o.pr.Branch, commit); err != nil {
			return land.TurnedDown(t, "pr", "the push", err)
		}
	}
	g, ref := git.In(t.Repo), git.Heads+o.pr.Branch
	push := []string{"push", "--quiet", "--no-follow-tags", o.remote, commit + ":" + ref}
	if verified {
		push = append(push, "--no-verify")
	}
	if err = g.Run(ctx, push...); err != nil && o.pr.Pushed != "" {
		err = g.Run(ctx, append(push, "--force-with-lease="+ref+":"+o.pr.Pushed)...)
	}
	if err != nil {
		return fault.New(fault.Failed, "%w", err).Hint("if the branch has moved there, pull it in %s first", t.Path)
	}
	if o.pr.Pushed = ""; commit != s.Head {
		o.pr.Pushed = commit
		_ = s.NoteHandOver(ctx, snapshot.ToPullRequest, commit) // without it the next push is only more wary
	}
	return nil
}

// commit returns the commit to push, which is the last one again if nothing has changed.
func (o *opening) commit(ctx context.Context, hooks *land.Hooks) (string, error) {
	if last := o.pr.Pushed; last != "" {
		if was, _ := o.t.Git.Git().Output(ctx, "rev-parse", last+"^{tree}", last+"^"); was == o.s.Tree+"\n"+o.s.Head {
			return last, nil
		}
	}
	return land.CommitOf(ctx, o.t, o.s, func(d land.Draft) (land.Draft, error) {
		d.Branch, d.NoVerify = o.pr.Branch, o.NoVerify
		d, err := hooks.BeforeCommit(ctx, d)
		if err != nil {
			return d, land.TurnedDown(o.t, "pr", "the commit", err)
		}
		return d, nil
	})
}
