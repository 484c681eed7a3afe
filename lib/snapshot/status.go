package snapshot

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"fl/lib/fsutil"
	"fl/lib/git"
)

// statusCode is the two letters that git status --porcelain gives a path:
// how the index differs from HEAD, and how the file on disk differs from the index. A space means that it does not.
type statusCode struct{ index, disk byte }

var (
	statusUntracked = statusCode{index: '?', disk: '?'}
	statusIgnored   = statusCode{index: '!', disk: '!'}
	statusDeleted   = statusCode{index: ' ', disk: 'D'}
)

func parseStatus(record string) (code statusCode, path string) {
	return statusCode{index: record[0], disk: record[1]}, record[3:]
}

func (c statusCode) isStaged() bool { return c.index != ' ' }

func (c statusCode) isEditedOnDisk() bool { return c.disk == 'M' || c.disk == 'T' }

// mayBeFolderNow reports whether the tracked file is gone from the disk, or has become something else.
func (c statusCode) mayBeFolderNow() bool { return c.disk == 'D' || c.disk == 'T' }

func (c statusCode) isUnresolved() bool {
	bothAdded := c.index == 'A' && c.disk == 'A'
	bothDeleted := c.index == 'D' && c.disk == 'D'
	return bothAdded || bothDeleted || c.index == 'U' || c.disk == 'U'
}

// addStatus sorts the records of git status into the scanner's Files.
func (s *scanner) addStatus(ctx context.Context, records []string, rules *holdRules) {
	keptOut := untrackedKeptOut(s.worktree, records)

	// Untracked files come first, since a held link decides what becomes of the deletions below it.
	isHeld := map[string]bool{}
	for _, record := range records {
		code, path := parseStatus(record)
		if code != statusUntracked || keptOut[path] {
			continue
		}
		if file, held := rules.holdsUntracked(ctx, path); held {
			s.held = append(s.held, file)
			isHeld[path] = true
		}
	}
	heldPaths := fsutil.NewPathSet(s.Held())

	for _, record := range records {
		code, path := parseStatus(record)
		switch {
		case code == statusIgnored, code == statusUntracked && keptOut[path]:
			s.Ignored = append(s.Ignored, path)
		case code == statusUntracked && isHeld[path]:
			continue
		case code == statusDeleted && heldPaths.Covers(path):
			s.behindHeldLink = append(s.behindHeldLink, path)
		case code.isEditedOnDisk() && rules.holdsEdit(ctx, path):
			s.held = append(s.held, heldFile{path: path, tracked: true, skipWorktree: rules.skipWorktree[path]})
			if code.isStaged() {
				s.addDifference(statusCode{index: code.index, disk: ' '}, path)
			}
		default:
			s.addDifference(code, path)
		}
	}
}

// addDifference notes a path that is neither ignored nor held back.
func (s *scanner) addDifference(code statusCode, path string) {
	s.Dirty = true
	switch {
	case code == statusUntracked && strings.HasSuffix(path, "/"): // git lists the files of any other folder
		s.Nested = append(s.Nested, strings.TrimSuffix(path, "/"))
	case code == statusUntracked:
		s.Untracked = append(s.Untracked, path)
	case code.mayBeFolderNow() && s.isRepository(path):
		s.Nested = append(s.Nested, path)
	case code.isUnresolved():
		s.Unresolved = append(s.Unresolved, path)
	default:
		s.addTrackedChange(code, path)
	}
}

func (f *Files) addTrackedChange(code statusCode, path string) {
	f.changed = append(f.changed, path)
	if code.isStaged() {
		f.Staged = true
	}
	switch code.disk {
	case ' ':
		return
	case 'D':
		f.deleted = append(f.deleted, path)
	default:
		f.edited = append(f.edited, path)
	}
	if code.isStaged() {
		f.editedSinceStaged = append(f.editedSinceStaged, path)
	}
}

// isRepository reports whether a path is a folder, and not a link, with a repository of its own.
func (s *scanner) isRepository(path string) bool {
	dir := filepath.Join(s.worktree.Path, path)
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir() && git.IsCheckout(dir)
}
