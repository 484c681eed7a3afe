package snapshot

import (
	"context"
	"fmt"
	"path/filepath"

	"fl/lib/fsutil"
)

// A pull request lands on the target's upstream, and the target gets it only later. Its work is no longer the task's
// from the start, so the worktree has a note of it that counts until the landing's ref does.

// upstreamLandingFile holds an UpstreamLanding, in a worktree's git directory.
const upstreamLandingFile = "fl-merged-upstream"

// UpstreamLanding is work that has landed on the target's upstream.
type UpstreamLanding struct {
	Snapshot string `json:"snapshot"` // the task's last commit that has landed
	Commit   string `json:"commit"`   // what that became
}

// RecordUpstreamLanding notes that some of the work has landed through a pull request.
func (w Work) RecordUpstreamLanding(ctx context.Context, l UpstreamLanding) error {
	if err := w.recordLanding(ctx, l.Snapshot, l.Commit); err != nil {
		return err
	}
	if err := fsutil.WriteJSON(filepath.Join(w.Worktree.GitDir, upstreamLandingFile), l); err != nil {
		return fmt.Errorf("record the landing: %w", err)
	}
	return nil
}

// addUpstreamLanding adds to p the task's landing upstream, if neither the task nor its target has that yet.
func (w Work) addUpstreamLanding(ctx context.Context, p *position) {
	var l UpstreamLanding
	if w.Worktree.GitDir == "" || !fsutil.ReadJSON(filepath.Join(w.Worktree.GitDir, upstreamLandingFile), &l) {
		return
	}
	for _, tip := range []string{p.Tip, p.Head} {
		if has, err := w.Repo.Git().Contains(ctx, tip, l.Commit); has || err != nil {
			return
		}
	}
	p.lastLanded = l.Snapshot
	p.landed = append(p.landed, l.Snapshot)
}
