package pr

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"fl/lib/git"
)

// remote is one of a repository's remotes.
type remote struct {
	name string
	at   repository // zero if its URL is not like GitHub's
}

// route is the way by which work reaches a target through a pull request.
type route struct {
	base   remote // has the pull requests
	branch string // the target's name there
	head   remote // gets the pushes: the base, or the user's fork
}

// findRoute returns the route to a target. As for gh, a remote called upstream is the base, and origin is then a fork.
func findRoute(ctx context.Context, repo *git.Repo, target string) (route, error) {
	settings, err := repo.Config(ctx)
	if err != nil {
		return route{}, fmt.Errorf("read the remotes: %w", err)
	}
	base, head, branch := chooseRemotes(settings, target)
	return route{base: remoteNamed(ctx, repo, base), branch: branch, head: remoteNamed(ctx, repo, head)}, nil
}

func chooseRemotes(settings map[string]string, target string) (base, head, branch string) {
	exists := func(name string) bool { return settings["remote."+name+".url"] != "" }
	base, branch = "origin", target
	if tracked := settings["branch."+target+".remote"]; exists(tracked) {
		base = tracked
		branch = cmp.Or(strings.TrimPrefix(settings["branch."+target+".merge"], git.Heads), target)
	}
	originIsDefault := settings["remote.origin.gh-resolved"] == "base" // gh repo set-default
	if base == "origin" && exists("upstream") && !originIsDefault {
		base = "upstream"
	}
	head = base
	if base == "upstream" && exists("origin") {
		head = "origin"
	}
	return base, cmp.Or(settings["remote.pushdefault"], head), branch
}

func remoteNamed(ctx context.Context, repo *git.Repo, name string) remote {
	settings, _ := repo.Config(ctx) // findRoute has read them
	at := parseRepository(settings["remote."+name+".url"])
	if at.owner == "" { // it may be short for a URL
		address, _ := repo.Git().Output(ctx, "ls-remote", "--get-url", "--", name)
		at = parseRepository(address)
	}
	return remote{name: name, at: at}
}

// isFork reports whether a remote belongs to another owner than the base does.
func (r route) isFork(other remote) bool {
	return other.at.owner != "" && !strings.EqualFold(other.at.owner, r.base.at.owner)
}

// remoteOf returns the remote that has a pull request's branch, or "" if that is in a stranger's fork.
func (r route) remoteOf(p pull) string {
	switch {
	case !p.IsCrossRepository:
		return r.base.name
	case r.isFork(r.head) && strings.EqualFold(p.HeadRepositoryOwner.Login, r.head.at.owner):
		return r.head.name
	}
	return ""
}

// repoFlags name the base to gh, unless gh finds it unaided, which also sees through ssh's aliases for hosts.
func (r route) repoFlags() []string {
	at := r.base.at
	if r.base.name == "origin" || r.base.name == "upstream" || at.owner == "" {
		return nil
	}
	return []string{"--repo=" + at.host + "/" + at.owner + "/" + at.name}
}

// lastFetched returns where a remote's branch was when it was last fetched or pushed, or "".
func lastFetched(ctx context.Context, repo *git.Repo, remote, branch string) (string, error) {
	return repo.Git().Resolve(ctx, git.Remotes+remote+"/"+branch)
}

// fetchHead fetches a pull request's commits with g, and returns the ref that has them.
func (r route) fetchHead(ctx context.Context, repo *git.Repo, g git.Git, number int) (string, error) {
	ref := fmt.Sprint("refs/fl/pull/", number)
	if err := repo.FetchRef(ctx, g, r.base.name, fmt.Sprintf("refs/pull/%d/head", number), ref); err != nil {
		return "", fmt.Errorf("fetch pull request %d: %w", number, err)
	}
	return ref, nil
}
