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

const teardownLimit = 5 * time.Minute

// runTeardown runs the teardown setting in a worktree that fl made, and reports whether it did.
func runTeardown(ctx context.Context, f *fleet.Fleet, t *fleet.Task) (ran bool, err error) {
	isPresent := func() bool { return t.CheckPresent() == nil }
	if !t.OwnsDir || t.Untrusted || !isPresent() {
		return false, nil
	}
	settings, err := f.Config(ctx, t.Git)
	if err != nil {
		return false, err
	}
	command := settings.Get(config.Teardown)
	if command == "" {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, teardownLimit)
	defer cancel()
	var output strings.Builder
	if err := run.Shell(ctx, f.Store, &t.Task, command, &output); err != nil {
		tail := output.String()[max(0, output.Len()-text.MaxMessage):]
		return true, fault.New(fault.Failed, "the teardown of %s failed: %w: %s", t.Ref, err, text.Headline(tail, text.MaxMessage)).
			Hint("fix that, or remove it all the same: fl rm --force %s", t.Ref)
	}
	return true, nil
}
