package recovery

import (
	"context"

	"fl/lib/fleet"
	"fl/lib/queue"
)

// Around runs work that changes tasks, for a caller that is not a command. As for a command, what was cut short is
// repaired first, and queued tasks whose turn has come are started last.
func Around(ctx context.Context, f *fleet.Fleet, work func() error) error {
	Run(ctx, f, false)
	defer queue.Advance(ctx, f)
	return work()
}
