package fleet

import (
	"cmp"
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"fl/lib/config"
	"fl/lib/snapshot"
	"fl/lib/state"
)

// Review is what counting a task has found.
type Review struct {
	snapshot.Summary
	upstream *Upstream
	covering state.Approval // the task's approval, if that covers the work
	included string         // a digest of the files that a check would get copies of, if the task has passed one
}

// Count sets the tasks' reviews, and sorts them again. One that git cannot count is left with none.
func (f *Fleet) Count(ctx context.Context, tasks []*Task) {
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU() + 1)
	for _, t := range tasks {
		if t.Review = nil; t.Worktree == nil || t.missing {
			continue
		}
		group.Go(func() error {
			t.Review = f.review(ctx, t)
			return nil
		})
	}
	_ = group.Wait()
	Sort(tasks)
}

func (f *Fleet) review(ctx context.Context, t *Task) *Review {
	refs, err := t.repo.refs()
	if err != nil {
		return nil
	}
	work := t.work(refs)
	summary, err := work.Summarise(ctx, f.Store.CacheFile(t.ID))
	if err != nil {
		return nil
	}
	r := &Review{Summary: *summary, upstream: t.repo.upstream(ctx, t.Target)}
	if Covers(ctx, t.Approved, work, summary.Identity) {
		r.covering = *t.Approved
	}
	if t.Check != nil && t.Check.Result == state.Passed && !t.Untrusted {
		r.included = t.repo.included()
	}
	return r
}

// Covers reports whether an approval, which may be nil, holds for some work.
func Covers(ctx context.Context, a *state.Approval, work snapshot.Work, now snapshot.Identity) bool {
	return a != nil && work.Covers(ctx, snapshot.Identity{Tree: a.Tree, Head: a.Head, Base: a.Base, Target: cmp.Or(a.Target, now.Target)}, now)
}

// IsApproved reports whether the task has been counted, and is just as it was approved.
func (t *Task) IsApproved() bool {
	return t.Review != nil && t.Approved != nil && t.Review.covering == *t.Approved
}

// Checked returns the result of the last check, if it still says something of the task. A failure does until the content
// changes. A pass does only while the target, the command and the included files are also as they were.
func (t *Task) Checked() string {
	c := t.Check
	switch {
	case c == nil || t.Review == nil || c.Tree != t.Review.Tree:
		return ""
	case c.Result == state.NotPassed:
		return c.Result
	case c.Tip != t.Review.Tip || c.Included != t.Review.included:
		return ""
	case c.Command != cmp.Or(t.repo.settings().Get(config.Check), c.Command):
		return ""
	}
	return c.Result
}
