package recovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/agent"
	"fl/lib/diag"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/spawn"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/trash"
)

// Rebuild replaces a state file that is damaged or gone with what git and the event log know, and returns where the
// damaged one is kept. Git says which tasks and removals there are. The log has each one's record as of its last command.
func Rebuild(ctx context.Context, f *fleet.Fleet) (records *state.Records, kept string, err error) {
	return f.Store.Replace(ctx, func() (*state.Records, error) {
		b := &rebuilder{
			store:   f.Store,
			logged:  map[string]*state.Task{},
			removed: map[string]bool{},
			roots:   map[string]bool{f.Dir: true},
			records: &state.Records{Version: state.Format},
		}
		return b.run(ctx)
	})
}

// rebuilder gathers the new records.
type rebuilder struct {
	store   state.Store
	logged  map[string]*state.Task // by id, each task as the log last had it
	removed map[string]bool        // by id, whether the log has the task as removed
	roots   map[string]bool        // the folders in which to look for repositories
	records *state.Records
}

func (b *rebuilder) run(ctx context.Context) (*state.Records, error) {
	logErr := b.store.Events(ctx, "", false, func(event state.Event) error {
		b.noteEvent(event)
		return nil
	})
	failures := []error{logErr}
	for _, repo := range b.findRepos(ctx) {
		failures = append(failures, b.addRepo(ctx, repo))
	}
	for id, t := range b.logged {
		if t.Here && !b.removed[id] { // it has no worktree for git to know it by
			b.records.Tasks = append(b.records.Tasks, t)
		}
	}
	slices.SortFunc(b.records.Tasks, func(x, y *state.Task) int { return x.Created.Compare(y.Created) })
	slices.SortFunc(b.records.Steps, func(x, y *state.Step) int { return x.Time.Compare(y.Time) })
	b.assignMissingPorts()
	diag.Tracef("rebuild: found %d tasks and %d removals", len(b.records.Tasks), len(b.records.Steps))
	return b.records, errors.Join(failures...)
}

func (b *rebuilder) noteEvent(event state.Event) {
	t := b.logged[event.ID]
	if t == nil {
		t = &state.Task{ID: event.ID, Name: event.Name, Created: event.Time}
	}
	switch event.Type {
	case "spawn":
		t.Summary = event.Message
	case "rm":
		b.removed[event.ID] = true
	case "undo":
		b.removed[event.ID] = false
	}
	if event.Record != nil {
		t = event.Record
	}
	b.logged[event.ID] = t
	if event.Repo != "" {
		b.roots[event.Repo] = true
	}
}

// findRepos returns each repository that one of the roots is in, once.
func (b *rebuilder) findRepos(ctx context.Context) []*git.Repo {
	var repos []*git.Repo
	seen := map[string]bool{}
	for _, root := range slices.Sorted(maps.Keys(b.roots)) {
		repo, _, _ := git.Discover(ctx, root) // it may be gone, or a plain folder
		if repo == nil || seen[repo.Common] {
			continue
		}
		seen[repo.Common] = true
		repos = append(repos, repo)
	}
	return repos
}

func (b *rebuilder) assignMissingPorts() {
	for _, t := range b.records.Tasks {
		if t.Port == 0 {
			task.AssignPort(b.records, t)
		}
	}
}

// repoState is what git says of one repository.
type repoState struct {
	*git.Repo
	refs   git.Refs
	linked []*git.Worktree
}

// addRepo adds the tasks that have a worktree in a repository, and the removals in its trash.
func (b *rebuilder) addRepo(ctx context.Context, repo *git.Repo) error {
	refs, err := repo.Refs(ctx)
	if err != nil {
		return fmt.Errorf("read the branches of %s: %w", repo.Root, err)
	}
	linked, err := repo.Linked(ctx)
	if err != nil {
		return fmt.Errorf("list the worktrees of %s: %w", repo.Root, err)
	}
	current := repoState{Repo: repo, refs: refs, linked: linked}
	for _, w := range linked {
		if b.isOwnTask(w.Owner) {
			b.records.Tasks = append(b.records.Tasks, b.recordOf(ctx, current, w))
		}
	}
	removals, err := trash.Salvage(ctx, repo)
	if err != nil {
		return fmt.Errorf("read the trash of %s: %w", repo.Root, err)
	}
	for _, removal := range removals {
		if b.records.Task(removal.Worktree.Owner) != nil {
			continue
		}
		removal.Step.Task = *b.recordOf(ctx, current, removal.Worktree)
		b.records.Steps = append(b.records.Steps, removal.Step)
	}
	return nil
}

// isOwnTask reports whether an id is that of a task of this state folder, and not of another's.
func (b *rebuilder) isOwnTask(id string) bool {
	if id == "" {
		return false
	}
	return b.logged[id] != nil || fsutil.Exists(b.store.TaskFile(id, ""))
}

// recordOf returns the record of a worktree's task: the logged one or, if the log has lost that, what git can tell.
func (b *rebuilder) recordOf(ctx context.Context, repo repoState, w *git.Worktree) *state.Task {
	t := b.logged[w.Owner]
	if t == nil {
		t = &state.Task{ID: cmp.Or(w.Owner, state.NewID()), Name: cmp.Or(w.Branch, filepath.Base(w.Path))}
	}
	t.Repo = repo.Root
	t.GitDir = repo.Common
	t.Path = w.Path
	if t.Target != "" {
		return t
	}
	base, madeByFl := repo.baseOf(ctx, w.Branch)
	t.Branch = w.Branch
	t.Base = base
	t.Target = repo.targetFor(ctx, base)
	t.OwnsBranch = madeByFl
	t.OwnsDir = madeByFl
	t.Agent = agent.Whose(b.store.Status(t.ID).Conversation)
	return t
}

// baseOf returns what fl started a branch from, as the branch's reflog has it, and whether fl made the branch at all.
func (r repoState) baseOf(ctx context.Context, branch string) (base string, madeByFl bool) {
	reflog := r.Git().Reflog(ctx, git.Heads+branch, "%gs")
	_, base, madeByFl = strings.Cut(strings.Join(reflog, "\n"), spawn.CreatedFrom)
	return base, madeByFl
}

// targetFor guesses a task's target: its base if that is a branch and no other task's, and otherwise the default branch.
func (r repoState) targetFor(ctx context.Context, base string) string {
	isOfTask := slices.ContainsFunc(r.linked, func(w *git.Worktree) bool { return w.Owner != "" && w.Branch == base })
	if r.refs.Tips[base] == "" || isOfTask {
		return r.DefaultBranch(ctx, r.refs)
	}
	return base
}
