package snapshot

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"fl/lib/fsutil"
	"fl/lib/git"
)

// Snapshot is a task's whole work at one moment: commits, edits and untracked files.
type Snapshot struct {
	Work
	position
	Files
	Tree       string
	Taken      time.Time
	reviewable string // Tree, less what was included
	Commit     string // Tree on top of Head, or Head itself when there is nothing more
}

// Snapshot takes one, without touching the worktree's index. If the directory is gone, the work is what is staged.
func (w Work) Snapshot(ctx context.Context) (*Snapshot, error) {
	return w.SnapshotAfter(ctx, nil)
}

// SnapshotAfter is Snapshot, but takes the tree of an earlier one, which may be nil, if that still holds.
func (w Work) SnapshotAfter(ctx context.Context, earlier *Snapshot) (*Snapshot, error) {
	p, err := w.ends(ctx)
	if err != nil {
		return nil, err
	}
	return w.snapshotOf(ctx, p, everything, earlier)
}

// holds reports whether a worktree that now has this HEAD and these files is as the snapshot found it.
func (s *Snapshot) holds(head string, now Files) bool {
	if s == nil || s.Taken.IsZero() || s.Head != head || len(now.Submodules) > 0 || !reflect.DeepEqual(s.Files, now) {
		return false
	}
	changes := newSurvey(s.Worktree.Path)
	defer changes.close()
	for _, path := range now.Uncommitted() {
		changes.stat(changes.root, path, unix.AT_SYMLINK_NOFOLLOW)
	}
	changes.stat(unix.AT_FDCWD, s.Worktree.IndexFile(), 0)
	return !changes.failed && changes.settledBy(s.Taken)
}

// SnapshotFrom takes one, for a forecast, of a worktree that has just been summed up.
func (w Work) SnapshotFrom(ctx context.Context, c *Summary) (*Snapshot, error) {
	w.light = true
	p := position{Head: c.Head, Tip: c.Tip, inherited: c.Inherited, gap: gap{head: c.Head, tip: c.Tip, fork: c.Fork, trees: map[string]string{c.Tip: c.TipTree}}}
	return w.snapshotOf(ctx, p, c.Uncommitted, nil)
}

// snapshotOf takes one of a worktree in which only paths can differ from HEAD.
func (w Work) snapshotOf(ctx context.Context, p position, paths []string, earlier *Snapshot) (*Snapshot, error) {
	s := &Snapshot{Work: w, position: p, Commit: p.Head, Taken: time.Now()}
	var finding errgroup.Group
	finding.Go(func() error {
		if p.gap.head == "" && p.Tip != "" {
			if _, err := w.measure(ctx, &s.position); err != nil {
				return err
			}
		}
		return w.findLandings(ctx, &s.position)
	})
	err := s.readFiles(ctx, p, paths, earlier, finding.Wait)
	if landingsErr := finding.Wait(); err != nil || landingsErr != nil {
		return nil, cmp.Or(err, landingsErr)
	}
	if s.Dirty || s.own != "" {
		s.Commit, err = w.Repo.Git().InternalCommit(ctx, "Uncommitted work", s.Tree, s.Head, s.own)
	}
	return s, err
}

// readFiles sets the snapshot's files and tree. Its position is not to be read until awaitLandings has returned.
func (s *Snapshot) readFiles(ctx context.Context, p position, paths []string, earlier *Snapshot, awaitLandings func() error) error {
	head := p.Head
	if s.Worktree.Missing() {
		var err error
		s.Dirty, s.Staged = true, true
		s.Tree, err = s.indexTree(ctx, head)
		s.reviewable = s.Tree
		return err
	}
	files, err := scan(ctx, s.Worktree, head, paths)
	if err != nil {
		return err
	}
	defer files.close()
	if len(files.held) > 0 {
		if err := awaitLandings(); err != nil {
			return err
		}
		if err := files.admitLanded(ctx, s.own); err != nil {
			return err
		}
	}
	if files.Dirty {
		if err := files.narrow(files.paths()); err != nil {
			return err
		}
	}
	if s.light {
		if err := files.standIn(ctx); err != nil {
			return err
		}
	}
	if s.Files = files.Files; earlier.holds(head, s.Files) {
		s.Tree = earlier.Tree
	} else if s.Dirty {
		s.Tree, err = files.workTree(ctx)
	} else {
		s.Tree, err = s.treeAt(ctx, p, head)
	}
	if err != nil {
		return err
	}
	s.reviewable = s.Tree
	pushed, err := files.heldIn(ctx, s.Pushed)
	if err != nil {
		return err
	}
	isWanted := func(file string) bool { return pushed[file] || s.Includes(file) }
	if included := files.admit(isWanted); len(included) > 0 {
		s.Files = files.Files
		s.Tree, err = files.writeTree(ctx, nil, included)
	}
	return err
}

// Committed returns the snapshot of the task's commits alone.
func (w Work) Committed(ctx context.Context) (*Snapshot, error) {
	p, err := w.ends(ctx)
	if err == nil && p.Tip != "" {
		_, err = w.measure(ctx, &p)
	}
	if err == nil {
		err = w.findLandings(ctx, &p)
	}
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Work: w, position: p, Commit: p.Head}
	s.Tree, err = w.TreeOf(ctx, p.Head)
	s.reviewable = s.Tree
	if err != nil || p.own == "" {
		return s, err
	}
	// An amend replaces what has landed. But if that held uncommitted work, HEAD's lack of it takes nothing back.
	landed, err := w.Repo.Git().Lines(ctx, "rev-list", "--first-parent", "--max-count=2", "--no-commit-header", "--format=%T %an", p.own)
	if err != nil {
		return nil, err
	}
	if tree, author, _ := strings.Cut(landed[0], " "); author != git.InternalAuthor || strings.HasPrefix(landed[len(landed)-1], tree) {
		s.Commit, err = w.Repo.Git().InternalCommit(ctx, "Committed work", s.Tree, p.Head, p.own)
	}
	return s, err
}

// BranchUnmerged reports whether a branch has work that the target lacks. Doubt means that it has.
func (w Work) BranchUnmerged(ctx context.Context, branch string) bool {
	w.Worktree = &git.Worktree{Branch: branch}
	s, err := w.Committed(ctx)
	return err != nil || s.Unmerged(ctx)
}

// TreeOf returns a commit's tree.
func (w Work) TreeOf(ctx context.Context, commit string) (string, error) {
	return w.Repo.Git().Output(ctx, "rev-parse", "--verify", commit+"^{tree}")
}

// IndexTree returns what is staged, with unresolved files as they are on disk.
func (s *Snapshot) IndexTree(ctx context.Context) (string, error) { return s.indexTree(ctx, s.Head) }

func (s *Snapshot) indexTree(ctx context.Context, head string) (string, error) {
	if !s.Staged && len(s.Unresolved) == 0 || !fsutil.Exists(s.Worktree.IndexFile()) {
		return s.TreeOf(ctx, head)
	}
	staged := newScanner(s.Worktree, head)
	if s.Worktree.Missing() {
		staged.Git = strict(s.Worktree.Admin())
	}
	defer staged.close()
	return staged.writeTree(ctx, nil, s.Unresolved)
}

// Merged is a snapshot merged into its target, in memory.
type Merged struct {
	Tree      string
	Conflicts []string // if there are any, Tree holds markers and must never land
	Empty     bool     // the target has it all
}

// Merge merges the snapshot into the target.
func (s *Snapshot) Merge(ctx context.Context) (m Merged, err error) {
	base, err := s.base(ctx, s.position)
	if err != nil {
		return m, err
	}
	var tipTree string
	var reading errgroup.Group
	reading.Go(func() (err error) {
		tipTree, err = s.treeAt(ctx, s.position, s.Tip)
		return err
	})
	if m.Tree = s.Tree; base != s.Tip {
		var ours string
		if ours, err = s.TargetAsMerged(ctx); err != nil {
			return m, err
		}
		m.Tree, m.Conflicts, err = s.Repo.Git().Merge(ctx, ours, s.Commit)
	}
	err = cmp.Or(reading.Wait(), err)
	m.Empty = m.Tree == tipTree && len(m.Conflicts) == 0
	return m, err
}

// TargetAsMerged returns the target's tip or, if squashes bear on this task, a commit like it that descends from their snapshots.
func (s *Snapshot) TargetAsMerged(ctx context.Context) (string, error) {
	if len(s.landed) == 0 {
		return s.Tip, nil
	}
	return s.Repo.Git().InternalCommit(ctx, "Target with what has landed", s.Tip+"^{tree}", append([]string{s.Tip}, s.landed...)...)
}

// Base returns the commit from which the snapshot differs by just what is new in it.
func (s *Snapshot) Base(ctx context.Context) (string, error) { return s.base(ctx, s.position) }

// LastLanded returns the snapshot of this task that fl landed last, or "".
func (s *Snapshot) LastLanded() string { return s.own }

// HasLanded reports whether fl has already landed some of this task.
func (s *Snapshot) HasLanded() bool { return s.own != "" }

// Unmerged reports whether removing the task would lose anything. Doubt means that it would.
func (s *Snapshot) Unmerged(ctx context.Context) bool {
	base, err := s.Base(ctx)
	if err != nil {
		return true
	}
	changes, err := s.ChangesBetween(ctx, base, s.Tree)
	if err != nil {
		return true
	}
	if len(changes) == 0 {
		// The files show nothing new, but commits that were since taken back would go.
		commits, err := s.Commits(ctx)
		return err != nil || len(commits) > 0
	}
	if m, err := s.Merge(ctx); err != nil || len(m.Conflicts) == 0 {
		return err != nil || !m.Empty
	}
	return !s.squashedByHand(ctx, base, changes[0].Path)
}

// squashedByHand looks for a commit of the target's that already held all of the work, before later ones changed it.
func (s *Snapshot) squashedByHand(ctx context.Context, base, path string) bool {
	const most = 20
	g := s.Repo.Git()
	candidates, _ := g.Literal().Lines(ctx, "rev-list", "--reverse", s.Tip, "^"+base, "--", path)
	return slices.ContainsFunc(candidates[:min(most, len(candidates))], func(commit string) bool {
		then := *s
		then.Tip = commit
		then.landed, then.own = s.inherited, ""
		m, err := then.Merge(ctx)
		return err == nil && m.Empty
	})
}

// StagedOnly reports whether something was staged and then taken back on disk, so that only the index has it.
func (s *Snapshot) StagedOnly(ctx context.Context) bool {
	if len(s.restless) == 0 {
		return false
	}
	differing, err := s.Repo.Git().Records(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", s.Head, s.Tree)
	slices.Sort(differing)
	return err != nil || slices.ContainsFunc(s.restless, func(path string) bool {
		_, found := slices.BinarySearch(differing, path)
		return !found
	})
}

// Visited returns the commits that the worktree's HEAD has lately been at, and whether it left one of them
// behind while detached, so that nothing but its reflog knows of it.
func (s *Snapshot) Visited(ctx context.Context) (commits []string, stranded bool) {
	g := s.Worktree.Admin()
	commits, left := readVisits(ctx, g)
	if len(left) > 0 {
		only, err := g.Output(ctx, slices.Concat([]string{"rev-list", "--max-count=1"}, left, []string{"--not", s.Head, "--branches", "--tags", "--remotes"})...)
		stranded = err != nil || only != ""
	}
	return commits, stranded
}

// readVisits returns the commits that a HEAD has lately been at, and those among them that it left while detached.
func readVisits(ctx context.Context, g git.Git) (commits, left []string) {
	lines := g.Reflog(ctx, "HEAD", "%H %gs", "--max-count=200")
	for i, line := range lines {
		commit, _, _ := strings.Cut(line, " ")
		commits = append(commits, commit)
		if i > 0 && strings.Contains(lines[i-1], "checkout: moving from "+commit) {
			left = append(left, commit)
		}
	}
	return commits, left
}

// Reverted reports whether the target has since taken back work of this task's that it once gained.
func (s *Snapshot) Reverted(ctx context.Context) bool {
	afresh := *s
	afresh.landed, afresh.own = s.inherited, ""
	m, err := afresh.Merge(ctx)
	return err == nil && !m.Empty && len(m.Conflicts) == 0
}

// AsLanded returns a commit that stands for the target as it would be with the snapshot landed as tree.
func (s *Snapshot) AsLanded(ctx context.Context, tree string, lent []string) (string, error) {
	return s.joined(ctx, tree, []string{s.Tip, s.Commit}, lent)
}

// joined makes a commit of tree with those parents, and with such of lent as git still has.
func (s *Snapshot) joined(ctx context.Context, tree string, parents, lent []string) (commit string, err error) {
	g := s.Repo.Git()
	if len(lent) > 0 {
		if lent, err = g.Lines(ctx, append([]string{"rev-list", "--no-walk", "--ignore-missing"}, lent...)...); err != nil {
			return "", err
		}
	}
	return g.InternalCommit(ctx, "Landed work", tree, append(parents, lent...)...)
}
