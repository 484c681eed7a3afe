package agentrix

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/layout"
	"fl/lib/web/api"
)

// namesIn returns the last two parts of a URL or a path that git could clone.
func namesIn(source string) (org, name string, err error) {
	path := strings.TrimSuffix(strings.TrimRight(pathIn(source), "/"), ".git")
	parts := strings.Split(strings.Trim(path, "/"), "/")
	beforeIPv6, _, _ := strings.Cut(source, "[")
	runsHelper := strings.Contains(beforeIPv6, "::") // NAME::ADDRESS has git run a program
	if len(parts) < 2 || runsHelper || strings.HasPrefix(source, "-") || strings.ContainsFunc(source, unicode.IsControl) {
		return "", "", api.Refuse(http.StatusBadRequest, "url must end in ORG/REPO, as in https://HOST/ORG/REPO.git or git@HOST:ORG/REPO.git")
	}
	org, name = parts[len(parts)-2], parts[len(parts)-1]
	return org, name, checkFolderNames(org, name)
}

// pathIn returns the path of a URL, of HOST:PATH or of an absolute path. For anything else it returns "".
func pathIn(source string) string {
	if parsed, err := url.Parse(source); err == nil && strings.Contains(source, "://") {
		return parsed.Path
	}
	if filepath.IsAbs(source) {
		return source
	}
	_, path, _ := strings.Cut(source, ":")
	return path
}

// checkFolderNames refuses names that could leave the work folder, or be taken for options.
func checkFolderNames(names ...string) error {
	odd := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit) && !strings.ContainsRune("._-~", r)
	}
	for _, name := range names {
		reserved := strings.Trim(name, ".") == "" || strings.EqualFold(name, ".git")
		if reserved || name[0] == '-' || len(name) > 100 || strings.ContainsFunc(name, odd) {
			return api.Refuse(http.StatusBadRequest, "%q cannot be the name of an org or a repo", name)
		}
	}
	return nil
}

// placeOf returns the host and the path that a source names, which are the same whichever protocol reaches them.
func placeOf(source string) string {
	path := strings.TrimSuffix(strings.Trim(pathIn(source), "/"), ".git")
	host := hostIn(source)
	if host == "" {
		return path
	}
	return strings.ToLower(host + ":" + path)
}

// hostIn returns the host of a URL or of HOST:PATH, or "" for a local path.
func hostIn(source string) string {
	if parsed, err := url.Parse(source); err == nil && strings.Contains(source, "://") {
		return parsed.Hostname()
	}
	if filepath.IsAbs(source) {
		return ""
	}
	login, _, _ := strings.Cut(source, ":")
	return login[strings.LastIndex(login, "@")+1:]
}

// refuseNamesake refuses a source whose name is taken by a checkout of something else.
func (s *Service) refuseNamesake(ctx context.Context, source, org, name string) error {
	v, err := s.view(ctx)
	if err != nil {
		return err
	}
	repo, found := findNamed(v.repos, org, name)
	if !found {
		return nil
	}
	settings, err := repo.fresh().Config(ctx)
	if err != nil {
		return fmt.Errorf("read the origin of %s/%s: %w", org, name, err)
	}
	wanted := placeOf(source)
	if wanted == placeOf(settings["remote.origin.url"]) || wanted == placeOf(repo.Root) {
		return nil
	}
	return fault.New(fault.Refused, "%s/%s already exists in %s, and its origin is not that address", org, name, repo.Root).
		Hint("give the address of its origin, or move that folder away")
}

// addition is what it took to have a repository listed.
type addition int

const (
	listedAlready addition = iota
	relisted
	cloned
)

// obtain returns the repository of that name, after cloning it if there is none.
func (s *Service) obtain(ctx context.Context, source, org, name string) (repository, addition, error) {
	dir := filepath.Join(s.workdir, org, name)
	unlock, err := s.lock(ctx, dir)
	if err != nil {
		return repository{}, 0, err
	}
	defer unlock()
	v, err := s.view(ctx)
	if err != nil {
		return repository{}, 0, err
	}
	if repo, found := findNamed(v.repos, org, name); found {
		if v.listed(repo) {
			return repo, listedAlready, nil
		}
		if err := os.Remove(unlistedMark(repo.Repo)); err != nil {
			return repository{}, 0, fmt.Errorf("list %s/%s again: %w", org, name, err)
		}
		return repo, relisted, nil
	}
	checkout := filepath.Join(dir, layout.MainCheckout)
	if fsutil.Exists(checkout) {
		return repository{}, 0, api.Refuse(http.StatusConflict, "%s already exists, and is not a repository", checkout)
	}
	if err := clone(ctx, source, checkout); err != nil {
		_ = os.Remove(dir) // these two go only if they are empty
		_ = os.Remove(filepath.Dir(dir))
		return repository{}, 0, fault.New(fault.Failed, "cannot clone %s/%s: %w", org, name, err).
			Hint("check the address, and that git can reach it without asking for a password")
	}
	repo, _, err := s.findRepo(ctx, Address{Org: org, Repo: name})
	return repo, cloned, err
}

// clone gives a checkout its name only once it is whole.
func clone(ctx context.Context, source, checkout string) error {
	dir := filepath.Dir(checkout)
	partial := filepath.Join(dir, ".fl-clone")
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	if err := git.In(dir).Unattended().Run(ctx, "clone", "--quiet", "--origin=origin", "--", source, partial); err != nil {
		return err
	}
	return os.Rename(partial, checkout)
}
