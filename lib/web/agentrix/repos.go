package agentrix

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/web/api"
)

type repoEntry struct {
	Branches    []string `json:"branches"`
	InitCommand string   `json:"initCommand"`
	Path        string   `json:"path"`
}

// repoMap returns the listed repositories, by org and name.
func (s *Service) repoMap(ctx context.Context, v view) map[string]map[string]repoEntry {
	orgs := map[string]map[string]repoEntry{}
	for _, r := range v.repos {
		if !v.listed(r) {
			continue
		}
		if orgs[r.org] == nil {
			orgs[r.org] = map[string]repoEntry{}
		}
		orgs[r.org][r.name] = repoEntry{Branches: v.branchesOf(ctx, r), InitCommand: s.setupOf(ctx, r), Path: r.Root}
	}
	return orgs
}

// branchesOf returns the branches that are checked out, the main checkout's first.
func (v *view) branchesOf(ctx context.Context, r repository) []string {
	branches := []string{}
	for _, t := range v.tasksOf(r) {
		if t.Worktree != nil {
			branches = append(branches, branchOrName(t))
		}
	}
	slices.Sort(branches)
	if primary := r.Primary(ctx).Branch; primary != "" {
		branches = slices.Insert(branches, 0, primary)
	}
	return branches
}

const setupKey = "fl.setup"

// setup is a repository's setup setting, for as long as its config file stays the same.
type setup struct {
	command  string
	modified time.Time // of the file that it was read from
}

// setupOf asks git only when the config file has changed, since this is on the way of every event.
func (ws *Workspace) setupOf(ctx context.Context, r repository) string {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	last := ws.setups[r.Common]
	info, err := os.Stat(r.ConfigFile())
	if err != nil || info.ModTime().Equal(last.modified) {
		return last.command
	}
	settings, err := r.fresh().Config(ctx)
	if err != nil {
		return last.command
	}
	ws.setups[r.Common] = setup{command: settings[setupKey], modified: info.ModTime()}
	return settings[setupKey]
}

func setSetup(ctx context.Context, r repository, command string) error {
	const notSet = 5
	args := []string{"config", "--local", "--replace-all", "--", setupKey, command}
	if strings.TrimSpace(command) == "" {
		args = []string{"config", "--local", "--unset-all", setupKey}
	}
	err := r.Git().Retrying(ctx, args...)
	if err != nil && !git.Exited(err, notSet) {
		return fmt.Errorf("set %s: %w", setupKey, err)
	}
	return nil
}

// replyRepos answers with the list as it is now, and more fields.
func (s *Service) replyRepos(w http.ResponseWriter, r *http.Request, fields api.Object) error {
	v, err := s.view(r.Context())
	if err != nil {
		return err
	}
	fields["data"] = s.repoMap(r.Context(), v)
	if r.Method != http.MethodGet {
		s.events.Refresh()
	}
	return api.OK(w, fields)
}

func (s *Service) listRepos(w http.ResponseWriter, r *http.Request) error {
	return s.replyRepos(w, r, api.Object{})
}

func (s *Service) addRepo(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		URL         string `json:"url"`
		RepoURL     string `json:"repoUrl"`
		InitCommand string
	}
	if err := api.Decode(w, r, &body); err != nil {
		return err
	}
	source := strings.TrimSpace(cmp.Or(body.URL, body.RepoURL))
	if err := api.Require("url", source); err != nil {
		return err
	}
	if err := checkArgument("url", source); err != nil {
		return err
	}
	if err := checkArgument("initCommand", body.InitCommand); err != nil {
		return err
	}
	org, name, err := namesIn(source)
	if err != nil {
		return err
	}
	if err := s.refuseNamesake(r.Context(), source, org, name); err != nil {
		return err
	}
	repo, added, err := s.obtain(s.ctx, source, org, name)
	if err != nil {
		return err
	}
	if added == listedAlready {
		return api.Refuse(http.StatusConflict, "Repository %s/%s already exists", org, name)
	}
	if body.InitCommand != "" {
		if err := setSetup(r.Context(), repo, body.InitCommand); err != nil {
			return err
		}
	}
	return s.replyRepos(w, r, api.Object{"repo": api.Object{"org": org, "repo": name}, "cloned": added == cloned})
}

func (s *Service) setInitCommand(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Address
		InitCommand string
	}
	if err := api.Decode(w, r, &body); err != nil {
		return err
	}
	if err := checkArgument("initCommand", body.InitCommand); err != nil {
		return err
	}
	repo, _, err := s.findRepo(r.Context(), body.Address)
	if err != nil {
		return err
	}
	if err := setSetup(r.Context(), repo, strings.ReplaceAll(body.InitCommand, "\r\n", "\n")); err != nil {
		return err
	}
	return s.replyRepos(w, r, api.Object{})
}

// unlistRepo deletes nothing. Adding the repository again, or starting a task in it, lists it again.
func (s *Service) unlistRepo(w http.ResponseWriter, r *http.Request) error {
	var body Address
	if err := api.Decode(w, r, &body); err != nil {
		return err
	}
	repo, _, err := s.findRepo(r.Context(), body)
	if err != nil {
		return err
	}
	mark, now := unlistedMark(repo.Repo), time.Now()
	if err := fsutil.Replace(mark, nil); err != nil {
		return fmt.Errorf("unlist %s/%s: %w", repo.org, repo.name, err)
	}
	if err := os.Chtimes(mark, now, now); err != nil { // by the clock that dates tasks
		return fmt.Errorf("date the unlisting of %s/%s: %w", repo.org, repo.name, err)
	}
	return s.replyRepos(w, r, api.Object{})
}
