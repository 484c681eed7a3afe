package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/commitmsg"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/run"
	"fl/lib/side"
	"fl/lib/snapshot"
	"fl/lib/task"
)

// Hooks runs a target's hooks on a task's work. They are run one by one, and not by git commit,
// because post-commit must wait until the commit has landed.
type Hooks struct {
	f       *fleet.Fleet
	t       *fleet.Task
	tip     string
	files   hookFiles
	user    *git.Worktree // where the target is checked out, or nil
	kept    string        // a copy of the hooks folder, if the landing is about to change the real one
	scratch []string
}

// FindHooks returns the hooks of a task's target, which is at tip and in a checkout that may be nil. The caller must close them.
func FindHooks(ctx context.Context, f *fleet.Fleet, t *fleet.Task, tip string, checkout *git.Worktree) (*Hooks, error) {
	files, scratch, err := findHookFiles(ctx, t.Git, tip, checkout)
	h := &Hooks{f: f, t: t, tip: tip, files: files, user: checkout, scratch: []string{scratch}}
	if err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

// Close deletes the copies of the hooks.
func (h *Hooks) Close() {
	for _, dir := range h.scratch {
		_ = os.RemoveAll(dir) // it is small, and nothing reads it again
	}
}

// due returns those of some events that may have hooks.
func (h *Hooks) due(ctx context.Context, events ...string) []string {
	return slices.DeleteFunc(events, func(event string) bool { return !h.t.Git.MayRunHook(ctx, h.files.folder(), event) })
}

// Draft is a commit that is yet to be made.
type Draft struct {
	Branch, Parent, Tree, Message string
	IsMerge, NoVerify             bool
	Author                        commitmsg.Person // nobody, for the user
}

// BeforeCommit runs the hooks that may refuse or change a commit, and returns the commit as they leave it.
func (h *Hooks) BeforeCommit(ctx context.Context, d Draft) (Draft, error) {
	events := []string{"pre-commit", "prepare-commit-msg", "commit-msg"}
	switch {
	case d.NoVerify:
		events = []string{"prepare-commit-msg"}
	case d.IsMerge:
		events = slices.Insert(events, 0, "pre-merge-commit")
	}
	if events = h.due(ctx, events...); len(events) == 0 {
		return d, nil
	}
	s, err := h.stage(ctx, d, events)
	if err != nil {
		return d, err
	}
	defer s.Close()
	const messageFile = git.MessageFile
	if err := os.WriteFile(filepath.Join(s.Path, messageFile), []byte(d.Message), 0o666); err != nil {
		return d, err
	}
	g := s.git.Env(append(h.authorVariables(ctx, d), "GIT_EDITOR=:", "GIT_INDEX_FILE="+s.IndexFile())...)
	for _, event := range events {
		args := map[string][]string{"prepare-commit-msg": {messageFile, "message"}, "commit-msg": {messageFile}}[event]
		if err := hookError(event, g.RunHook(ctx, event, args...)); err != nil {
			return d, err
		}
	}
	root, err := os.OpenRoot(s.Path) // a hook in a sandbox may have left a link there
	if err != nil {
		return d, err
	}
	defer root.Close()
	message, err := root.ReadFile(messageFile)
	if err != nil {
		return d, err
	}
	d.Message = string(message)
	d.Tree, err = s.staged(ctx)
	return d, err
}

// authorVariables returns those that git commit gives its hooks. With no author there are none, and the commit says so.
func (h *Hooks) authorVariables(ctx context.Context, d Draft) []string {
	user, date := identify(ctx, h.t.Git)
	if date == "" {
		return nil
	}
	return append(authorVariables(cmp.Or(d.Author, user)), "GIT_AUTHOR_DATE=@"+date)
}

var errMessageRefused = errors.New("the commit-msg hook failed")

func hookError(event string, err error) error {
	failure, ok := errors.AsType[*git.Error](err)
	if !ok {
		return err
	}
	refusal := errMessageRefused
	if event != "commit-msg" {
		refusal = fmt.Errorf("the %s hook failed", event)
	}
	if failure.Stderr == "" {
		return refusal
	}
	return fmt.Errorf("%w: %s", refusal, failure.Stderr)
}

// BeforePush runs pre-push on a commit that is to become a remote's branch, and reports whether it did.
// In a sandbox it could reach no remote, so there it is left to git push, which runs it on the user's own code.
func (h *Hooks) BeforePush(ctx context.Context, remote, branch, commit string) (ran bool, err error) {
	if h.t.Sandbox || len(h.due(ctx, "pre-push")) == 0 {
		return false, nil
	}
	g := h.t.Git.Git()
	url, err := g.Output(ctx, "remote", "get-url", "--push", "--", remote)
	if err != nil {
		return false, err
	}
	theirs, err := g.Resolve(ctx, "refs/remotes/"+remote+"/"+branch)
	if err != nil {
		return false, err
	}
	s, err := h.stage(ctx, Draft{Branch: branch, Parent: commit, Tree: commit + "^{tree}"}, []string{"pre-push"})
	if err != nil {
		return false, err
	}
	defer s.Close()
	update := fmt.Sprintf("%[1]s %s %[1]s %[3]s\n", git.Heads+branch, commit, cmp.Or(theirs, strings.Repeat("0", len(commit))))
	return true, hookError("pre-push", s.git.RunHookOn(ctx, filepath.Join(s.hooksDir, "pre-push"), update, remote, url))
}

// replacedBy reports whether some changes touch the hooks' own files.
func (h *Hooks) replacedBy(changes []snapshot.Change) bool {
	hookPaths := h.files.paths()
	return slices.ContainsFunc(snapshot.Paths(changes), func(changed string) bool {
		return slices.ContainsFunc(hookPaths, func(path string) bool { return fsutil.Within(changed, path) })
	})
}

// changedBy reports whether the next commit would get other hooks, or other scripts from them, once a merge has landed.
func (h *Hooks) changedBy(ctx context.Context, p mergePreview) (bool, error) {
	if h.replacedBy(p.changes) {
		return true, nil
	}
	events := h.due(ctx, "pre-merge-commit", "pre-commit", "prepare-commit-msg", "commit-msg", "pre-push")
	if len(events) == 0 {
		return false, nil
	}
	scripts, err := h.changedScripts(ctx, p.merged.Tree, events)
	return len(scripts) > 0, err
}

// outlast keeps a copy of the hooks if some changes, which are about to land, would replace them.
func (h *Hooks) outlast(changes []snapshot.Change) error {
	if h.user == nil || !h.replacedBy(changes) {
		return nil
	}
	scratch, err := os.MkdirTemp(h.t.Git.Private(), "hooks")
	if err != nil {
		return err
	}
	h.scratch = append(h.scratch, scratch)
	h.kept, err = h.files.install(scratch)
	h.files.source = scratch
	return err
}

// inCheckout sets which hooks a Git runs in the user's checkout, as the work lands there.
func (h *Hooks) inCheckout(g git.Git) git.Git {
	switch {
	case h.t.Sandbox:
		return g.Hookless()
	case h.kept != "":
		return g.Config("core.hooksPath=" + h.kept)
	}
	return g
}

// afterLanding runs post-commit where the target is checked out. If it is nowhere, or the work came from a sandbox,
// that runs in a side checkout, and so does any post-merge that was left out. As in git, a failure changes nothing.
func (h *Hooks) afterLanding(ctx context.Context, commit string) {
	events := []string{"post-commit"}
	if h.t.Sandbox && h.user != nil {
		events = []string{"post-merge", "post-commit"}
	}
	if events = h.due(ctx, events...); len(events) == 0 {
		return
	}
	if h.user != nil && !h.t.Sandbox {
		_ = markLanding(h.inCheckout(git.In(h.user.Path)), h.t.Git).RunHook(ctx, "post-commit")
		return
	}
	s, err := h.stage(ctx, Draft{Branch: h.t.Target, Parent: commit, Tree: commit + "^{tree}"}, events)
	if err != nil {
		h.f.Note("the hooks that follow a merge did not run: %v", err)
		return
	}
	defer s.Close()
	for _, event := range events {
		_ = s.git.RunHook(ctx, event, map[string][]string{"post-merge": {"0"}}[event]...)
	}
}

// staging is a side checkout that is ready for hooks.
type staging struct {
	*side.Checkout
	git      git.Git // as the hooks get it. Once they have run, no other may be used there
	hooksDir string
	foreign  []string // the paths that are not as the tree has them, and must not be staged
}

// stage returns a side checkout with a draft staged, the target's hooks, and copies of the user's dependencies, from which hooks run linters.
func (h *Hooks) stage(ctx context.Context, d Draft, events []string) (*staging, error) {
	t := h.t
	settings, err := h.f.Config(ctx, t.Git)
	if err != nil {
		return nil, err
	}
	checkout, err := side.Open(ctx, side.Request{
		Repo: t.Git, Settings: settings, Pool: poolOf(t, "hooks"), Branch: d.Branch, Head: d.Parent, Tree: d.Tree,
		Task: t.Worktree, Offline: true, Sandboxed: t.Sandbox,
	})
	if err != nil {
		return nil, err
	}
	s := &staging{Checkout: checkout}
	if err := h.furnish(ctx, s, events); err != nil {
		s.Close()
		return nil, err
	}
	s.git = markLanding(git.In(s.Path), t.Git).Config("core.hooksPath=" + s.hooksDir).
		Inheriting(task.EnvironmentIn(&t.Task, s.Path)).Within(run.Confined(h.f.Store, &t.Task, s.Path, s.hooksDir))
	return s, nil
}

func (h *Hooks) furnish(ctx context.Context, s *staging, events []string) error {
	installed := side.Installed(ctx, h.files.checkout)
	if err := s.ExpectCopies(ctx, installed); err != nil {
		return err
	}
	lent, err := s.Lend(ctx, h.files.checkout, installed)
	if err != nil {
		return err
	}
	g := s.Git().Hookless().Literal()
	scripts, err := h.changedScripts(ctx, s.Tree, events)
	if err == nil && len(scripts) > 0 {
		err = g.Run(ctx, append([]string{"restore", "--source=" + h.tip, "--worktree", "--"}, scripts...)...)
	}
	if err != nil {
		return fmt.Errorf("put back the scripts that the hooks run: %w", err)
	}
	if s.hooksDir, err = h.files.install(s.Path); err != nil {
		return err
	}
	shielded := slices.Concat(scripts, h.files.paths())
	s.foreign = slices.Concat(lent, shielded)
	if len(shielded) == 0 {
		return nil
	}
	// Tools that stash unstaged changes while they work would bring the task's versions back.
	differing, err := g.Records(ctx, append([]string{"diff", "-z", "--name-only", "--no-renames", "--"}, shielded...)...)
	if err != nil || len(differing) == 0 {
		return err
	}
	return g.FeedPaths(differing).Run(ctx, "update-index", "--skip-worktree", "-z", "--stdin")
}

// changedScripts returns the programs that a hook names, and that a tree has otherwise than the target.
func (h *Hooks) changedScripts(ctx context.Context, tree string, events []string) (scripts []string, err error) {
	differences, err := h.t.Git.Git().Differences(ctx, h.tip, tree)
	text := h.files.text(ctx, events)
	for _, d := range differences {
		if d.Old.Mode == git.ModeProgram && d.New.IsFile() && strings.Contains(text, d.Old.Path) {
			scripts = append(scripts, d.Old.Path)
		}
	}
	return scripts, err
}

// staged returns the tree that the hooks have left in the index, and makes sure that the user's repository has it.
func (s *staging) staged(ctx context.Context) (string, error) {
	g := s.git.Hookless().Literal()
	if len(s.foreign) > 0 { // in case a hook staged everything
		if err := g.Run(ctx, append([]string{"reset", "--quiet", s.Tree, "--"}, s.foreign...)...); err != nil {
			return "", err
		}
	}
	tree, err := g.Output(ctx, "write-tree")
	if err != nil || tree == s.Tree {
		return tree, err
	}
	return tree, s.Export(ctx, g, tree)
}
