package land

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/snapshot"
	"fl/lib/task"
)

// A merge that pushes is built on the tip of the target's upstream. The remote gets it first, and only then does the local
// target move. The ref of the landing is written before the push, so whenever the commit turns up in the upstream,
// the work counts as landed, and is not landed again.

// destination is where a merge is to be pushed, as it was just fetched.
type destination struct {
	*git.Upstream
	localTip string // the target's own, which is the upstream's or an ancestor of it
}

// fetchDestination fetches the target's upstream, and refuses a push that would publish more than the task's work.
func (m *merging) fetchDestination(ctx context.Context) (*destination, error) {
	t := m.t
	repo := task.RepoOf(&t.Task) // with the settings as they are now, since the target may just have been made
	upstream, err := repo.FetchUpstream(ctx, t.Target)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fault.New(fault.Refused, "cannot fetch the upstream of %s: %w", t.Target, err).
			Hint("nothing was pushed; fl asks for no password, so see that git fetch works without one")
	}
	if upstream == nil {
		return nil, fault.New(fault.Refused, "%s has no upstream to push to", t.Target).
			Hint("give it one: git push --set-upstream origin %s", t.Target)
	}
	if err := vetUpstream(ctx, repo, t.Target, upstream); err != nil {
		return nil, err
	}
	localTip, err := repo.Git().Resolve(ctx, git.Heads+t.Target)
	if err != nil {
		return nil, err
	}
	if localTip == "" {
		return nil, fault.New(fault.Failed, "there is no local branch %q to land on", t.Target).Hint("see: git branch")
	}
	m.endDoubt()
	m.trace("fetched %s at %.12s; %s is %d behind", upstream.Name(), upstream.Tip, t.Target, upstream.Behind)
	return &destination{Upstream: upstream, localTip: localTip}, nil
}

// vetUpstream refuses an upstream that git push would not choose, and a target that has commits which were never pushed.
func vetUpstream(ctx context.Context, repo *git.Repo, target string, u *git.Upstream) error {
	settings, err := repo.Config(ctx)
	if err != nil {
		return err
	}
	pushRemote := settings["branch."+target+".pushremote"]
	if pushRemote == "" {
		pushRemote = settings["remote.pushdefault"]
	}
	namedAlike := target == u.Branch || target == u.Remote+"-"+u.Branch
	switch {
	case pushRemote != "" && pushRemote != u.Remote:
		return fault.New(fault.Refused, "%s follows %s, but is set to push to %s", target, u.Name(), pushRemote).
			Hint("open a pull request with fl pr; or, to push where it follows: git config %s %s", "branch."+target+".pushRemote", u.Remote)
	case !namedAlike && settings["push.default"] != "upstream":
		return fault.New(fault.Refused, "%s follows %s, which has another name", target, u.Name()).
			Hint("give it its own: git push --set-upstream %s %s; or, to push there: git config push.default upstream", u.Remote, target)
	case u.Ahead == 0:
		return nil
	}
	refusal := fault.New(fault.Refused, "%s is %d ahead of %s, and a push would publish those commits too", target, u.Ahead, u.Name())
	if u.Behind > 0 {
		return refusal.Hint("if they are to go out, run on %s: git pull --rebase && git push; then merge again", target)
	}
	return refusal.Hint("if they are to go out: git push %s %s; then merge again", u.Remote, refspec(target, u))
}

func refspec(target string, u *git.Upstream) string {
	if target == u.Branch {
		return target
	}
	return target + ":" + u.Branch
}

// aim fetches the destination of a merge that is to push.
func (m *merging) aim(ctx context.Context) (err error) {
	if m.Push {
		m.destination, err = m.fetchDestination(ctx)
	}
	return err
}

// checkDestinationStays returns errTargetMoved if the upstream or the target has moved since the merge was worked out.
// A push alone would not notice an upstream that has been moved back, and would give it again what it had dropped.
func (m *merging) checkDestinationStays(ctx context.Context) error {
	now, err := m.fetchDestination(ctx)
	if err != nil {
		return err
	}
	if now.Tip != m.destination.Tip {
		return m.overtaken()
	}
	m.destination = now
	return nil
}

func (m *merging) overtaken() error {
	m.f.Note("%s has moved meanwhile; merging %s again", m.destination.Name(), m.t.Ref)
	return fault.New(fault.Refused, "%w on %s", errTargetMoved, m.destination.Remote).Hint("nothing was pushed; merge again")
}

// conflictError returns the error for a conflict with the target or, in a push, with its upstream.
func (m *merging) conflictError(files []string) error {
	if m.destination == nil {
		return conflictError(m.t, files)
	}
	return fault.New(fault.Conflict, "%s conflicts with %s in %s", m.t.Ref, m.destination.Name(), fault.List(files)).
		Hint("hand it back to its agent: fl merge --push --resolve %s", m.t.Ref)
}

// keepPushInHint makes any merge that an error advises a push too, since one without would leave the target astray.
func keepPushInHint(err error) {
	if known, ok := errors.AsType[*fault.Error](err); ok && !strings.Contains(known.Next, "--push") {
		known.Next = strings.ReplaceAll(known.Next, "fl merge ", "fl merge --push ")
	}
}

// foreseeCatchUp refuses a push after which the local target could not follow, because the user's files are in the way.
func (m *merging) foreseeCatchUp(ctx context.Context, p mergePreview, tree string) error {
	changes, err := snapshot.Diff{Work: p.Work, From: m.destination.localTip, To: tree}.Changes(ctx)
	if err != nil {
		return fmt.Errorf("list what would change in %s: %w", m.t.Target, err)
	}
	return m.foreseeOverlap(ctx, changes)
}

// publish runs the pre-push hook on a commit, and pushes it. It returns errTargetMoved if someone else has pushed first.
func (m *merging) publish(ctx context.Context, commit string, hooks *Hooks) error {
	to, verified := m.destination, m.NoVerify
	if !verified {
		var err error
		verified, err = hooks.BeforePush(ctx, to.Remote, to.Branch, commit)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			return TurnedDown(m.t, "merge", "the push", err)
		}
	}
	m.trace("push %.12s to %s", commit, to.Name())
	for _, t := range m.pushedTasks() {
		if err := fsutil.Replace(m.doubtFile(t), []byte(to.Tip)); err != nil {
			return fmt.Errorf("record the push: %w", err)
		}
	}
	err := markLanding(git.In(m.t.Repo), m.t.Git).PushUpstream(ctx, to.Upstream, commit, verified)
	if err == nil || errors.Is(err, git.ErrRejected) {
		m.endDoubt()
	}
	if err != nil {
		return m.judgeFailedPush(ctx, commit, err)
	}
	return nil
}

// doubtFile holds the upstream's tip from before a push, until it is known what became of that push.
func (m *merging) doubtFile(t *fleet.Task) string { return m.f.Store.TaskFile(t.ID, "push-in-doubt") }

func (m *merging) endDoubt() {
	for _, t := range m.pushedTasks() {
		_ = os.Remove(m.doubtFile(t)) // if it stays, it counts only until the upstream moves
	}
}

func (m *merging) pushedTasks() []*fleet.Task { return append([]*fleet.Task{m.t}, m.companions...) }

// judgeFailedPush asks the remote what became of a push. It returns nil if only the reply was lost.
func (m *merging) judgeFailedPush(ctx context.Context, commit string, pushErr error) error {
	to := m.destination
	asking := context.WithoutCancel(ctx)
	if ctx.Err() != nil { // the user wants it to end, but also to know
		var cancel context.CancelFunc
		asking, cancel = context.WithTimeout(asking, 5*time.Second)
		defer cancel()
	}
	tip, arrived, err := m.lookForCommit(asking, commit)
	switch {
	case arrived:
		m.trace("the push failed, yet %s has the commit: %v", to.Name(), pushErr)
		return nil
	case err != nil && !errors.Is(pushErr, git.ErrRejected):
		return fault.New(fault.Refused, "cannot tell whether %s reached %s: %w", m.t.Ref, to.Name(), pushErr).
			Hint("this finds out, and does not land it twice: fl merge --push %s", m.t.Ref)
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil && tip != to.Tip:
		return m.overtaken()
	}
	return fault.New(fault.Refused, "cannot push %s to %s: %w", m.t.Ref, to.Name(), pushErr).
		Hint("nothing has changed; if the branch is protected, open a pull request: fl pr %s", m.t.Ref)
}

// lookForCommit fetches the destination again, and reports whether it has a commit.
func (m *merging) lookForCommit(ctx context.Context, commit string) (tip string, has bool, err error) {
	to, repo := m.destination, m.t.Git
	if err := repo.FetchBranch(ctx, to.Remote, to.Branch); err != nil {
		return "", false, err
	}
	m.endDoubt()
	tip, err = repo.Git().Resolve(ctx, to.Ref)
	if err != nil {
		return "", false, err
	}
	has, err = repo.Git().Contains(ctx, tip, commit)
	return tip, has, err
}

// lagBehind tells of a target that could not follow its upstream. The task stays, since the target lacks its work.
func (m *merging) lagBehind(err error) {
	m.lagging = true
	if errors.Is(err, errTargetMoved) {
		err = errors.New("it has gained commits of its own")
	}
	m.f.Note("%s has the work of %s, but %s could not follow: %v; fix that, then run: fl sync",
		m.destination.Name(), m.t.Ref, m.t.Target, err)
}

// finishEarlierPush brings the target and the records up to date with work that the upstream turns out to have.
func (m *merging) finishEarlierPush(ctx context.Context) error {
	unlock, err := m.lockToMove(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	to := m.destination
	if to.localTip != to.Tip {
		if err := fastForward(ctx, m.t.Git, m.t.Target, to.localTip, to.Tip, withOwnHooks); err != nil {
			return err
		}
	}
	if !m.t.Merged.IsZero() {
		return nil
	}
	m.t.Merged = time.Now()
	return saveLandings(ctx, m)
}

// vetNotPushed refuses to land work on a target whose upstream has it already, or may have.
func (m *merging) vetNotPushed(ctx context.Context, s *snapshot.Snapshot) error {
	own := git.Landed + m.t.ID + "/"
	hasTried := slices.ContainsFunc(s.Refs.Landings, func(landing [2]string) bool { return strings.HasPrefix(landing[0], own) })
	if m.Push || !hasTried {
		return nil
	}
	u, err := m.t.Git.Upstream(ctx, m.t.Target)
	if u == nil {
		return err
	}
	if before, err := os.ReadFile(m.doubtFile(m.t)); err == nil && string(before) == u.Tip {
		return fault.New(fault.Refused, "the last push of %s got no answer, so %s may have it already", m.t.Ref, u.Name()).
			Hint("this finds out, and does not land it twice: fl merge --push %s", m.t.Ref)
	}
	if u.Behind == 0 {
		return nil
	}
	pushed, err := m.t.Git.Git().Output(ctx, "for-each-ref", "--merged", u.Tip, "--no-merged", s.Tip, own)
	if pushed == "" {
		return err
	}
	return fault.New(fault.Refused, "%s has already landed on %s, which %s is behind", m.t.Ref, u.Name(), m.t.Target).
		Hint("catch up first: fl sync")
}
