package git

import (
	"context"
	"fmt"
	"time"
)

// fetchTime bounds a remote that does not answer.
const fetchTime = 2 * time.Minute

// FetchBranch brings the ref that tracks a remote's branch up to date, with nobody there to answer a question.
func (r *Repo) FetchBranch(ctx context.Context, remote, branch string) error {
	limited, cancel := context.WithTimeout(ctx, fetchTime)
	defer cancel()
	err := r.FetchRef(limited, r.Git().Unattended(), remote, Heads+branch, Remotes+remote+"/"+branch)
	if ctx.Err() == nil && limited.Err() != nil {
		return fmt.Errorf("%s did not answer within %v: %w", remote, fetchTime, limited.Err())
	}
	return err
}

// FetchRef has g set the local ref ours to a remote's ref theirs. Git fails if another fetch or a push moves ours
// meanwhile, even to the same commit, so FetchRef then fetches again.
func (r *Repo) FetchRef(ctx context.Context, g Git, remote, theirs, ours string) error {
	for {
		before, err := r.tipOf(ctx, ours)
		if err != nil {
			return fmt.Errorf("read %s: %w", ours, err)
		}
		failure := g.Retrying(ctx, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head",
			"--no-auto-gc", "--", remote, "+"+theirs+":"+ours)
		if failure == nil {
			return nil
		}
		after, err := r.tipOf(ctx, ours)
		if err != nil || after == before {
			return failure
		}
	}
}
