package land

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/git"
	"fl/lib/review"
	"fl/lib/small"
	"fl/lib/task"
)

// hooks are a target's commit hooks, as the target has them, so that a task's edits of them have no say.
// They are run one by one, not by `git commit`, because post-commit must wait until the commit has landed.
type hooks struct {
	repo     *git.Repo
	dir      string
	checkout *git.Worktree // where the target is checked out, or nil
	scratch  string        // holds dir, if that had to be taken from the target's commit
}

func findHooks(ctx context.Context, repo *git.Repo, tip string, checkout *git.Worktree) (h hooks, err error) {
	h = hooks{repo: repo, checkout: checkout}
	if h.dir, err = repo.Hooks(ctx, h.home()); err != nil || checkout != nil || !small.Within(h.dir, repo.Root) || small.Within(h.dir, repo.Common) {
		return h, err
	}
	// They may be tracked, and the primary checkout is on another branch.
	relative := strings.TrimPrefix(h.dir, repo.Root+"/")
	if tracked, err := repo.Git().Output(ctx, "ls-tree", "--full-tree", "--name-only", tip, "--", relative); err != nil || tracked == "" {
		return h, err
	}
	if h.scratch, err = os.MkdirTemp(repo.Private(), "hooks"); err != nil {
		return h, err
	}
	h.dir = filepath.Join(h.scratch, relative)
	top, _, _ := strings.Cut(relative, "/") // hooks often call scripts beside their folder
	return h, restore(ctx, (&git.Worktree{Path: h.scratch, GitDir: repo.Common}).Git().Index(filepath.Join(h.scratch, ".index")), tip, top)
}

// restore writes paths on disk as a commit has them.
func restore(ctx context.Context, g git.Git, commit string, paths ...string) error {
	return g.Hookless().Literal().
		Run(ctx, append([]string{"restore", "--source=" + commit, "--worktree", "--"}, paths...)...)
}

// home returns the user's checkout that the hooks belong to.
func (h hooks) home() string {
	if h.checkout != nil {
		return h.checkout.Path
	}
	return h.repo.Root
}

func (h hooks) cleanUp() { _ = os.RemoveAll(h.scratch) }

func (h hooks) run(ctx context.Context, dir, name string, args ...string) error {
	err := task.Landing(git.In(dir), h.repo).Config("core.hooksPath="+h.dir).Env("GIT_EDITOR=:").
		Run(ctx, append([]string{"hook", "run", name, "--"}, args...)...)
	if failure, ok := errors.AsType[*git.Error](err); ok {
		return errors.New(strings.TrimSuffix("the "+name+" hook failed: "+failure.Stderr, ": "))
	}
	return err
}

// draft is a commit that is yet to be made.
type draft struct {
	parent, tree, message string
	changes               []review.Change
}

// beforeCommit runs the hooks that may refuse or change a commit. They find its files staged in the side checkout.
func (h hooks) beforeCommit(ctx context.Context, d draft, noVerify bool) (tree, message string, err error) {
	due := slices.DeleteFunc([]string{"pre-commit", "prepare-commit-msg", "commit-msg"}, func(name string) bool {
		return !git.HasHook(h.dir, name) || noVerify && name != "prepare-commit-msg"
	})
	if len(due) == 0 {
		return d.tree, d.message, nil
	}
	side, release, err := sideCheckout(ctx, h.repo, "side", d.parent, d.tree)
	if err != nil {
		return "", "", err
	}
	defer release()
	lent := h.lendTools(ctx, side)
	defer func() {
		for _, link := range lent {
			_ = os.Remove(filepath.Join(side.Path, link))
		}
	}()
	file := filepath.Join(side.GitDir, "COMMIT_EDITMSG")
	if err := errors.Join(os.WriteFile(file, []byte(d.message), 0o666), h.shieldScripts(ctx, side, d, due)); err != nil {
		return "", "", err
	}
	for _, name := range due {
		args := map[string][]string{"prepare-commit-msg": {file, "message"}, "commit-msg": {file}}[name]
		if err := h.run(ctx, side.Path, name, args...); err != nil {
			return "", "", err
		}
	}
	if len(lent) > 0 { // in case a hook staged everything
		err = side.Git().Run(ctx, append([]string{"update-index", "--force-remove", "--"}, lent...)...)
	}
	edited, readErr := os.ReadFile(file)
	tree, treeErr := side.Git().Output(ctx, "write-tree")
	return tree, string(edited), errors.Join(err, readErr, treeErr)
}

// lendTools links the user's installed dependencies into the side checkout, since hooks run linters from them.
func (h hooks) lendTools(ctx context.Context, side *git.Worktree) (links []string) {
	ignored, _ := git.In(h.home()).Records(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory") // a bare repository has none
	for _, dir := range ignored {
		if dir = filepath.Clean(dir); slices.Contains([]string{"node_modules", ".venv", "venv", "vendor"}, filepath.Base(dir)) &&
			os.Symlink(filepath.Join(h.home(), dir), filepath.Join(side.Path, dir)) == nil {
			links = append(links, dir)
		}
	}
	return links
}

// shieldScripts puts back, on disk alone, the target's version of each program that a hook names and the task has changed.
func (h hooks) shieldScripts(ctx context.Context, side *git.Worktree, d draft, due []string) error {
	var text strings.Builder
	for _, name := range due {
		for _, dir := range []string{h.dir, filepath.Dir(h.dir)} { // husky's hooks call those one folder up
			content, _ := os.ReadFile(filepath.Join(dir, name))
			text.Write(content)
		}
	}
	var named []string
	for _, c := range d.changes {
		if c.WasProgram && c.Status == "M" && strings.Contains(text.String(), c.Path) {
			named = append(named, c.Path)
		}
	}
	if len(named) == 0 {
		return nil
	}
	return restore(ctx, side.Git(), d.parent, named...)
}

// afterCommit runs post-commit where the target is checked out. As in git, its failure changes nothing.
func (h hooks) afterCommit(ctx context.Context) {
	if h.checkout != nil && git.HasHook(h.dir, "post-commit") {
		_ = h.run(ctx, h.checkout.Path, "post-commit")
	}
}
