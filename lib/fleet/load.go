package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"fl/lib/config"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/hold"
	"fl/lib/include"
	"fl/lib/layout"
	"fl/lib/lookup"
	"fl/lib/sandbox"
	"fl/lib/state"
)

// repository is what one reading of the fleet knows of a repository. Git is asked only when it must be.
type repository struct {
	*git.Repo
	refs     func() (git.Refs, error)
	trunk    func() string // the target of worktrees that fl did not make
	settings func() config.Config
	included func() string // a digest of the ignored files that checks get copies of
	confine  func(*git.Worktree)
	records  []*state.Task
	merged   []*state.Task // removed ones that are still shown

	upstreams sync.Map // by target: a function that reads its upstream once
}

func (f *Fleet) newRepository(ctx context.Context, repo *git.Repo) *repository {
	r := &repository{Repo: repo}
	r.refs = sync.OnceValues(func() (git.Refs, error) { return repo.Refs(ctx) })
	r.settings = sync.OnceValue(func() config.Config {
		c, _ := f.Config(ctx, repo) // commands that act report a bad config file; a listing goes on
		return c
	})
	r.included = sync.OnceValue(func() string {
		digest, _ := include.Digest(ctx, repo.Root) // without it, no pass that depends on it counts
		return digest
	})
	r.confine = func(w *git.Worktree) { sandbox.Confine(ctx, repo, w) }
	r.trunk = sync.OnceValue(func() string {
		var reading sync.WaitGroup
		reading.Go(func() { _, _ = r.refs() })
		c := r.settings()
		reading.Wait()
		refs, _ := r.refs()
		return cmp.Or(repo.LocalBranch(ctx, c.Get(config.Target)), repo.DefaultBranch(ctx, refs))
	})
	return r
}

// reading is the fleet at one moment.
type reading struct {
	*Fleet
	Place
	records *state.Records
	live    state.Live
	repos   []*repository // the current one first
	loose   []*state.Task // those outside git

	recordedOnly bool
	searched     map[bool][]*Task // the tasks of this repository, or of all
}

func (f *Fleet) read(ctx context.Context) (*reading, error) {
	r := &reading{Fleet: f, searched: map[bool][]*Task{}}
	var placeErr error
	var finding sync.WaitGroup
	finding.Go(func() { r.Place, placeErr = f.Place() })
	records, err := f.Store.Load()
	r.records, r.live = records, f.Store.Live()
	if finding.Wait(); err != nil || placeErr != nil {
		return nil, cmp.Or(err, placeErr)
	}
	byGitDir := map[string]*repository{}
	repoOf := func(root, gitDir string) *repository {
		if byGitDir[gitDir] == nil {
			byGitDir[gitDir] = f.newRepository(ctx, &git.Repo{Root: root, Common: gitDir})
			r.repos = append(r.repos, byGitDir[gitDir])
		}
		return byGitDir[gitDir]
	}
	if r.Repo != nil {
		r.repos = append(r.repos, f.newRepository(ctx, r.Repo))
		if byGitDir[r.Repo.Common] = r.repos[0]; f.Eager {
			go r.repos[0].trunk()
		}
	}
	if f.Also != nil {
		for _, repo := range f.Also() {
			repoOf(repo.Root, repo.Common)
		}
	}
	for _, t := range records.Tasks {
		if t.GitDir == "" {
			r.loose = append(r.loose, t)
		} else {
			repo := repoOf(t.Repo, t.GitDir)
			repo.records = append(repo.records, t)
		}
	}
	for _, step := range slices.Backward(records.Steps) {
		if t := &step.Task; step.Removal != nil && time.Since(t.Merged) < MergedFor && !step.Removal.Unmerged && records.Task(t.ID) == nil {
			repo := repoOf(t.Repo, t.GitDir)
			repo.merged = append(repo.merged, t)
		}
	}
	return r, nil
}

// tasks returns the tasks of the current repository or, with all, of every one. Their statuses are not yet read.
func (r *reading) tasks(ctx context.Context, all bool) ([]*Task, error) {
	var tasks []*Task
	for i, repo := range r.repos {
		if i > 0 && !all {
			break
		}
		found, err := r.tasksOf(ctx, repo)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, found...)
	}
	if all {
		for _, record := range r.loose {
			tasks = append(tasks, r.newTask(*record, nil, nil))
		}
	}
	r.name(tasks)
	return tasks, nil
}

func (r *reading) newTask(record state.Task, repo *repository, w *git.Worktree) *Task {
	t := &Task{Task: record, Recorded: true, Worktree: w, Assigned: record.Branch, repo: repo, Holder: hold.Client{Store: r.Store, ID: record.ID}}
	if repo != nil {
		t.Git, t.Repo, t.GitDir = repo.Repo, repo.Root, repo.Common
	}
	if w != nil {
		t.Path, t.Branch = w.Path, cmp.Or(w.Branch, t.Branch)
		if t.Sandbox {
			repo.confine(w)
		}
	}
	t.missing = w == nil && !t.Here || !fsutil.Exists(t.Path)
	return t
}

func (r *reading) tasksOf(ctx context.Context, repo *repository) ([]*Task, error) {
	worktrees, err := repo.Linked(ctx)
	if err != nil {
		return nil, err
	}
	owned := make(map[string]*git.Worktree, len(worktrees))
	for _, w := range worktrees {
		owned[w.Owner] = w
	}
	var tasks []*Task
	taken := map[string]bool{} // names, and paths that a spawn is filling
	add := func(record state.Task, w *git.Worktree) *Task {
		taken[record.Name] = true
		tasks = append(tasks, r.newTask(record, repo, w))
		return tasks[len(tasks)-1]
	}
	for _, record := range slices.Concat(repo.records, r.movedTo(repo, owned)) {
		add(*record, owned[record.ID])
		delete(owned, record.ID)
		taken[record.Path] = r.live.Claimed(record.ID) == state.ToStart
	}
	for _, w := range worktrees {
		// The checkout of the branch that everything lands on is not a task.
		if r.recordedOnly || w.Owner != "" && owned[w.Owner] == nil || taken[w.Path] || w.Branch != "" && w.Branch == repo.trunk() {
			continue
		}
		record := foreign(w, repo.trunk())
		record.Name = lookup.Unique(record.Name, func(name string) bool { return taken[name] })
		add(record, w).Recorded = false
	}
	for _, record := range repo.merged {
		if !taken[record.Name] {
			add(*record, nil).Removed = true
		}
	}
	linkStacks(tasks)
	return tasks, nil
}

// movedTo returns the records of tasks whose repository has been moved to where repo is.
func (r *reading) movedTo(repo *repository, owned map[string]*git.Worktree) (moved []*state.Task) {
	for _, other := range r.repos {
		other.records = slices.DeleteFunc(other.records, func(t *state.Task) bool {
			found := other != repo && owned[t.ID] != nil && !fsutil.Exists(t.GitDir)
			if found {
				moved = append(moved, t)
			}
			return found
		})
	}
	return moved
}

// foreign describes a worktree that fl did not make. Its id holds for as long as the worktree does.
func foreign(w *git.Worktree, target string) state.Task {
	made := w.Created()
	sum := sha256.Sum256(fmt.Append(nil, w.GitDir, made.UnixNano()))
	branch := w.Branch
	if branch == "" {
		branch = w.Borrowed()
	}
	return state.Task{
		ID: strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:10]), Name: cmp.Or(branch, filepath.Base(w.Path)),
		Branch: branch, Target: target, Created: made,
	}
}

// name gives each task the shortest name that finds it from here.
func (r *reading) name(tasks []*Task) {
	uses := map[string]int{}
	for _, t := range tasks {
		uses[t.Name]++
		uses[qualified(&t.Task)]++
	}
	for _, t := range tasks {
		switch {
		case r.isLocal(t) || uses[t.Name] == 1:
			t.Ref = t.Name
		case uses[qualified(&t.Task)] == 1:
			t.Ref = qualified(&t.Task)
		default:
			t.Ref = t.Repo + ":" + t.Name
		}
		t.Ref, t.alias = r.Addressed(t.Ref), r.Alias
	}
}

func qualified(t *state.Task) string { return layout.RepoName(t.Repo) + ":" + t.Name }

func (r *reading) isLocal(t *Task) bool { return r.Repo != nil && t.GitDir == r.Repo.Common }
