package trash

import (
	"context"
	"strings"
	"time"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/run"
	"fl/lib/text"
)

// tearDown runs the teardown setting in a worktree that fl made, and reports whether it did.
func tearDown(ctx context.Context, f *fleet.Fleet, t *fleet.Task) (ran bool, err error) {
	const limit = 5 * time.Minute
	if !t.OwnsDir || t.Untrusted || t.CheckPresent() != nil {
		return false, nil
	}
	c, err := f.Config(ctx, t.Git)
	if err != nil || c.Get(config.Teardown) == "" {
		return false, err
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var output strings.Builder
	if err := run.Shell(limited, f.Store, &t.Task, c.Get(config.Teardown), &output); err != nil {
		said := output.String()
		return true, fault.New(fault.Failed, "the teardown of %s failed: %w: %s", t.Ref, err, text.Headline(said[max(0, len(said)-text.MaxMessage):], text.MaxMessage)).
			Hint("put that right, or remove it all the same: fl rm --force %s", t.Ref)
	}
	return true, nil
}
