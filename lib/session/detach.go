package session

import (
	"context"

	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/hold"
)

// DetachKey returns the key that detaches from the agents of a repository, which may be nil.
func DetachKey(ctx context.Context, f *fleet.Fleet, repo *git.Repo) (hold.DetachKey, error) {
	settings, err := f.Config(ctx, repo)
	if err != nil {
		return 0, err
	}
	return hold.ParseDetachKey(settings.Get(config.DetachKey))
}
