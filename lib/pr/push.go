package pr

import (
	"context"
	"fmt"
	"strings"

	"fl/lib/fault"
	"fl/lib/git"
	"fl/lib/land"
	"fl/lib/snapshot"
)

// push sends the work through the target's hooks to the remote. Only then does anything change in the task.
func (o *opening) push(ctx context.Context) error {
	t, s := o.t, o.s
	checkout, err := t.Git.Checkout(ctx, t.Target)
	if err != nil {
		return err
	}
	hooks, err := land.FindHooks(ctx, o.f, t, s.Tip, checkout)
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
		verified, err = hooks.BeforePush(ctx, o.pr.Remote, o.pr.Branch, commit)
		if err != nil {
			return land.TurnedDown(t, "pr", "the push", err)
		}
	}
	if err := o.send(ctx, commit, verified); err != nil {
		return fault.New(fault.Failed, "%w", err).Hint("if the branch has moved there, pull it in %s first", t.Path)
	}
	o.notePushed(context.WithoutCancel(ctx), commit)
	return nil
}

// commit returns the commit to push, which is the last one again if nothing has changed.
func (o *opening) commit(ctx context.Context, hooks *land.Hooks) (string, error) {
	if last := o.s.Pushed; last != "" {
		was, _ := o.t.Git.Git().Output(ctx, "rev-parse", last+"^{tree}", last+"^") // if git fails, it counts as changed
		if was == o.s.Tree+"\n"+o.s.Head {
			return last, nil
		}
	}
	return land.CommitOf(ctx, o.t, o.s, func(d land.Draft) (land.Draft, error) {
		d.Branch = o.pr.Branch
		d.NoVerify = o.NoVerify
		if o.Title != "" {
			d.Message = o.Title + "\n"
		}
		d, err := hooks.BeforeCommit(ctx, d)
		if err != nil {
			return d, land.TurnedDown(o.t, "pr", "the commit", err)
		}
		return d, nil
	})
}

// send pushes a commit. It overwrites the branch only while that is at a commit which fl made.
func (o *opening) send(ctx context.Context, commit string, verified bool) error {
	g := git.In(o.t.Repo)
	ref := git.Heads + o.pr.Branch
	args := []string{"push", "--quiet", "--no-follow-tags", o.pr.Remote, commit + ":" + ref}
	if verified {
		args = append(args, "--no-verify")
	}
	err := g.Run(ctx, args...)
	if err == nil || o.pr.Pushed == "" {
		return err
	}
	return g.Run(ctx, append(args, "--force-with-lease="+ref+":"+o.pr.Pushed)...)
}

// notePushed leaves the task as if its agent had committed and pushed, so that the agent's own next push works.
func (o *opening) notePushed(ctx context.Context, commit string) {
	o.pr.Head = commit
	if commit != o.pr.Pushed {
		o.pr.Pushed = ""
	}
	if commit != o.s.Head {
		o.pr.Pushed = commit
		if err := o.takeCommit(ctx, commit); err != nil {
			o.f.Note("%s lacks the commit that was pushed, so only fl pr can push it again: %v", o.t.Ref, err)
		}
		_ = o.s.NoteHandOver(ctx, snapshot.ToPullRequest, commit) // without it the next push is only more wary
	}
	if err := o.track(ctx); err != nil {
		o.f.Note("cannot set the upstream of %s: %v", o.t.Branch, err)
	}
}

// takeCommit moves the task to a commit of its uncommitted work, unless its agent has committed meanwhile.
func (o *opening) takeCommit(ctx context.Context, commit string) error {
	if err := o.t.CheckPresent(); err != nil {
		return err
	}
	g := o.t.Worktree.Git().Shielded().Hookless()
	if err := g.UpdateRefs(ctx, "commit: fl pr", "update HEAD "+commit+" "+o.s.Head); err != nil {
		return err
	}
	if err := g.Retrying(ctx, "reset", "--quiet", commit, "--", "."); err != nil {
		return fmt.Errorf("update the index: %w", err)
	}
	// What a pre-commit hook has changed belongs in the files too, or it would look taken back.
	var patch strings.Builder
	if err := g.Stream(ctx, &patch, "diff-tree", "--patch", "--binary", o.s.Tree, commit); err != nil {
		return err
	}
	if patch.Len() == 0 {
		return nil
	}
	if err := g.Feed(patch.String()).Run(ctx, "apply", "--whitespace=nowarn"); err != nil {
		o.f.Note("%s lacks the changes that the pre-commit hook made: %v", o.t.Ref, err)
	}
	return nil
}

// track makes the pushed branch the upstream of the task's, as git push --set-upstream does.
func (o *opening) track(ctx context.Context) error {
	if o.t.Branch == "" {
		return nil
	}
	settings, err := o.t.Git.Config(ctx)
	if err != nil {
		return err
	}
	section := "branch." + o.t.Branch
	for name, value := range map[string]string{section + ".remote": o.pr.Remote, section + ".merge": git.Heads + o.pr.Branch} {
		if settings[name] == value {
			continue
		}
		if err := o.t.Git.Git().Retrying(ctx, "config", "--replace-all", name, value); err != nil {
			return err
		}
	}
	return nil
}
