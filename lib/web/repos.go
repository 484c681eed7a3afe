package web

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/state"
)

type repoEntry struct {
	Branches    []string `json:"branches"`
	InitCommand string   `json:"initCommand"`
	Path        string   `json:"path"`
}

func (s *server) repoMap(ctx context.Context, v view) map[string]map[string]repoEntry {
	orgs := map[string]map[string]repoEntry{}
	for _, r := range v.repos {
		if !v.listed(r) {
			continue
		}
		var branches []string
		for _, t := range v.tasksOf(r) {
			if t.Worktree != nil {
				branches = append(branches, cmp.Or(t.Branch, t.Name))
			}
		}
		slices.Sort(branches)
		if orgs[r.org] == nil {
			orgs[r.org] = map[string]repoEntry{}
		}
		branches = slices.DeleteFunc(append([]string{r.Primary(ctx).Branch}, branches...), func(name string) bool { return name == "" })
		orgs[r.org][r.name] = repoEntry{branches, s.folders.setupOf(ctx, r), r.Root}
	}
	return orgs
}

const setupKey = "fl.setup"

// setupOf asks git only when the config file has changed, since this is on the way of every event.
func (f *folders) setupOf(ctx context.Context, r repository) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if info, err := os.Stat(filepath.Join(r.Common, "config")); err == nil && !info.ModTime().Equal(f.setups[r.Common].read) {
		if settings, err := r.fresh().Config(ctx); err == nil {
			f.setups[r.Common] = setup{settings[setupKey], info.ModTime()}
		}
	}
	return f.setups[r.Common].command
}

// replyRepos answers with the list as it is now, and more fields.
func (s *server) replyRepos(w http.ResponseWriter, r *http.Request, fields object) error {
	v, err := s.view(r.Context())
	if err != nil {
		return err
	}
	if fields["data"] = s.repoMap(r.Context(), v); r.Method != http.MethodGet {
		s.events.refresh()
	}
	return ok(w, fields)
}

func (s *server) listRepos(w http.ResponseWriter, r *http.Request) error {
	return s.replyRepos(w, r, object{})
}

func (s *server) addRepo(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		URL         string `json:"url"`
		RepoURL     string `json:"repoUrl"`
		InitCommand string
	}
	if err := decode(w, r, &body); err != nil {
		return err
	}
	source := strings.TrimSpace(cmp.Or(body.URL, body.RepoURL))
	if err := cmp.Or(require("url", source), checkArgument("url", source), checkArgument("initCommand", body.InitCommand)); err != nil {
		return err
	}
	org, name, err := namesIn(source)
	if err != nil {
		return err
	}
	repo, added, err := s.obtain(s.ctx, source, org, name)
	if err != nil {
		return err
	} else if added == listedAlready {
		return refuse(http.StatusConflict, "Repository %s/%s already exists", org, name)
	}
	if body.InitCommand != "" {
		if err := setSetup(r.Context(), repo, body.InitCommand); err != nil {
			return err
		}
	}
	return s.replyRepos(w, r, object{"repo": object{"org": org, "repo": name}})
}

// namesIn returns the last two parts of a URL or a path that git could clone.
func namesIn(source string) (org, name string, err error) {
	path := source
	if parsed, err := url.Parse(source); err == nil && strings.Contains(source, "://") {
		path = parsed.Path
	} else if _, rest, remote := strings.Cut(source, ":"); remote && !filepath.IsAbs(source) {
		path = rest
	} else if !filepath.IsAbs(source) {
		path = ""
	}
	parts := strings.Split(strings.Trim(strings.TrimSuffix(strings.TrimRight(path, "/"), ".git"), "/"), "/")
	helper, _, _ := strings.Cut(source, "[") // NAME::ADDRESS has git run a program; an IPv6 address is in brackets
	if len(parts) < 2 || strings.HasPrefix(source, "-") || strings.Contains(helper, "::") || strings.ContainsFunc(source, unicode.IsControl) {
		return "", "", refuse(http.StatusBadRequest, "url must end in ORG/REPO, as in https://HOST/ORG/REPO.git or git@HOST:ORG/REPO.git")
	}
	org, name = parts[len(parts)-2], parts[len(parts)-1]
	return org, name, checkFolderNames(org, name)
}

// checkFolderNames refuses names that could leave the work folder, or be taken for options.
func checkFolderNames(names ...string) error {
	for _, name := range names {
		odd := func(r rune) bool {
			return !unicode.In(r, unicode.Letter, unicode.Digit) && !strings.ContainsRune("._-~", r)
		}
		if strings.Trim(name, ".") == "" || name[0] == '-' || len(name) > 100 || strings.EqualFold(name, ".git") || strings.ContainsFunc(name, odd) {
			return refuse(http.StatusBadRequest, "%q cannot be the name of an org or a repo", name)
		}
	}
	return nil
}

// lock has the jobs that are about the same thing take turns, in this server and in any other.
func (s *server) lock(ctx context.Context, about string) (unlock func(), err error) {
	return state.Lock(ctx, filepath.Join(s.fleet.Store.Dir, "serve", fmt.Sprintf("%.8x.lock", sha256.Sum256([]byte(about)))), time.Hour)
}

// addition is what it took to have a repository listed.
type addition int

const (
	listedAlready addition = iota
	relisted
	cloned
)

// obtain returns the repository of that name, after cloning it if there is none. A clone gets its name only once it is whole.
func (s *server) obtain(ctx context.Context, source, org, name string) (repository, addition, error) {
	dir := filepath.Join(s.Workdir, org, name)
	unlock, err := s.lock(ctx, dir)
	if err != nil {
		return repository{}, 0, err
	}
	defer unlock()
	v, err := s.view(ctx)
	if i := v.named(org, name); err != nil {
		return repository{}, 0, err
	} else if i >= 0 && v.listed(v.repos[i]) {
		return v.repos[i], listedAlready, nil
	} else if i >= 0 {
		return v.repos[i], relisted, os.Remove(unlistedMark(v.repos[i].Repo))
	}
	checkout, partial := filepath.Join(dir, mainCheckout), filepath.Join(dir, ".fl-clone")
	if fsutil.Exists(checkout) {
		return repository{}, 0, refuse(http.StatusConflict, "%s already exists, and is not a repository", checkout)
	}
	if err = errors.Join(os.RemoveAll(partial), os.MkdirAll(dir, 0o777)); err == nil {
		err = git.In(dir).Unattended().Run(ctx, "clone", "--quiet", "--origin=origin", "--", source, partial)
	}
	if err == nil {
		err = os.Rename(partial, checkout)
	}
	if err != nil {
		_, _, _ = os.RemoveAll(partial), os.Remove(dir), os.Remove(filepath.Dir(dir)) // the last two if they are empty
		return repository{}, 0, fault.New(fault.Failed, "cannot clone %s/%s: %w", org, name, err).Hint("check the address, and that git can reach it without asking for a password")
	}
	repo, _, err := s.findRepo(ctx, address{Org: org, Repo: name})
	return repo, cloned, err
}

func setSetup(ctx context.Context, r repository, command string) error {
	args := []string{"config", "--local", "--replace-all", "--", setupKey, command}
	if strings.TrimSpace(command) == "" {
		args = []string{"config", "--local", "--unset-all", setupKey}
	}
	const notSet = 5
	if err := r.Git().Retrying(ctx, args...); !git.Exited(err, notSet) {
		return err
	}
	return nil
}

func (s *server) setInitCommand(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		address
		InitCommand string
	}
	if err := decode(w, r, &body); err != nil {
		return err
	} else if err := checkArgument("initCommand", body.InitCommand); err != nil {
		return err
	}
	repo, _, err := s.findRepo(r.Context(), body.address)
	if err == nil {
		err = setSetup(r.Context(), repo, strings.ReplaceAll(body.InitCommand, "\r\n", "\n"))
	}
	if err != nil {
		return err
	}
	return s.replyRepos(w, r, object{})
}

// unlistRepo deletes nothing. Adding the repository again, or starting a task in it, lists it again.
func (s *server) unlistRepo(w http.ResponseWriter, r *http.Request) error {
	var body address
	if err := decode(w, r, &body); err != nil {
		return err
	}
	repo, _, err := s.findRepo(r.Context(), body)
	if err != nil {
		return err
	}
	mark, now := unlistedMark(repo.Repo), time.Now()
	if err := errors.Join(fsutil.Replace(mark, nil), os.Chtimes(mark, now, now)); err != nil {
		return err
	}
	return s.replyRepos(w, r, object{})
}
