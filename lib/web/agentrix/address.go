package agentrix

import (
	"context"
	"net/http"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/web/api"
)

// Address is how a request names a repository or a task: as agentrix does, or by the task's id or name.
type Address struct{ Org, Repo, Branch, Task string }

func addressOf(r *http.Request) Address {
	query := r.URL.Query()
	return Address{Org: query.Get("org"), Repo: query.Get("repo"), Branch: query.Get("branch"), Task: query.Get("task")}
}

func (ws *Workspace) findRepo(ctx context.Context, a Address) (repository, view, error) {
	if err := api.Require("org", a.Org, "repo", a.Repo); err != nil {
		return repository{}, view{}, err
	}
	v, err := ws.view(ctx)
	if err != nil {
		return repository{}, view{}, err
	}
	repo, found := findNamed(v.repos, a.Org, a.Repo)
	if !found {
		return repository{}, view{}, api.Refuse(http.StatusNotFound, "Repository %s/%s not found", a.Org, a.Repo)
	}
	return repo, v, nil
}

// errMainCheckout is for the branch of a repository's own checkout, which is no task.
var errMainCheckout = api.Refuse(http.StatusBadRequest, "That is the branch of the main checkout, which is protected")

// TaskAt returns the task at an address.
func (ws *Workspace) TaskAt(ctx context.Context, a Address) (*fleet.Task, error) {
	if a.Task != "" {
		return ws.TaskNamed(ctx, a.Task)
	}
	if err := api.Require("org", a.Org, "repo", a.Repo, "branch", a.Branch); err != nil {
		return nil, err
	}
	repo, v, err := ws.findRepo(ctx, a)
	if err != nil {
		return nil, err
	}
	if t := v.onBranch(repo, a.Branch); t != nil {
		return t, nil
	}
	if repo.Primary(ctx).Branch == a.Branch {
		return nil, errMainCheckout
	}
	return nil, api.Refuse(http.StatusNotFound, "Worktree %s not found in %s/%s", a.Branch, a.Org, a.Repo)
}

// PostedTask returns the task that a request's body is the address of.
func (ws *Workspace) PostedTask(w http.ResponseWriter, r *http.Request) (*fleet.Task, error) {
	var body Address
	if err := api.Decode(w, r, &body); err != nil {
		return nil, err
	}
	return ws.TaskAt(r.Context(), body)
}

// TaskNamed finds a task by its id, or as the command line would.
func (ws *Workspace) TaskNamed(ctx context.Context, name string) (*fleet.Task, error) {
	if t, err := ws.Fleet.ByID(ctx, name); err == nil { // the page gives ids, so it waits for no scan of the work folder
		return t, nil
	}
	ws.Scan(ctx)
	if t, err := ws.Fleet.ByID(ctx, name); err == nil {
		return t, nil
	}
	t, err := ws.Fleet.Find(ctx, name)
	if fault.CodeOf(err) == fault.Failed {
		return nil, api.Refuse(http.StatusNotFound, "%v", err)
	}
	return t, err
}
