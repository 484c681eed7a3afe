package web

import (
	"cmp"
	"context"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/lookup"
)

// mainCheckout is the name of a repository's own checkout in the work folder. Its worktrees are beside it.
const mainCheckout = "repository"

// repository is one that the server knows, under the two names that agentrix gives each.
type repository struct {
	*git.Repo
	org, name string
	managed   bool // it is in the work folder
}

// fresh returns the repository with its settings unread.
func (r repository) fresh() *git.Repo { return &git.Repo{Root: r.Root, Common: r.Common} }

// unlistedMark is a file whose time says when the user took the repository off the list.
func unlistedMark(r *git.Repo) string { return r.Private("unlisted") }

// folders is the repositories that are listed even with no task: those in the work folder, and the one that fl serve runs in.
type folders struct {
	workdir string
	own     *git.Repo

	mu     sync.Mutex
	found  []repository
	setups map[string]setup // by git directory
}

// setup is a repository's setup setting, for as long as its config file stays the same.
type setup struct {
	command string
	read    time.Time
}

func (f *folders) scan(ctx context.Context) {
	paths, _ := fs.Glob(os.DirFS(f.workdir), "*/*/"+mainCheckout+"/.git")
	f.mu.Lock()
	defer f.mu.Unlock()
	var found []repository
	for _, path := range paths {
		names := strings.Split(path, "/")
		if i := slices.IndexFunc(f.found, func(r repository) bool { return r.org == names[0] && r.name == names[1] }); i >= 0 {
			found = append(found, f.found[i])
		} else if repo, _, _ := git.Discover(context.WithoutCancel(ctx), filepath.Join(f.workdir, path, "..")); repo != nil {
			found = append(found, repository{repo, names[0], names[1], true})
		}
	}
	f.found = found
}

func (f *folders) managed() []repository {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.found)
}

// known returns those whose worktrees belong to the fleet.
func (f *folders) known() (repos []*git.Repo) {
	for _, r := range f.managed() {
		repos = append(repos, r.Repo)
	}
	if f.own != nil {
		repos = append(repos, f.own)
	}
	return slices.DeleteFunc(repos, func(r *git.Repo) bool { return fsutil.Exists(unlistedMark(r)) })
}

// view is the fleet at one moment, by repository.
type view struct {
	tasks []*fleet.Task
	repos []repository // unlisted ones too
}

func (s *server) view(ctx context.Context) (view, error) {
	s.folders.scan(ctx)
	tasks, err := s.fleet.List(ctx, true)
	return s.viewOf(tasks), err
}

// viewOf names a repository outside the work folder for its own folder and the one above.
func (s *server) viewOf(tasks []*fleet.Task) view {
	v := view{tasks, s.folders.managed()}
	others := []*git.Repo{s.folders.own}
	for _, t := range slices.SortedFunc(slices.Values(tasks), func(a, b *fleet.Task) int { return a.Created.Compare(b.Created) }) {
		others = append(others, t.Git)
	}
	for _, repo := range others {
		if repo == nil || slices.ContainsFunc(v.repos, func(r repository) bool { return r.Common == repo.Common }) || !fsutil.Exists(repo.Common) {
			continue
		}
		dir := strings.TrimSuffix(repo.Root, "/"+mainCheckout)
		org := cmp.Or(strings.Trim(filepath.Base(filepath.Dir(dir)), "/"), "root")
		v.repos = append(v.repos, repository{repo, org, lookup.Unique(filepath.Base(dir), func(name string) bool { return v.named(org, name) >= 0 }), false})
	}
	return v
}

func (v view) named(org, name string) int {
	return slices.IndexFunc(v.repos, func(r repository) bool { return r.org == org && r.name == name })
}

// tasksOf returns a repository's tasks that are still there.
func (v view) tasksOf(r repository) []*fleet.Task {
	return slices.DeleteFunc(slices.Clone(v.tasks), func(t *fleet.Task) bool { return t.GitDir != r.Common || t.Removed })
}

// listed reports whether the user has not unlisted a repository, or has started a task in it since.
func (v view) listed(r repository) bool {
	mark, err := os.Stat(unlistedMark(r.Repo))
	return err != nil || slices.ContainsFunc(v.tasksOf(r), func(t *fleet.Task) bool { return t.Created.After(mark.ModTime()) })
}

// onBranch returns the task whose worktree has a branch checked out, or nil.
func (v view) onBranch(r repository, branch string) *fleet.Task {
	for _, t := range v.tasksOf(r) {
		if !t.Here && cmp.Or(t.Branch, t.Name) == branch {
			return t
		}
	}
	return nil
}

// address is how a request names a repository or a task: as agentrix does, or by the task's id.
type address struct{ Org, Repo, Branch, Task string }

func addressOf(r *http.Request) address {
	query := r.URL.Query()
	return address{query.Get("org"), query.Get("repo"), query.Get("branch"), query.Get("task")}
}

func (s *server) findRepo(ctx context.Context, a address) (repository, view, error) {
	if err := require("org", a.Org, "repo", a.Repo); err != nil {
		return repository{}, view{}, err
	}
	v, err := s.view(ctx)
	i := v.named(a.Org, a.Repo)
	if err != nil || i < 0 {
		return repository{}, v, cmp.Or(err, refuse(http.StatusNotFound, "Repository %s/%s not found", a.Org, a.Repo))
	}
	return v.repos[i], v, nil
}

// errMainCheckout is for the branch of a repository's own checkout, which is no task.
var errMainCheckout = refuse(http.StatusBadRequest, "That is the branch of the main checkout, which is protected")

func (s *server) findTask(ctx context.Context, a address) (*fleet.Task, error) {
	if a.Task != "" {
		return s.taskNamed(ctx, a.Task)
	}
	if err := require("org", a.Org, "repo", a.Repo, "branch", a.Branch); err != nil {
		return nil, err
	}
	r, v, err := s.findRepo(ctx, a)
	if err != nil {
		return nil, err
	} else if t := v.onBranch(r, a.Branch); t != nil {
		return t, nil
	} else if r.Primary(ctx).Branch == a.Branch {
		return nil, errMainCheckout
	}
	return nil, refuse(http.StatusNotFound, "Worktree %s not found in %s/%s", a.Branch, a.Org, a.Repo)
}

// postedTask returns the task that a request's body is the address of.
func (s *server) postedTask(w http.ResponseWriter, r *http.Request) (*fleet.Task, error) {
	var body address
	if err := decode(w, r, &body); err != nil {
		return nil, err
	}
	return s.findTask(r.Context(), body)
}

// taskNamed finds a task by its id, or as the command line would.
func (s *server) taskNamed(ctx context.Context, name string) (*fleet.Task, error) {
	v, err := s.view(ctx)
	if err != nil {
		return nil, err
	} else if i := slices.IndexFunc(v.tasks, func(t *fleet.Task) bool { return t.ID == name }); i >= 0 {
		return v.tasks[i], nil
	}
	t, err := s.fleet.Find(ctx, name)
	if fault.CodeOf(err) == fault.Failed {
		return nil, refuse(http.StatusNotFound, "%v", err)
	}
	return t, err
}

// TaskAt finds a task as the server would, by agentrix's names.
func TaskAt(ctx context.Context, f *fleet.Fleet, org, repo, branch string) (*fleet.Task, error) {
	o, err := OptionsOf(ctx, f)
	if err != nil {
		return nil, err
	}
	t, err := viewing(ctx, f, o).findTask(ctx, address{Org: org, Repo: repo, Branch: branch})
	if err != nil {
		return nil, fault.New(fault.Failed, "%w", err).Hint("the work folder is %s; name another with --workdir", o.Workdir)
	}
	return t, nil
}
