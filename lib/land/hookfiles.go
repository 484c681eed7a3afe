package land

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fl/lib/deps"
	"fl/lib/fsutil"
	"fl/lib/git"
)

// hookFiles are a target's hooks as the target has them, so that a task's edits of them have no say.
// They are copied to where they are to run, since many find the checkout that they work on by their own path.
type hookFiles struct {
	repo     *git.Repo
	dir      string // from which git takes them
	checkout string // the user's, which dir may be inside of
	source   string // what stands for that checkout on the target: itself, or a scratch folder if it is on another branch
}

// findHookFiles takes the target's checkout, which may be nil. The caller must delete the scratch folder, if it gets one.
func findHookFiles(ctx context.Context, repo *git.Repo, tip string, checkout *git.Worktree) (h hookFiles, scratch string, err error) {
	h = hookFiles{repo: repo, checkout: repo.Root}
	if checkout != nil {
		h.checkout = checkout.Path
	}
	h.source = h.checkout
	if h.dir, err = repo.Hooks(ctx, h.checkout); err != nil {
		return h, "", err
	}
	if real, err := filepath.EvalSymlinks(h.dir); err == nil {
		h.dir = real
	}
	if checkout != nil || len(h.paths()) == 0 {
		return h, "", nil
	}
	if scratch, err = os.MkdirTemp(repo.Private(), "hooks"); err != nil {
		return h, "", err
	}
	h.source = scratch
	return h, scratch, h.extract(ctx, tip)
}

// relative returns a path from the top of the user's checkout, if it is one of that checkout's own files.
func (h hookFiles) relative(path string) (string, bool) {
	rest, inside := strings.CutPrefix(path, h.checkout+"/")
	return rest, inside && !fsutil.Within(path, h.repo.Common)
}

// paths returns what the hooks consist of in the checkout: their folder, or the scripts that they are links to.
func (h hookFiles) paths() (paths []string) {
	if dir, inside := h.relative(h.dir); inside {
		if parent := filepath.Dir(dir); filepath.Base(dir) == "_" && parent != "." { // husky's call those one folder up
			dir = parent
		}
		paths = append(paths, dir)
	}
	names, _ := fsutil.List(h.dir) // git would find no hook there either
	for _, name := range names {
		if script, inside := h.relative(h.linkTarget(name)); inside && (len(paths) == 0 || !fsutil.Within(script, paths[0])) {
			paths = append(paths, script)
		}
	}
	return paths
}

// linkTarget returns where a hook leads, or "" if it is no link.
func (h hookFiles) linkTarget(name string) string {
	target, err := os.Readlink(filepath.Join(h.dir, name))
	if err != nil || filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(h.dir, target)
}

// extract fills the source with the hooks that a commit tracks, and those that a tool has generated in the checkout.
func (h hookFiles) extract(ctx context.Context, commit string) error {
	g := (&git.Worktree{Path: h.source, GitDir: h.repo.Common}).Git().Index(filepath.Join(h.source, ".index")).Hookless().Literal()
	tracked, err := g.Records(ctx, append([]string{"ls-tree", "-z", "--full-tree", "--name-only", commit, "--"}, h.paths()...)...)
	if err == nil && len(tracked) > 0 {
		err = g.Run(ctx, append([]string{"restore", "--source=" + commit, "--worktree", "--ignore-skip-worktree-bits", "--"}, tracked...)...)
	}
	if err != nil {
		return fmt.Errorf("read the target's hooks: %w", err)
	}
	untracked, _ := git.In(h.checkout).Literal().Records(ctx, append([]string{"ls-files", "-z", "--others", "--"}, h.paths()...)...) // a bare repository has none
	for _, file := range untracked {
		if err := (deps.Copier{From: h.checkout, To: h.source}).File(file); err != nil {
			return fmt.Errorf("copy the hook %s: %w", file, err)
		}
	}
	return nil
}

// folder returns where the hooks can be read.
func (h hookFiles) folder() string {
	if dir, inside := h.relative(h.dir); inside {
		return filepath.Join(h.source, dir)
	}
	return h.dir
}

// install puts the hooks in a checkout at root, in place of whatever that has there, and returns their folder.
func (h hookFiles) install(root string) (string, error) {
	for _, path := range h.paths() {
		if err := replace(deps.Copier{From: h.source, To: root}, path); err != nil {
			return "", fmt.Errorf("copy the hooks in %s: %w", path, err)
		}
	}
	if dir, inside := h.relative(h.dir); inside {
		return filepath.Join(root, dir), nil
	}
	if !fsutil.Within(h.dir, h.repo.Common) || !fsutil.Exists(h.dir) { // they are for all of the user's repositories
		return h.dir, nil
	}
	copied := git.Standalone(root).DefaultHooks()
	if err := h.copyFolder(copied, root); err != nil {
		return "", fmt.Errorf("copy the hooks in %s: %w", h.dir, err)
	}
	return copied, nil
}

// copyFolder copies hooks that are in the git directory. Links into the user's checkout come to lead into the one at root.
func (h hookFiles) copyFolder(to, root string) error {
	if err := os.MkdirAll(to, 0o777); err != nil {
		return err
	}
	if err := (deps.Copier{From: h.dir, To: to}).Folder("."); err != nil {
		return err
	}
	names, err := fsutil.List(to)
	for _, name := range names {
		if script, inside := h.relative(h.linkTarget(name)); inside {
			link := filepath.Join(to, name)
			err = errors.Join(err, os.Remove(link), os.Symlink(filepath.Join(root, script), link))
		}
	}
	return err
}

// replace makes a file or a folder as its source has it, even if that is not at all.
func replace(c deps.Copier, path string) error {
	info, err := os.Stat(filepath.Join(c.From, path))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return c.Remove(path)
	case err != nil:
		return err
	case info.IsDir():
		return c.Folder(path)
	}
	return c.File(path)
}

// text returns all that the hooks say, in which to look for the names of the scripts that they run.
func (h hookFiles) text(ctx context.Context, events []string) string {
	var text strings.Builder
	for _, event := range events {
		for _, dir := range []string{h.folder(), filepath.Dir(h.folder())} { // the second is for husky
			content, _ := os.ReadFile(filepath.Join(dir, event))
			text.Write(content)
		}
	}
	settings, _ := h.repo.Config(ctx) // finding the hooks has had this error already
	for name, value := range settings {
		if strings.HasPrefix(name, "hook.") {
			text.WriteString(value + "\n")
		}
	}
	return text.String()
}
