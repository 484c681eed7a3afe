package snapshot

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"fl/lib/git"
	"fl/lib/lookup"
)

// A squash leaves git no trace of what it took, so a second merge would start from the fork point, and bring back
// files that the task has since deleted. Each landing therefore leaves a ref, git.Landed + TASK/TIME-SNAPSHOT, which
// points at the commit that the snapshot became. While the target holds that commit, merges treat the snapshot as one
// more parent of the target. A crash needs no cleaning up, since the ref does not count until the target moves.
//
// A squash that has been undone is treated as such a parent too, for the tasks that started from it meanwhile.
// To them the target has reverted it, so they do not bring it back. The same goes for all that a task has inherited.

// LandedPins keeps landed snapshots from git gc. Its refs have the same names as those under git.Landed.
const LandedPins = "refs/fl/snapshots/"

// landing is a ref under git.Landed or git.Undone.
type landing struct {
	ref    string
	commit string // what the snapshot became on the target
}

func landingsIn(refs git.Refs) []landing {
	landings := make([]landing, len(refs.Landings))
	for i, pair := range refs.Landings {
		landings[i] = landing{ref: pair[0], commit: pair[1]}
	}
	return landings
}

func (l landing) snapshot() string { return l.ref[strings.LastIndexByte(l.ref, '-')+1:] }

func (l landing) isOfTask(id string) bool { return strings.Contains(l.ref, "/"+id+"/") }

// LandedAt returns the time in the name of a ref that RecordLanding made.
func LandedAt(ref string) time.Time {
	digits, _, _ := strings.Cut(path.Base(ref), "-")
	nanoseconds, _ := strconv.ParseInt(digits, 10, 64) // any other name counts as old
	return time.Unix(0, nanoseconds)
}

// RecordLanding notes that the snapshot is to become a commit. Lent are earlier snapshots from which other tasks started.
// They land with it, so that those tasks later bring only their own work. It returns the commit that stands for them all.
func (s *Snapshot) RecordLanding(ctx context.Context, commit string, lent []string) (landed string, err error) {
	landed = s.Commit
	if len(lent) > 0 {
		landed, err = s.commitWithLent(ctx, s.Tree, []string{s.Commit}, lent)
		if err != nil {
			return "", err
		}
	}
	if err := s.recordLanding(ctx, landed, commit); err != nil {
		return "", err
	}
	return landed, nil
}

func (w Work) recordLanding(ctx context.Context, landed, commit string) error {
	name := fmt.Sprintf("%s/%d-%s", w.ID, time.Now().UnixNano(), landed)
	err := w.Repo.Git().UpdateRefs(ctx, "fl: merge", "update "+git.Landed+name+" "+commit, "update "+LandedPins+name+" "+landed)
	if err != nil {
		return fmt.Errorf("record the landing: %w", err)
	}
	return nil
}

// standingLandings returns the landings that have not been undone.
func standingLandings(ctx context.Context, repo *git.Repo) ([]landing, error) {
	refs, err := repo.Refs(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the landings: %w", err)
	}
	return slices.DeleteFunc(landingsIn(refs), func(l landing) bool { return !strings.HasPrefix(l.ref, git.Landed) }), nil
}

// ForgetLandings deletes what RecordLanding has noted since a time about commits that were only tried. They map to their tasks' ids.
func ForgetLandings(ctx context.Context, repo *git.Repo, tried map[string][]string, since time.Time) error {
	landings, err := standingLandings(ctx, repo)
	if err != nil {
		return err
	}
	var commands []string
	for _, l := range landings {
		if slices.ContainsFunc(tried[l.commit], l.isOfTask) && !LandedAt(l.ref).Before(since) {
			commands = append(commands, "delete "+l.ref, "delete "+LandedPins+strings.TrimPrefix(l.ref, git.Landed))
		}
	}
	return repo.Git().UpdateRefs(ctx, "fl: merge", commands...)
}

// RecordUndo notes that a squash has been taken back out of its target.
func RecordUndo(ctx context.Context, repo *git.Repo, commit string) error {
	landings, err := standingLandings(ctx, repo)
	if err != nil {
		return err
	}
	var commands []string
	for _, l := range landings {
		if l.commit != commit {
			continue
		}
		commands = append(commands, "delete "+l.ref)
		if l.snapshot() != commit { // the task's own commit is still its work
			commands = append(commands, "update "+git.Undone+strings.TrimPrefix(l.ref, git.Landed)+" "+commit)
		}
	}
	if err := repo.Git().UpdateRefs(ctx, "fl: undo", commands...); err != nil {
		return fmt.Errorf("record the undo: %w", err)
	}
	return nil
}

// findLandings fills in p.inherited, p.borrowed, p.landed and p.lastLanded.
func (w Work) findLandings(ctx context.Context, p *position) error {
	if p.Tip == "" || p.Tip == p.Head {
		return nil
	}
	inherited, err := w.findInherited(ctx, *p)
	if err != nil {
		return err
	}
	p.inherited = append(p.inherited, inherited...)
	w.findLoans(ctx, p)
	p.landed = p.notOwn()
	missing, err := w.addLandings(ctx, p)
	if err != nil {
		return err
	}
	w.setAsideReplaced(p)
	if missing.ref != "" && w.landedRewritten(ctx, missing.commit, *p) {
		p.lastLanded = missing.snapshot()
		p.landed = append(p.landed, p.lastLanded)
	}
	w.addUpstreamLanding(ctx, p)
	if p.lastLanded != "" && w.wentBackBeforeLanding(ctx, *p) {
		p.lastLanded = ""
	}
	return nil
}

// addLandings adds to p the landings that one side has and the other lacks.
// If the task's own latest landing is not among them, it returns that one, which the target may have in another form.
func (w Work) addLandings(ctx context.Context, p *position) (missing landing, err error) {
	gained, err := w.landingRefsBetween(ctx, git.Landed, p.Tip, p.Head)
	if err != nil {
		return landing{}, err
	}
	undone, err := w.landingRefsBetween(ctx, git.Undone, p.Head, p.Tip)
	if err != nil {
		return landing{}, err
	}
	for _, l := range landingsIn(w.Refs) {
		isOwn := l.isOfTask(w.ID)
		switch {
		case slices.Contains(undone, l.ref) && !isOwn:
			p.landed = append(p.landed, l.commit)
		case slices.Contains(gained, l.ref):
			p.landed = append(p.landed, l.snapshot())
			if isOwn {
				p.lastLanded = l.snapshot()
				missing = landing{}
			}
		case isOwn && strings.HasPrefix(l.ref, git.Landed):
			missing = l
		}
	}
	return missing, nil
}

// landingRefsBetween returns the refs under prefix whose commits are in the history of has, and not in that of lacks.
func (w Work) landingRefsBetween(ctx context.Context, prefix, has, lacks string) ([]string, error) {
	if !slices.ContainsFunc(w.Refs.Landings, func(pair [2]string) bool { return strings.HasPrefix(pair[0], prefix) }) {
		return nil, nil
	}
	refs, err := w.Repo.Git().Lines(ctx, "for-each-ref", "--format=%(refname)", "--merged", has, "--no-merged", lacks, prefix)
	if err != nil {
		return nil, fmt.Errorf("find what has landed on %s: %w", w.Target, err)
	}
	return refs, nil
}

// wentBackBeforeLanding reports whether HEAD lacks commits of the target's that the task's last landing had.
// Measuring from that landing would then revert those commits. Doubt means that it lacks them.
func (w Work) wentBackBeforeLanding(ctx context.Context, p position) bool {
	g := w.Repo.Git()
	shared, err := g.Output(ctx, "merge-base", p.lastLanded, p.Tip)
	if err != nil {
		return true
	}
	has, err := g.Contains(ctx, p.Head, shared)
	return err != nil || !has
}

// commitHeader is what is needed to recognise a commit after a rebase or an amend.
type commitHeader struct{ authorDate, id, tree, parents, subject string }

func (c commitHeader) firstParent() string {
	first, _, _ := strings.Cut(c.parents, " ")
	return first
}

// commitHeaders lists the commits that revisions select. If git fails it lists none.
func (w Work) commitHeaders(ctx context.Context, revisions ...string) []commitHeader {
	args := []string{"rev-list", "--no-commit-header", "--format=%at%x00%H%x00%T%x00%P%x00%s"}
	lines, _ := w.Repo.Git().Lines(ctx, append(args, revisions...)...)
	var headers []commitHeader
	for _, line := range lines {
		f := strings.Split(line, "\x00")
		headers = append(headers, commitHeader{authorDate: f[0], id: f[1], tree: f[2], parents: f[3], subject: f[4]})
	}
	return headers
}

// landedRewritten reports whether the target has gained a squash in another form, as after a rebase or an amend. That is a
// commit with the same author date, which holds all of its changes, or else some of them under the same parent or subject.
func (w Work) landedRewritten(ctx context.Context, squash string, p position) bool {
	found := w.commitHeaders(ctx, "--no-walk", squash)
	if len(found) == 0 {
		return false
	}
	original := found[0]
	wasOnTarget := slices.Contains(w.Repo.FormerTips(ctx, w.Target), squash) // a merge that was refused leaves a ref too
	for _, c := range w.commitHeaders(ctx, p.Tip, "^"+squash, "^"+p.Head) {
		if c.authorDate != original.authorDate {
			continue
		}
		if w.holdsChangesOf(ctx, c, squash) {
			return true
		}
		isAlike := c.parents == original.parents || c.subject == original.subject
		if wasOnTarget && isAlike && !w.isLanding(c.id) && w.changeSameFile(ctx, c.id, squash) {
			return true
		}
	}
	return false
}

// holdsChangesOf reports whether merging another commit into c would change nothing.
func (w Work) holdsChangesOf(ctx context.Context, c commitHeader, other string) bool {
	tree, conflicts, err := w.Repo.Git().Merge(ctx, c.id, other)
	return err == nil && len(conflicts) == 0 && tree == c.tree
}

func (w Work) isLanding(commit string) bool {
	return slices.ContainsFunc(landingsIn(w.Refs), func(l landing) bool { return l.commit == commit })
}

// changeSameFile reports whether two commits change any file in common. If git fails, they do not.
func (w Work) changeSameFile(ctx context.Context, a, b string) bool {
	filesOf := func(commit string) []string {
		files, _ := w.Repo.Git().Records(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-commit-id", commit)
		return files
	}
	inFirst := lookup.Set(filesOf(a))
	return slices.ContainsFunc(filesOf(b), func(file string) bool { return inFirst[file] })
}

// LastLanded returns the snapshot of this task that fl landed last, or "".
func (s *Snapshot) LastLanded() string { return s.lastLanded }

// HasLanded reports whether fl has already landed some of this task.
func (s *Snapshot) HasLanded() bool { return s.lastLanded != "" }
