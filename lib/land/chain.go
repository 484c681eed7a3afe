package land

import (
	"context"
	"errors"
	"slices"
	"time"

	"fl/lib/snapshot"
)

// errHooksChanged puts a task off until the next batch, so that it gets the hooks which an earlier task brings.
var errHooksChanged = errors.New("an earlier task changes the hooks")

// link is one task built on top of some others. If it brings nothing or is refused, it has no commit, and the chain goes on without it.
// Each is built once, so a chain that starts like an earlier one runs no hook again for that part.
type link struct {
	builtCommit // its m is a copy, whose result holds for this chain alone
	err         error

	previous     *link
	next         map[*merging]*link
	tip, tree    string // of the chain so far
	changesHooks bool   // the chain so far does
}

// chains builds the commits of a batch's tasks, in any selection, on one tip of their target.
type chains struct {
	root  *link
	began time.Time
	tried map[string][]string // for each commit that has a recorded landing, the ids of its tasks
}

func newChains(tip, tree string) *chains {
	return &chains{root: &link{tip: tip, tree: tree, next: map[*merging]*link{}}, began: time.Now(), tried: map[string][]string{}}
}

// build returns the last link of the chain of some merges.
func (c *chains) build(ctx context.Context, merges []*merging) *link {
	end := c.root
	files := usersFiles{} // no check runs meanwhile, so they are read once
	for _, m := range merges {
		if end.next[m] == nil {
			end.next[m] = c.extend(ctx, end, m, files)
		}
		end = end.next[m]
	}
	return end
}

func (c *chains) extend(ctx context.Context, previous *link, m *merging, files usersFiles) *link {
	l := &link{previous: previous, next: map[*merging]*link{}, tip: previous.tip, tree: previous.tree, changesHooks: previous.changesHooks}
	l.m = new(*m)
	l.m.tip = previous.tip
	l.m.usersFiles = files
	l.m.earlier = slices.Clone(m.earlier)
	for _, earlier := range previous.links() {
		if earlier.err != nil {
			l.m.earlier = append(l.m.earlier, queued{task: earlier.m.t, outcome: Refused})
		}
	}
	l.err = c.commit(ctx, l)
	return l
}

// commit makes a link's commit, through the target's hooks.
func (c *chains) commit(ctx context.Context, l *link) error {
	m := l.m
	if l.changesHooks {
		return errHooksChanged
	}
	if err := m.refuseAfterFailedParent(); err != nil {
		return err
	}
	p, err := m.preview(ctx)
	if err != nil || p.merged.Empty {
		return err
	}
	if err := m.foreseeMove(ctx, p); err != nil {
		return err
	}
	hooks, err := m.findHooks(ctx, c.root.tip)
	if err != nil {
		return err
	}
	defer hooks.Close()
	changesHooks, err := hooks.changedBy(ctx, p)
	if err != nil {
		return err
	}
	m.trace("commit tree %.12s on %.12s", p.merged.Tree, p.Tip)
	commit, err := m.commit(ctx, p, hooks)
	if err != nil {
		return err
	}
	tree, err := p.TreeOf(ctx, commit) // a hook may have changed it
	if err != nil {
		return err
	}
	built := builtCommit{m: m, preview: p, commit: commit}
	c.tried[commit] = append(c.tried[commit], m.t.ID)
	if err := built.recordLanding(ctx); err != nil { // so that a later link brings only what this one lacks
		return err
	}
	l.builtCommit = built
	l.tip, l.tree, l.changesHooks = commit, tree, changesHooks
	return nil
}

// keep spares the landings of commits that the target or its upstream may get.
func (c *chains) keep(d delivery) {
	for _, b := range d {
		delete(c.tried, b.commit)
	}
}

// forgetTried deletes the landings of the commits that were only tried.
func (c *chains) forgetTried(ctx context.Context, m *merging) {
	if len(c.tried) == 0 {
		return
	}
	if err := snapshot.ForgetLandings(context.WithoutCancel(ctx), m.t.Git, c.tried, c.began); err != nil {
		m.trace("the landings of trial commits stay, and count for nothing: %v", err)
	}
}

// links returns the chain that ends with this link, in order.
func (l *link) links() []*link {
	if l.previous == nil {
		return nil
	}
	return append(l.previous.links(), l)
}

// commits returns the commits of the chain that ends with this link.
func (l *link) commits() delivery {
	var d delivery
	for _, each := range l.links() {
		if each.commit != "" {
			d = append(d, each.builtCommit)
		}
	}
	return d
}
