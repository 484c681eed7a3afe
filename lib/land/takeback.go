package land

import (
	"context"
	"fmt"
	"time"

	"fl/lib/git"
)

// TakeBackFiles puts a worktree's files back as one tree has them, after a move to another that began at since failed half way.
// It touches only files that have changed since then, and whose bytes one of the two trees has. It leaves those staged.
func TakeBackFiles(ctx context.Context, w *git.Worktree, from, to string, since time.Time) error {
	move := failedMove{git: w.Git().Shielded().Literal().Hookless(), root: w.Path, from: from, to: to, began: since}
	if err := move.takeBack(ctx); err != nil {
		return fmt.Errorf("put back the files of %s: %w", w.Path, err)
	}
	return nil
}
