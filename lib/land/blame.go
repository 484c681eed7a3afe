package land

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"fl/lib/bisect"
	"fl/lib/fault"
)

var errTargetFails = errors.New("already fails the check")

// verdict is what a batch's search has found out about one task.
type verdict struct {
	ending
	checked *link // the task's link in the chain whose check decided it, if one did
	check   treeCheck
}

// search returns the chain that has passed, and a verdict on each task that has no commit in it.
func (b *batch) search(ctx context.Context, c *chains) (passing *link, verdicts []verdict, err error) {
	for _, m := range b.members {
		m.earlier = b.q.finished
	}
	found := bisect.Result[*merging]{Passed: b.members}
	if len(c.build(ctx, b.members).commits()) > 0 {
		found, err = bisect.Search[*merging]{
			Items: b.members,
			Check: func(subset []*merging) (bool, error) { return b.passes(ctx, c.build(ctx, subset)) },
			Needs: func(m, earlier *merging) bool { return m.t.IsStackedOn(earlier.t) },
			Fits:  func(subset []*merging) bool { return c.build(ctx, subset).commit != "" },
		}.Run()
	}
	if err != nil {
		return nil, nil, err
	}
	passing = c.build(ctx, found.Passed)
	for _, l := range passing.links() {
		if l.commit == "" {
			verdicts = append(verdicts, verdict{ending: ending{m: l.m, err: l.err}})
		}
	}
	for _, left := range found.LeftOut {
		verdicts = append(verdicts, b.explain(ctx, c, found.Passed, left))
	}
	return passing, verdicts, ctx.Err()
}

// passes checks the tree at the end of a chain, unless the batch already has.
func (b *batch) passes(ctx context.Context, end *link) (bool, error) {
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	if known, ok := b.checks[end.tree]; ok {
		return known.failure == nil, nil
	}
	m, parent, commits := b.members[0], end.tip, end.commits()
	if len(commits) == 0 {
		m.f.Note("checking %s by itself", m.t.Target)
	} else {
		m, parent = commits.last().m, commits[0].preview.Tip
		m.f.Note("checking %d of %d tasks on %s: %s", len(commits), len(b.members), m.t.Target, fault.List(commits.refs()))
	}
	result, err := checkTree(ctx, m.f, m.t, m.settings, parent, end.tree)
	result.endRun()
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	if err != nil {
		return false, err
	}
	b.checks[end.tree] = result
	m.f.Note("that %s", result.record.Result)
	return result.failure == nil, nil
}

// hasPassed reports whether the batch has seen a tree pass.
func (b *batch) hasPassed(tree string) bool {
	known, ok := b.checks[tree]
	return ok && known.failure == nil
}

// explain turns the search's verdict on a task into the end of its merge.
func (b *batch) explain(ctx context.Context, c *chains, passed []*merging, left bisect.Verdict[*merging]) verdict {
	m := left.Item
	if left.Cause == bisect.Skipped {
		return verdict{ending: ending{m: m}}
	}
	if left.Cause == bisect.BaseFails {
		if l := c.build(ctx, slices.Concat(passed, []*merging{m})); l.commit == "" { // as when it conflicts with what mends the target
			return verdict{ending: ending{m: l.m, err: l.err}}
		}
		unmarked := new(*m)
		unmarked.step = nil // the task is not at fault
		return verdict{ending: ending{m: unmarked, err: targetFailsError(m, b.checks[c.root.tree])}}
	}
	l := c.build(ctx, left.Failed)
	if l.commit == "" { // it cannot be built there, so that check was not its own
		return verdict{ending: ending{m: m}}
	}
	failed := b.checks[l.tree]
	if failed.failure == nil { // what failed was the same tasks in another order
		return verdict{ending: ending{m: m}}
	}
	cause := fmt.Errorf("%w; it fails alone", failed.failure)
	if left.Cause == bisect.Together {
		var partners []string
		for _, partner := range left.With {
			partners = append(partners, partner.t.Ref)
		}
		cause = fmt.Errorf("%w; it passes alone, and fails together with %s", failed.failure, fault.List(partners))
	}
	return verdict{ending: ending{m: l.m, err: checkError(m.t, failed.record.Log, cause)}, checked: l, check: failed}
}

func targetFailsError(m *merging, failed treeCheck) error {
	return fault.New(fault.CheckFailed, "%s did not land, since %s %w without it", m.t.Ref, m.t.Target, errTargetFails).
		Hint("fix %s first, or merge a task that does; the log is in %s", m.t.Target, failed.record.Log)
}

// recordCheck gives a task the result of the check that decided it.
func (b *builtCommit) recordCheck(ctx context.Context, result treeCheck) {
	if err := recordCheck(context.WithoutCancel(ctx), b.m.f, b.m.t, b.preview.Snapshot, result); err != nil {
		b.m.f.Note("cannot record the check of %s: %v", b.m.t.Ref, err)
	}
}

func (d delivery) refs() []string {
	var refs []string
	for _, b := range d {
		refs = append(refs, b.m.t.Ref)
	}
	return refs
}
