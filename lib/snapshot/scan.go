package snapshot

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/git"
)

// scan reads some paths of a worktree, of which the rest is known to be as head has it. The caller must close the scanner.
func (w Work) scan(ctx context.Context, head string, paths []string) (*scanner, error) {
	if err := w.Worktree.Verify(); err != nil {
		return nil, err
	}
	if !fsutil.Exists(w.Worktree.IndexFile()) { // every file would read as deleted
		return nil, fault.New(fault.Failed, "%s was never checked out in full", w.Worktree.Path).Hint("remove it with fl rm --force")
	}
	s := w.newScanner(head)
	if len(paths) == 0 {
		return s, nil
	}
	s.partial = !isEverything(paths)
	if err := s.read(ctx, paths); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// read fills in the scanner's Files.
func (s *scanner) read(ctx context.Context, paths []string) error {
	var status []string
	var special specialEntries
	var group errgroup.Group
	group.Go(func() (err error) {
		status, err = s.gitStatus(ctx, paths)
		return err
	})
	group.Go(func() (err error) {
		special, err = s.findSpecialEntries(ctx)
		return err
	})
	err := group.Wait()
	if err != nil {
		return err
	}
	s.Submodules = special.submodules
	if len(special.flagged) > 0 {
		if err := s.clearIndexFlags(ctx, special.flagged); err != nil {
			return err
		}
		status, err = s.gitStatus(ctx, paths)
		if err != nil {
			return err
		}
	}
	if len(special.skipWorktree) > 0 && s.isSparse(ctx) { // then it is git that set the flags, and not the user
		special.skipWorktree = nil
	}
	s.addStatus(ctx, status, s.newHoldRules(special))
	return s.admitMoved(ctx)
}

// gitStatus returns the records of git status for some paths.
func (s *scanner) gitStatus(ctx context.Context, paths []string) ([]string, error) {
	args := []string{
		"status", "--porcelain", "-z", "--untracked-files=all", "--ignored=matching", "--no-renames", "--ignore-submodules=none", "--",
	}
	g := s.git
	if s.partial {
		names := make([]string, len(paths))
		for i, path := range paths {
			names[i] = strings.TrimSuffix(path, "/")
		}
		args = append(args, names...)
		if file := s.writeStatusIndex(ctx, names); file != "" {
			defer os.Remove(file)
			g = g.Index(file)
		}
	}
	var warnings string
	records, err := g.Warning(&warnings).Records(ctx, args...)
	if err != nil {
		return nil, err // git's message, or a sandbox's refusal, names what was being done
	}
	if path, found := unreadablePath(warnings); found {
		return nil, fault.New(fault.Failed, "you may not read %s", filepath.Join(s.worktree.Path, path)).
			Hint("make it readable or, if it holds no work, have git ignore it")
	}
	return records, nil
}

// writeStatusIndex writes a temporary index with just what git status needs for some paths, so that its time does not grow
// with the worktree. It returns the file, or "" if git must read the worktree's own index.
func (s *scanner) writeStatusIndex(ctx context.Context, paths []string) string {
	index, _ := s.currentIndex() // an index that fl cannot read is not plain
	if !index.Plain || s.repo.FoldsNames(ctx) {
		return ""
	}
	file, err := os.CreateTemp("", "fl-index")
	if err != nil {
		return ""
	}
	file.Close()
	subset := index.StatusSubset(paths)
	if err := subset.CopyTo(file.Name()); err != nil {
		_ = os.Remove(file.Name()) // it is in the temporary folder
		return ""
	}
	return file.Name()
}

// unreadablePath returns the first path that git status warned it could not look at, and so took for unchanged.
func unreadablePath(warnings string) (path string, found bool) {
	for line := range strings.Lines(warnings) {
		subject, denied := strings.CutSuffix(strings.TrimSpace(line), ": Permission denied")
		if !denied {
			continue
		}
		if folder, isFolder := strings.CutPrefix(subject, "warning: could not open directory '"); isFolder {
			return strings.TrimSuffix(folder, "'"), true
		}
		if !strings.HasPrefix(subject, "warning: ") {
			return subject, true
		}
	}
	return "", false
}

// specialEntries is the entries of an index about which git status does not say enough.
type specialEntries struct {
	flagged      []string          // files whose flags would hide an edit
	skipWorktree []string          // those of flagged that are under skip-worktree
	submodules   []string          // those that are checked out
	gitlinks     map[string]string // the commit that the index names for each of submodules
}

// findSpecialEntries reads the index. A plain index has no such entries, and only a plain index is ever scanned in part.
func (s *scanner) findSpecialEntries(ctx context.Context) (specialEntries, error) {
	if s.partial {
		return specialEntries{}, nil
	}
	index, _ := s.currentIndex() // an index that fl cannot read is not plain, and is left to git
	if index.Plain {
		return specialEntries{}, nil
	}
	records, err := s.git.Records(ctx, "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return specialEntries{}, err
	}
	special := specialEntries{gitlinks: map[string]string{}}
	for _, record := range records {
		description, path, _ := strings.Cut(record, "\t") // TAG MODE OBJECT STAGE
		switch description[0] {
		case 'h': // assume-unchanged
			special.flagged = append(special.flagged, path)
		case 'S', 's': // skip-worktree. An absent file is outside a sparse checkout
			if fsutil.Exists(filepath.Join(s.worktree.Path, path)) {
				special.flagged = append(special.flagged, path)
				special.skipWorktree = append(special.skipWorktree, path)
			}
		}
		if strings.HasPrefix(description[2:], git.ModeSubmodule) && git.IsCheckout(filepath.Join(s.worktree.Path, path)) {
			special.submodules = append(special.submodules, path)
			special.gitlinks[path] = strings.Fields(description)[2]
		}
	}
	return special, nil
}

// clearIndexFlags takes the flags that would hide an edit off some files, in the private index.
func (s *scanner) clearIndexFlags(ctx context.Context, files []string) error {
	s.hasIndexFlags = true
	for _, option := range []string{"--no-assume-unchanged", "--no-skip-worktree"} { // git takes one at a time
		if err := s.updateIndex(ctx, files, option, "--stdin"); err != nil {
			return fmt.Errorf("look behind the flags of the index: %w", err)
		}
	}
	return nil
}

func (s *scanner) isSparse(ctx context.Context) bool {
	enabled, _ := s.git.Output(ctx, "config", "--type=bool", "core.sparseCheckout") // it fails if that is not set
	return enabled == "true"
}
