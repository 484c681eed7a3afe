package pr

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/spawn"
	"fl/lib/state"
)

// Start fetches a pull request, and sets a request to start from it and land where it would.
func Start(ctx context.Context, f *fleet.Fleet, number int, req *spawn.Request) error {
	place, err := f.Place()
	if err != nil || place.Repo == nil { // spawn explains the last
		return err
	}
	if err := needGH(); err != nil {
		return err
	}
	repo := place.Repo
	refs, err := repo.Refs(ctx)
	if err != nil {
		return fmt.Errorf("read the branches: %w", err)
	}
	r, err := findRoute(ctx, repo, cmp.Or(f.Overrides[config.Target.Name], repo.DefaultBranch(ctx, refs)))
	if err != nil {
		return err
	}
	p, err := view(ctx, repo, strconv.Itoa(number), r.repoFlags()...)
	if err != nil {
		return err
	}
	req.Base, err = r.fetchHead(ctx, repo, git.In(repo.Root), number)
	if err != nil {
		return err
	}

	req.PR = &state.PullRequest{Remote: r.remoteOf(p)}
	p.describe(req.PR)
	req.Untrusted = req.PR.Remote == ""
	if req.Untrusted {
		f.Note("pull request %d is from a fork, so it gets none of your ignored files, and runs the setup only for a check", number)
	} else {
		req.PR.Branch = p.HeadRefName
	}
	if req.Branch == "" && req.PR.Branch != p.BaseRefName { // a fork's branch may have the target's name
		req.Branch = req.PR.Branch
	}
	req.Branch = cmp.Or(req.Branch, fmt.Sprint("pr-", number))
	f.Overrides[config.Target.Name] = cmp.Or(f.Overrides[config.Target.Name], p.BaseRefName)
	return nil
}
