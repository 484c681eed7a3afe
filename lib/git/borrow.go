package git

import (
	"cmp"
	"context"
	"crypto/sha1"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"fl/lib/fsutil"
)

// AtStore returns a Git for a git directory, whatever has become of its worktree.
func AtStore(gitDir string) Git { return (&Worktree{Path: gitDir, GitDir: gitDir}).Git() }

// Borrow makes the worktree a new repository that has the objects of some others, and the settings, branches and tags
// of the first. Its HEAD is at a commit, on a branch or, with none, detached. Nothing done in it changes the others.
func (w *Worktree) Borrow(ctx context.Context, stores []string, branch, head string) error {
	format := "sha256"
	if len(head) == 2*sha1.Size {
		format = "sha1"
	}
	err := In(w.Path).Env("GIT_DEFAULT_REF_FORMAT=files").
		Run(ctx, "init", "--quiet", "--template=", "--object-format="+format, "--initial-branch="+cmp.Or(branch, "detached"))
	if err != nil {
		return err
	}
	if err := w.borrowFiles(stores); err != nil {
		return fmt.Errorf("link %s to %s: %w", w.Path, stores[0], err)
	}
	if err := w.borrowRefs(ctx, stores[0]); err != nil {
		return err
	}
	update := []string{"update-ref", "HEAD", head}
	if branch == "" {
		update = append(update, "--no-deref")
	}
	return w.Git().Hookless().Run(ctx, update...)
}

func (w *Worktree) borrowFiles(stores []string) error {
	source := &Repo{Root: stores[0], Common: stores[0]}
	files := map[string]string{"config": line(w.GitDir, "config") + "\n" + borrowedConfig(source.Common)}
	for _, store := range stores {
		files["objects/info/alternates"] += filepath.Join(store, "objects") + "\n"
		if boundary := line(store, "shallow"); boundary != "" {
			files["shallow"] += boundary + "\n"
		}
	}
	for _, name := range []string{"info/exclude", "info/attributes"} {
		files[name] = line(source.Common, name) + "\n"
	}
	for name, content := range files {
		if err := fsutil.Replace(filepath.Join(w.GitDir, name), []byte(content)); err != nil {
			return err
		}
	}
	return source.ShareKeys(w.GitDir)
}

// borrowedConfig returns settings that take in a repository's, less those about its own checkout.
func borrowedConfig(store string) string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	return fmt.Sprintf(`[lfs]
	storage = "%[1]s/lfs"
[include]
	path = "%[1]s/config"
	path = "%[1]s/config.worktree"
[core]
	bare = false
	sparseCheckout = false
	splitIndex = false
	fsmonitor = false
[index]
	sparse = false
[gc]
	auto = 0
[maintenance]
	auto = false
`, quote(store))
}

// borrowRefs copies a store's refs in one file, since git update-ref would write one for each of thousands of tags.
func (w *Worktree) borrowRefs(ctx context.Context, store string) error {
	lines, err := AtStore(store).Lines(ctx, "for-each-ref", "--format=%(objectname) %(refname) %(symref)", "refs/heads", "refs/remotes", "refs/tags", "refs/replace")
	if err != nil {
		return err
	}
	var packed strings.Builder
	for _, line := range lines {
		fields := strings.Fields(line)
		if len(fields) == 2 {
			packed.WriteString(fields[0] + " " + fields[1] + "\n")
		} else if err := w.Git().Hookless().Run(ctx, "symbolic-ref", fields[1], fields[2]); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(w.GitDir, "packed-refs"), []byte(packed.String()), 0o666)
}
