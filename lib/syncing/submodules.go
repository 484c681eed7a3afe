package syncing

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
)

// A submodule that stayed at its old commit would read as the task's own change, and land as a revert. So it follows.

// submodules returns those that are checked out, and are to be at another commit.
func (sh *shift) submodules() []git.Difference {
	var moving []git.Difference
	for _, d := range sh.files {
		staysSubmodule := d.Old.Mode == git.ModeSubmodule && d.New.Mode == git.ModeSubmodule
		if staysSubmodule && git.IsCheckout(filepath.Join(sh.worktree.Path, d.New.Path)) {
			moving = append(moving, d)
		}
	}
	return moving
}

// replacedSubmodules returns those that are checked out where files are to be. Git would delete them, with all work in them.
func (sh *shift) replacedSubmodules() []string {
	var checkedOut, written []string
	for _, d := range sh.files {
		if d.Old.Mode == git.ModeSubmodule && git.IsCheckout(filepath.Join(sh.worktree.Path, d.Old.Path)) {
			checkedOut = append(checkedOut, d.Old.Path)
		}
		if d.New.Mode != git.ModeAbsent && d.New.Mode != git.ModeSubmodule {
			written = append(written, d.New.Path)
		}
	}
	return overlap(checkedOut, written)
}

// fetchSubmodules sees to it that each submodule has the commit that it is to move to.
func (sh *shift) fetchSubmodules(ctx context.Context, t *fleet.Task) error {
	limited, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for _, d := range sh.submodules() {
		submodule := sh.worktree.Submodule(d.New.Path)
		g := submodule.Git().Hookless()
		has := func() bool { return g.Run(ctx, "cat-file", "-e", d.New.Object) == nil }
		if has() {
			continue
		}
		_ = g.Unattended().Run(limited, "fetch", "--quiet", "--no-recurse-submodules") // the outcome decides
		if !has() {
			return fault.New(fault.Refused, "the submodule %s of %s lacks the commit %.7s", d.New.Path, t.Ref, d.New.Object).
				Hint("fetch it in %s, and sync again", submodule.Path)
		}
	}
	return nil
}

// moveSubmodules checks out one side of each submodule's change. Git keeps the edits in it, or refuses.
func (sh *shift) moveSubmodules(ctx context.Context, side func(git.Difference) git.Entry) error {
	for _, d := range sh.submodules() {
		entry := side(d)
		g := sh.worktree.Submodule(entry.Path).Git().Shielded().Hookless()
		if err := g.Run(ctx, "checkout", "--quiet", "--detach", "--no-overwrite-ignore", entry.Object); err != nil {
			return fmt.Errorf("move the submodule %s: %w", entry.Path, err)
		}
	}
	return nil
}
