package agentrix

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/layout"
)

// repository is one that the server knows, under the two names that agentrix gives each.
type repository struct {
	*git.Repo
	org, name string
}

// fresh returns the repository with its settings unread.
func (r repository) fresh() *git.Repo { return &git.Repo{Root: r.Root, Common: r.Common} }

func findNamed(repos []repository, org, name string) (repository, bool) {
	for _, r := range repos {
		if r.org == org && r.name == name {
			return r, true
		}
	}
	return repository{}, false
}

// unlistedMark is a file whose time says when the user took the repository off the list.
func unlistedMark(r *git.Repo) string { return r.Private("unlisted") }

// Workspace is the fleet with the repositories that are listed even with no task: those in the work folder,
// and the one that fl serve runs in.
type Workspace struct {
	Fleet   *fleet.Fleet // as seen from no repository
	workdir string
	own     *git.Repo // nil if fl serve runs in none

	mu     sync.Mutex
	found  []repository     // in the work folder
	setups map[string]setup // by git directory
}

// NewWorkspace returns the workspace of a work folder, for a server that runs where f does.
func NewWorkspace(ctx context.Context, f *fleet.Fleet, workdir string) *Workspace {
	place, _ := f.Place() // it need not run in a repository
	ws := &Workspace{Fleet: fleet.At(ctx, f.Store, "/"), workdir: workdir, own: place.Repo, setups: map[string]setup{}}
	ws.Fleet.Overrides = f.Overrides
	ws.Fleet.Note = f.Note
	ws.Fleet.Also = ws.known
	return ws
}

// Scan looks for the repositories in the work folder.
func (ws *Workspace) Scan(ctx context.Context) {
	paths, _ := fs.Glob(os.DirFS(ws.workdir), "*/*/"+layout.MainCheckout+"/.git") // the pattern is well formed
	ws.mu.Lock()
	defer ws.mu.Unlock()
	var found []repository
	for _, path := range paths {
		parts := strings.Split(path, "/")
		org, name := parts[0], parts[1]
		if known, ok := findNamed(ws.found, org, name); ok {
			found = append(found, known)
			continue
		}
		repo, _, _ := git.Discover(context.WithoutCancel(ctx), filepath.Join(ws.workdir, org, name, layout.MainCheckout))
		if repo != nil {
			found = append(found, repository{Repo: repo, org: org, name: name})
		}
	}
	ws.found = found
}

func (ws *Workspace) managed() []repository {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return slices.Clone(ws.found)
}

// known returns the repositories whose worktrees belong to the fleet.
func (ws *Workspace) known() (repos []*git.Repo) {
	for _, r := range ws.managed() {
		repos = append(repos, r.Repo)
	}
	if ws.own != nil {
		repos = append(repos, ws.own)
	}
	return slices.DeleteFunc(repos, func(r *git.Repo) bool { return fsutil.Exists(unlistedMark(r)) })
}

// Tasks returns every repository's tasks, with those of any that has just appeared in the work folder.
func (ws *Workspace) Tasks(ctx context.Context) ([]*fleet.Task, error) {
	ws.Scan(ctx)
	return ws.Fleet.List(ctx, true)
}
