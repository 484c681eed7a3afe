package snapshot

import (
	"context"
	"slices"
	"strings"

	"fl/lib/git"
)

// Visited returns the commits that the worktree's HEAD has lately been at, and whether it left one of them
// behind while detached, so that nothing but its reflog knows of that commit. Doubt means that it did.
func (s *Snapshot) Visited(ctx context.Context) (commits []string, stranded bool) {
	g := s.Worktree.Admin()
	commits, leftDetached := recentHeads(ctx, g)
	if len(leftDetached) == 0 {
		return commits, false
	}
	reachable := []string{"--not", s.Head, "--branches", "--tags", "--remotes"}
	unreachable, err := g.Output(ctx, slices.Concat([]string{"rev-list", "--max-count=1"}, leftDetached, reachable)...)
	return commits, err != nil || unreachable != ""
}

// recentHeads returns the commits that a HEAD has lately been at, and those among them that it left while detached.
func recentHeads(ctx context.Context, g git.Git) (commits, leftDetached []string) {
	lines := g.Reflog(ctx, "HEAD", "%H %gs", "--max-count=200")
	for i, line := range lines {
		commit, _, _ := strings.Cut(line, " ")
		commits = append(commits, commit)
		if i > 0 && strings.Contains(lines[i-1], "checkout: moving from "+commit) {
			leftDetached = append(leftDetached, commit)
		}
	}
	return commits, leftDetached
}

// commitsMade returns the commits that a ref's reflog shows to have been made on it, or merged from elsewhere than target.
func commitsMade(ctx context.Context, g git.Git, ref, target string) []string {
	var commits []string
	for _, entry := range g.Reflog(ctx, ref, "%H %gs") {
		commit, subject, _ := strings.Cut(entry, " ")
		action, detail, _ := strings.Cut(subject, ": ")
		source, isMerge := strings.CutPrefix(action, "merge ")
		mergesOtherBranch := isMerge && !strings.HasSuffix("/"+source, "/"+target)
		if mergesOtherBranch || !movesToExistingCommit(action, detail) {
			commits = append(commits, commit)
		}
	}
	return commits
}

// movesToExistingCommit reports whether the reflog entry with the subject "action: detail" made no commit.
func movesToExistingCommit(action, detail string) bool {
	switch action {
	case "", "reset", "checkout", "branch", "Branch", "clone", "fl", "fl rewind":
		return true
	}
	for _, step := range []string{"(start)", "(finish)", "(abort)", "(reset)"} { // a rebase's picks have entries of their own
		if strings.HasSuffix(action, step) {
			return true
		}
	}
	return !strings.HasPrefix(action, "commit") && strings.EqualFold(detail, "fast-forward")
}
