package testkit

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

type object = map[string]any

// hub is a mock of GitHub.
type hub struct {
	dir   string
	mu    sync.Mutex
	pulls []*pull
}

// pull is a pull request of o/r.
type pull struct {
	number            int
	owner, head, base string
	title, body       string
	draft             bool
	headCommit        string
	mergeCommit       string
}

// GitHub serves git, and as much of GitHub's API as fl and gh need, for the repository o/r and its fork me/r.
// It returns the variables that send gh there; git needs http.proxy set to $HTTP_PROXY. In dir are:
//
//	o/r, me/r     the bare repositories
//	checks.json   the checks of every pull request, if not one that is pending
//	threads.json  their review threads
//	job-N.log     the log of a job
//
// PUT repos/o/r/pulls/N/merge squashes a pull request.
func GitHub(dir string) (env []string, stop func()) {
	h := &hub{dir: dir}
	for _, owner := range []string{"o", "me"} {
		if err := os.MkdirAll(filepath.Join(dir, owner, "r"), 0o777); err != nil {
			panic(err)
		}
		h.git(owner, "init", "--bare", "--initial-branch=main")
	}
	program, _ := exec.LookPath("git") // no test gets here without it
	routes := http.NewServeMux()
	routes.Handle("/", &cgi.Handler{
		Path: program,
		Args: []string{"http-backend"},
		Env:  []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=me", "GIT_CONFIG_NOSYSTEM=1"},
	})
	routes.HandleFunc("POST /graphql", h.graphQL)
	routes.HandleFunc("PATCH /repos/o/r/pulls/{number}", h.rest(h.edit))
	routes.HandleFunc("PUT /repos/o/r/pulls/{number}/merge", h.rest(h.squash))
	routes.HandleFunc("GET /repos/o/r/actions/jobs/{id}/logs", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/logs/job-"+r.PathValue("id")+".log", http.StatusFound)
	})
	routes.Handle("GET /logs/", http.StripPrefix("/logs/", http.FileServer(http.Dir(dir))))
	server := httptest.NewServer(routes)
	// gh speaks plain HTTP to this one host name, and through a proxy if told.
	return []string{"GH_HOST=github.localhost", "GH_TOKEN=made-up", "HTTP_PROXY=" + server.URL}, server.Close
}

// git runs git in an owner's repository, and returns its output, or "" if it fails.
func (h *hub) git(owner string, args ...string) string {
	cmd := exec.Command("git", append([]string{"-c", "user.name=GitHub", "-c", "user.email=hub@localhost"}, args...)...)
	cmd.Dir = filepath.Join(h.dir, owner, "r")
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

func (h *hub) tip(owner, branch string) string {
	return h.git(owner, "rev-parse", "--verify", "refs/heads/"+branch)
}

// follow moves an open pull request, and its ref, to where its branch is.
func (h *hub) follow(p *pull) {
	tip := h.tip(p.owner, p.head)
	if p.mergeCommit != "" || tip == "" || tip == p.headCommit {
		return
	}
	p.headCommit = tip
	h.git("o", "fetch", filepath.Join(h.dir, p.owner, "r"), fmt.Sprintf("+refs/heads/%s:refs/pull/%d/head", p.head, p.number))
}

// validate rejects what GitHub does, in its words.
func (h *hub) validate(p *pull) error {
	switch {
	case strings.TrimSpace(p.title) == "":
		return errors.New("title can't be blank")
	case utf8.RuneCountInString(p.title) > 256:
		return errors.New("title is too long (maximum is 256 characters)")
	case utf8.RuneCountInString(p.body) > 65536:
		return errors.New("body is too long (maximum is 65536 characters)")
	case h.tip("o", p.base) == "":
		return errors.New("base ref must be a branch")
	case h.tip(p.owner, p.head) == "":
		return errors.New("head ref must be a branch")
	}
	for _, other := range h.pulls {
		sameHead := other.owner == p.owner && other.head == p.head
		if sameHead && other.number != p.number && other.mergeCommit == "" {
			return fmt.Errorf("a pull request already exists for %s:%s", p.owner, p.head)
		}
	}
	h.follow(p)
	if h.git("o", "rev-list", p.headCommit, "^refs/heads/"+p.base) == "" {
		return fmt.Errorf("no commits between %s and %s", p.base, p.head)
	}
	return nil
}

func (h *hub) readJSON(name, otherwise string) json.RawMessage {
	content, err := os.ReadFile(filepath.Join(h.dir, name))
	if err != nil {
		return json.RawMessage(otherwise)
	}
	return content
}

// node returns a pull request as GraphQL has it.
func (h *hub) node(p *pull) object {
	h.follow(p)
	checks := object{"nodes": h.readJSON("checks.json", `[{"__typename": "CheckRun", "name": "test", "status": "QUEUED"}]`)}
	node := object{
		"id":                  fmt.Sprint("PR", p.number),
		"number":              p.number,
		"url":                 fmt.Sprint("http://github.localhost/o/r/pull/", p.number),
		"state":               "OPEN",
		"title":               p.title,
		"body":                p.body,
		"isDraft":             p.draft,
		"baseRefName":         p.base,
		"headRefName":         p.head,
		"headRefOid":          p.headCommit,
		"headRepositoryOwner": object{"login": p.owner},
		"isCrossRepository":   p.owner != "o",
		"statusCheckRollup":   object{"nodes": []object{{"commit": object{"statusCheckRollup": object{"contexts": checks}}}}},
		"reviewThreads":       object{"nodes": h.readJSON("threads.json", "[]"), "pageInfo": object{"hasNextPage": false}},
	}
	if p.mergeCommit != "" {
		node["state"] = "MERGED"
		node["mergeCommit"] = object{"oid": p.mergeCommit}
	}
	return node
}

type graphQLRequest struct {
	Query     string
	Variables struct {
		Owner, HeadRefName, HeadBranch string
		Number                         int `json:"pr_number"`
		Input                          *struct {
			Title, Body, BaseRefName, HeadRefName string
			Draft                                 bool
		}
	}
}

func (h *hub) graphQL(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	var request graphQLRequest
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		reply(w, http.StatusBadRequest, object{"message": err.Error()})
		return
	}
	answer := h.query
	if request.Variables.Input != nil {
		answer = h.create
	}
	data, err := answer(request)
	if err != nil {
		reply(w, http.StatusOK, object{"errors": []object{{"type": "UNPROCESSABLE", "message": err.Error()}}})
		return
	}
	reply(w, http.StatusOK, object{"data": data})
}

func (h *hub) query(request graphQLRequest) (object, error) {
	asked := request.Variables
	if asked.Owner != "o" {
		return nil, fmt.Errorf("%s/r has no pull requests", asked.Owner)
	}
	repo := object{"id": "R", "name": "r", "owner": object{"login": "o"}, "defaultBranchRef": object{"name": "main"}, "viewerPermission": "WRITE"}
	open := []object{}
	for _, p := range h.pulls {
		if p.number == asked.Number {
			repo["pullRequest"] = h.node(p)
		}
		if p.head == asked.HeadRefName+asked.HeadBranch && p.mergeCommit == "" {
			open = append(open, h.node(p))
		}
	}
	if asked.Number != 0 && repo["pullRequest"] == nil {
		return nil, fmt.Errorf("could not resolve to a PullRequest with the number of %d", asked.Number)
	}
	if strings.Contains(request.Query, "pullRequests(") {
		repo["pullRequests"] = object{"nodes": open}
	}
	return object{"repository": repo}, nil
}

func (h *hub) create(request graphQLRequest) (object, error) {
	in := request.Variables.Input
	p := &pull{number: len(h.pulls) + 1, owner: "o", head: in.HeadRefName, base: in.BaseRefName, title: in.Title, body: in.Body, draft: in.Draft}
	if owner, branch, hasOwner := strings.Cut(p.head, ":"); hasOwner {
		p.owner, p.head = owner, branch
	}
	if err := h.validate(p); err != nil {
		return nil, err
	}
	h.pulls = append(h.pulls, p)
	return object{"createPullRequest": object{"pullRequest": h.node(p)}}, nil
}

// rest serves a change to an open pull request.
func (h *hub) rest(change func(*pull, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		defer h.mu.Unlock()
		number, err := strconv.Atoi(r.PathValue("number"))
		if err != nil || number < 1 || number > len(h.pulls) {
			reply(w, http.StatusNotFound, object{"message": "Not Found"})
			return
		}
		changed := *h.pulls[number-1]
		if err := change(&changed, r); err != nil {
			reply(w, http.StatusUnprocessableEntity, object{"message": err.Error()})
			return
		}
		h.pulls[number-1] = &changed
		reply(w, http.StatusOK, object{"number": number})
	}
}

func (h *hub) edit(p *pull, r *http.Request) error {
	fields := struct{ Base, Title, Body *string }{Base: &p.base, Title: &p.title, Body: &p.body}
	if err := json.NewDecoder(r.Body).Decode(&fields); err != nil {
		return err
	}
	return h.validate(p)
}

func (h *hub) squash(p *pull, _ *http.Request) error {
	h.follow(p)
	base := h.tip("o", p.base)
	tree := h.git("o", "merge-tree", "--write-tree", base, p.headCommit)
	if tree == "" || p.mergeCommit != "" {
		return errors.New("pull request is not mergeable")
	}
	p.mergeCommit = h.git("o", "commit-tree", tree, "-p", base, "-m", fmt.Sprintf("%s (#%d)", p.title, p.number))
	h.git("o", "update-ref", "refs/heads/"+p.base, p.mergeCommit)
	return nil
}

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // gh reports a reply that is cut short
}
