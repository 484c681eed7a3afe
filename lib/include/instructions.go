package include

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/deps"
	"fl/lib/fsutil"
	"fl/lib/git"
)

// FindInstructions returns the ignored files, in any folder of the checkout at source, that have one of some names.
// A name may begin with folders, as .tool/rules.md does.
func FindInstructions(ctx context.Context, source string, names []string) (files []string, err error) {
	ignored, err := git.In(source).Records(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return nil, fmt.Errorf("look for instruction files in %s: %w", source, err)
	}
	for _, entry := range ignored {
		for _, name := range names {
			if file := instructionAt(entry, name); file != "" && fsutil.Exists(filepath.Join(source, file)) {
				files = append(files, file)
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// instructionAt returns where a file of that name would be, given an ignored file or a folder that is ignored whole.
// Other such folders, as node_modules is, hold nothing of the user's own.
func instructionAt(entry, name string) string {
	if strings.HasSuffix("/"+entry, "/"+name) {
		return entry
	}
	folder, isFolder := strings.CutSuffix(entry, "/")
	if isFolder && strings.HasPrefix(name, path.Base(folder)+"/") {
		return path.Join(path.Dir(folder), name)
	}
	return ""
}

// CopyMissing copies those of some ignored files that a checkout lacks, and keeps them out of its snapshots.
func CopyMissing(ctx context.Context, source string, w *git.Worktree, files []string) error {
	var missing []string
	for _, file := range files {
		if !fsutil.Exists(filepath.Join(w.Path, file)) {
			missing = append(missing, file)
		}
	}
	trees, err := deps.ScanFiles(source, missing)
	if err != nil {
		return err
	}
	if err := keepOut(w, trees); err != nil {
		return err
	}
	return deps.Copier{From: source, To: w.Path}.Add(ctx, trees)
}
