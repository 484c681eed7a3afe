package pr

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/land"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
)

// Options says how to open a pull request.
type Options struct {
	Draft    bool
	NoVerify bool
	Title    string
	Body     *string           // nil if none was given
	Messages map[string]string // by the id or the name of a task: its title, a blank line and its body
	Expected land.Expectation
	Include  []string // as for a merge
	Alone    bool     // no other task is named, so each included path must be this one's
}

// opening is a push of a task's work that is under way.
type opening struct {
	Options
	f           *fleet.Fleet
	t           *fleet.Task
	s           *snapshot.Snapshot
	pr          state.PullRequest
	route       route
	agentFailed bool   // it was asked for the text, and wrote none
	base        string // the branch that the pull request belongs against: the target's, or the parent's
}

// Open pushes a task's work and, unless it has an open pull request, opens one. It returns the URL.
func Open(ctx context.Context, f *fleet.Fleet, t *fleet.Task, options Options) (string, error) {
	if err := needGH(); err != nil {
		return "", err
	}
	t, err := withNews(ctx, f, t)
	if err != nil {
		return "", err
	}
	o := &opening{Options: options, f: f, t: t}
	steps := []func(context.Context) error{
		o.read, o.vetTask, o.vetMerged, o.vetContent, o.chooseBase, o.vetHistory, o.takeGivenText, o.push,
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return "", err
		}
	}
	if held := o.s.Held(); len(held) > 0 {
		f.Note("held back from the pull request of %s: %s", t.Ref, fault.List(held))
	}
	// What was pushed is recorded even if gh fails, or the next push could not replace it.
	publishErr := o.publish(ctx)
	if publishErr != nil {
		publishErr = fmt.Errorf("pushed %s to %s, but cannot open or find its pull request: %w", o.pr.Branch, o.pr.Remote, publishErr)
	}
	recordErr := task.Edit(context.WithoutCancel(ctx), f, t, func(r *state.Task) { r.PR = &o.pr })
	if err := errors.Join(publishErr, recordErr); err != nil {
		return "", err
	}
	task.LogEvent(f, &t.Task, "pr", t.Status.State, o.pr.URL)
	return o.pr.URL, nil
}

// withNews returns the task as it is once its pull request and its parent's have been looked up, since either may have merged.
func withNews(ctx context.Context, f *fleet.Fleet, t *fleet.Task) (*fleet.Task, error) {
	if t.Parent == nil {
		return RefreshNow(ctx, f, []*fleet.Task{t})[0], nil
	}
	RefreshNow(ctx, f, []*fleet.Task{t.Parent, t})
	return f.Reload(ctx, t) // the same command may have just pushed the parent
}

// read takes the snapshot, and finds where it is to go.
func (o *opening) read(ctx context.Context) error {
	t := o.t
	work, err := t.Work(ctx)
	if err != nil {
		return err
	}
	o.route, err = findRoute(ctx, t.Git, t.Target)
	if err != nil {
		return err
	}
	o.pr = state.PullRequest{Branch: cmp.Or(t.Branch, t.Name)}
	if t.PR != nil {
		o.pr = *t.PR
	}
	o.pr.Remote = cmp.Or(o.pr.Remote, o.route.head.name)

	work.Include = o.Include
	if o.pr.Pushed != "" && t.Git.Has(ctx, o.pr.Pushed) {
		work.Pushed = o.pr.Pushed
	}
	o.s, err = work.Snapshot(ctx)
	return err
}

// chooseBase sets the base to the target or, for a stacked task, to its parent's branch.
func (o *opening) chooseBase(ctx context.Context) error {
	t := o.t
	o.base = o.route.branch
	parent, _, err := t.UnlandedParent(ctx)
	if err != nil || parent == nil {
		return err
	}
	if o.fromFork() {
		return fault.New(fault.Refused, "%s is stacked on %s, and a pull request cannot be against a branch of your fork", t.Ref, parent.Name).
			Hint("open its parent's: fl pr %s; once that has merged: fl sync %[2]s; fl pr %[2]s", parent.Name, t.Ref)
	}
	o.base = parent.Branch
	if parent.PR != nil && parent.PR.Branch != "" {
		o.base = parent.PR.Branch
	}
	pushed, err := lastFetched(ctx, t.Git, o.route.base.name, o.base)
	if err != nil {
		return err
	}
	if pushed == "" {
		return fault.New(fault.Refused, "%s is stacked on %s, which is not pushed", t.Ref, parent.Name).
			Hint("open both pull requests: fl pr %s %s", parent.Name, t.Ref)
	}
	return o.vetBorrowed(ctx, parent, pushed)
}
