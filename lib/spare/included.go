package spare

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"fl/lib/deps"
	"fl/lib/diag"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/layout"
	"fl/lib/proc"
)

// The included folders are brought up to date where they lie, and only then moved. So whenever a spawn is cut short,
// its worktree has no stale file. Nothing in the spare is trusted without a receipt, so it may be left in any state.

// PaysFor reports whether some folders take long enough to copy to be worth keeping a spare of.
func PaysFor(folders []*deps.Tree) bool {
	const manyFiles = 500
	count := 0
	for range deps.Files(folders) {
		count++
		if count > manyFiles {
			return true
		}
	}
	return false
}

// includedLabel comes before the receipts in the ready file. It names the boot, since the copies are not synced to the disk:
// after a power cut a file may have its stamp and not its content.
func includedLabel(source string) []byte { return []byte(source + "\x00" + proc.BootID() + "\x00") }

// MakeIncluded copies the folders that scan finds in the checkout at source, unless there are copies or they would not serve.
// They are for a worktree like model.
func MakeIncluded(
	ctx context.Context, repo *git.Repo, places layout.Folders, source string, model *git.Worktree, scan func() ([]*deps.Tree, error),
) error {
	s := spare{Repo: repo, name: includedPart}
	return s.makeUnlessReady(ctx, func() error {
		folders, err := scan()
		if err != nil {
			return err
		}
		return s.fillIncluded(ctx, places, source, model, folders)
	})
}

func (s spare) fillIncluded(ctx context.Context, places layout.Folders, source string, model *git.Worktree, folders []*deps.Tree) error {
	var size uint64
	for _, file := range deps.Files(folders) {
		size += uint64(file.Size) + blockSize
	}
	if made, err := s.makeRoom(ctx, places, model, size); !made {
		return err
	}
	receipts, err := deps.Prepare(ctx, source, s.files(), folders)
	if err != nil {
		return errors.Join(err, s.clear())
	}
	return fsutil.Replace(s.path(ready), append(includedLabel(source), receipts...))
}

// TakeIncluded gives a new worktree those of some folders that the spare has, just as the copier would make them,
// and returns the others. It deletes the rest of the spare, which the user's checkout may no longer have.
// But if none of the spare will do and another is to follow, the slow deletion is left to MakeIncluded.
func TakeIncluded(ctx context.Context, repo *git.Repo, copier deps.Copier, folders []*deps.Tree) (rest []*deps.Tree) {
	s := spare{Repo: repo, name: includedPart}
	if !fsutil.Exists(s.path("")) {
		return folders
	}
	unlock, err := s.lock(ctx, 0)
	if err != nil { // it is being made, or taken
		return folders
	}
	defer unlock()
	moved, err := s.moveIncluded(ctx, copier, folders)
	if err != nil {
		diag.Tracef("take the spare of the included files: %v", err)
	}
	diag.Tracef("took %d of %d included folders from the spare", len(moved), len(folders))
	if errors.Is(err, errOtherConditions) && PaysFor(folders) {
		return folders
	}
	if err := s.clear(); err != nil {
		diag.Errorf("delete the spare of the included files: %v", err)
	}
	return slices.DeleteFunc(slices.Clone(folders), func(t *deps.Tree) bool { return moved[t] })
}

var errOtherConditions = errors.New("it was made under other conditions")

func (s spare) moveIncluded(ctx context.Context, copier deps.Copier, folders []*deps.Tree) (moved map[*deps.Tree]bool, err error) {
	label, err := fsutil.Read(s.path(ready))
	if err != nil {
		return nil, err
	}
	if err := os.Remove(s.path(ready)); err != nil {
		return nil, err
	}
	receipts, sameSource := bytes.CutPrefix(label, includedLabel(copier.From))
	if !sameSource || !s.fits(copier.To) {
		return nil, errOtherConditions
	}
	files := s.files()
	movable := slices.DeleteFunc(slices.Clone(folders), func(t *deps.Tree) bool {
		return !fsutil.Exists(filepath.Join(files, t.Path)) || fsutil.Exists(filepath.Join(copier.To, t.Path))
	})
	if err := copier.Finish(ctx, files, movable, deps.ParseReceipts(receipts)); err != nil {
		return nil, err
	}
	moved = map[*deps.Tree]bool{}
	for _, t := range movable {
		if err := copier.Move(files, t); err != nil {
			return moved, fmt.Errorf("move %s: %w", t.Path, err)
		}
		moved[t] = true
	}
	return moved, nil
}
