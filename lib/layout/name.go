// Package layout says what a repository is called, where its checkouts go and what its tasks' branches are called.
package layout

import (
	"path/filepath"
	"strings"
)

// MainCheckout is the name of a repository's own checkout in agentrix's layout, ORG/REPO/repository.
const MainCheckout = "repository"

// orgAndRepo returns the two names of a repository in agentrix's layout. It goes by the path alone, which may be of another machine.
func orgAndRepo(root string) (org, repo string, found bool) {
	parts := strings.Split(strings.Trim(root, "/"), "/")
	last := len(parts) - 1
	if last < 2 || parts[last] != MainCheckout {
		return "", "", false
	}
	return parts[last-2], parts[last-1], true
}

// RepoName returns what the repository at root is called: ORG/REPO in agentrix's layout, and otherwise its folder's name.
func RepoName(root string) string {
	if org, repo, found := orgAndRepo(root); found {
		return org + "/" + repo
	}
	return filepath.Base(root)
}

// ShortRepoName is RepoName without the org, for where there is room for only a few letters.
func ShortRepoName(root string) string { return filepath.Base(RepoName(root)) }

// IsRefOf reports whether ref is REPO:NAME for a task. REPO is the repository's name, its folder's name or its path.
func IsRefOf(ref, root, name string) bool {
	repo, found := strings.CutSuffix(ref, ":"+name)
	if !found {
		return false
	}
	return repo == RepoName(root) || repo == filepath.Base(root) || repo == root
}
