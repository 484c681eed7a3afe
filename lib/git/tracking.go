package git

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// remoteBranch is a remote's branch that the user has named, and the local branch that stands for it.
type remoteBranch struct {
	remote, branch, tip string
	local               string // it may not exist yet
	tracked             bool   // the local branch is set to track it
}

// LocalBranch returns the local branch that a name means. For one such as origin/main, that is the branch that tracks it,
// or that EnsureLocalBranch would make. Any other name means itself.
func (r *Repo) LocalBranch(ctx context.Context, name string) string {
	if named := r.findRemoteBranch(ctx, name); named != nil {
		return named.local
	}
	return name
}

// EnsureLocalBranch is LocalBranch, but makes the branch if there is none.
func (r *Repo) EnsureLocalBranch(ctx context.Context, name string) (string, error) {
	named := r.findRemoteBranch(ctx, name)
	if named == nil {
		return name, nil
	}
	if err := r.track(ctx, named); err != nil {
		return "", fmt.Errorf("make %s track %s: %w", named.local, name, err)
	}
	return named.local, nil
}

func (r *Repo) track(ctx context.Context, named *remoteBranch) error {
	tip, err := r.tipOf(ctx, Heads+named.local)
	if err != nil {
		return err
	}
	if tip == "" {
		if err := r.Git().UpdateRefs(ctx, "fl: track", "create "+Heads+named.local+" "+named.tip); err != nil {
			return err
		}
	}
	if named.tracked {
		return nil
	}
	if err := r.Git().Retrying(ctx, "config", "branch."+named.local+".merge", Heads+named.branch); err != nil {
		return err
	}
	return r.Git().Retrying(ctx, "config", "branch."+named.local+".remote", named.remote)
}

// findRemoteBranch returns nil unless a name is that of a fetched branch of a remote, and of no local branch.
func (r *Repo) findRemoteBranch(ctx context.Context, name string) *remoteBranch {
	name = strings.TrimPrefix(name, Remotes)
	remote, branch, hasSlash := strings.Cut(name, "/")
	if !hasSlash || branch == "HEAD" || strings.Contains(name, "..") {
		return nil
	}
	settings, _ := r.Config(ctx) // without them the name is no branch, which the caller reports
	if settings["remote."+remote+".url"] == "" {
		return nil
	}
	tip, _ := r.tipOf(ctx, Remotes+name) // likewise
	if own, _ := r.tipOf(ctx, Heads+name); own != "" || tip == "" {
		return nil
	}
	named := &remoteBranch{remote: remote, branch: branch, tip: tip, local: branch}
	named.chooseLocal(settings)
	return named
}

// chooseLocal prefers the branch of the same name, since any branch that was cut from the remote's may track it too.
func (b *remoteBranch) chooseLocal(settings map[string]string) {
	var trackers []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		local := strings.TrimSuffix(strings.TrimPrefix(key, "branch."), ".merge")
		if settings["branch."+local+".merge"] == Heads+b.branch && settings["branch."+local+".remote"] == b.remote {
			trackers = append(trackers, local)
		}
	}
	switch {
	case slices.Contains(trackers, b.branch):
	case len(trackers) == 1:
		b.local = trackers[0]
	case settings["branch."+b.branch+".remote"] != "": // it tracks something else
		b.local = b.remote + "-" + b.branch
	}
	b.tracked = slices.Contains(trackers, b.local)
}
