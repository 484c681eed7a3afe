package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"fl/lib/fsutil"
)

// Remotes is the prefix of the refs that track the branches of remotes.
const Remotes = "refs/remotes/"

// Upstream is the branch of a remote that a local branch follows, as it was last fetched.
type Upstream struct {
	Remote string // as in "origin"
	Branch string // its name there, as in "main"
	Ref    string // the ref that tracks it here, as in "refs/remotes/origin/main"
	Tip    string // "" if it has never been fetched
	Ahead  int    // the commits that only the local branch has
	Behind int    // the commits that only the upstream has
}

// Name returns what the user calls the upstream, as in "origin/main".
func (u *Upstream) Name() string { return strings.TrimPrefix(u.Ref, Remotes) }

// Upstream returns a local branch's upstream, or nil if it has none. It uses no network.
// A branch that is not set to track anything follows origin's branch of the same name, if that has been fetched.
func (r *Repo) Upstream(ctx context.Context, branch string) (*Upstream, error) {
	settings, err := r.Config(ctx)
	if err != nil {
		return nil, err
	}
	remote := settings["branch."+branch+".remote"]
	theirs, isBranch := strings.CutPrefix(settings["branch."+branch+".merge"], Heads)
	isSet := isBranch && settings["remote."+remote+".url"] != ""
	if !isSet {
		remote, theirs = "origin", branch
	}
	if settings["remote."+remote+".url"] == "" {
		return nil, nil
	}
	u := &Upstream{Remote: remote, Branch: theirs, Ref: Remotes + remote + "/" + theirs}
	if err := r.compare(ctx, branch, u); err != nil {
		return nil, fmt.Errorf("compare %s with %s: %w", branch, u.Name(), err)
	}
	if !isSet && u.Tip == "" {
		return nil, nil
	}
	return u, nil
}

// FetchUpstream fetches a local branch's upstream, with nobody there to answer a question, and returns it as it then is.
// It returns nil if the branch has none.
func (r *Repo) FetchUpstream(ctx context.Context, branch string) (*Upstream, error) {
	u, err := r.Upstream(ctx, branch)
	if u == nil {
		return nil, err
	}
	if err := r.FetchBranch(ctx, u.Remote, u.Branch); err != nil {
		return nil, err
	}
	return r.Upstream(ctx, branch)
}

// compare fills in an upstream's tip, and how far a local branch is from it.
func (r *Repo) compare(ctx context.Context, branch string, u *Upstream) error {
	ours, err := r.tipOf(ctx, Heads+branch)
	if err != nil {
		return err
	}
	u.Tip, err = r.tipOf(ctx, u.Ref)
	if err != nil {
		return err
	}
	if ours == u.Tip || ours == "" || u.Tip == "" {
		return nil
	}
	u.Ahead, u.Behind, err = r.distance(ctx, branch, ours, u.Tip)
	return err
}

// distance counts the commits that only ours has, and those that only theirs has. The last answer for each branch is kept.
func (r *Repo) distance(ctx context.Context, branch, ours, theirs string) (ahead, behind int, err error) {
	pair := ours + "..." + theirs
	file := r.Private("upstream", strings.ReplaceAll(branch, "/", "%"))
	kept, _ := os.ReadFile(file) // there need be none
	counts, isKept := strings.CutPrefix(string(kept), pair+" ")
	if !isKept {
		counts, err = r.Git().Output(ctx, "rev-list", "--left-right", "--count", pair, "--")
		if err != nil {
			return 0, 0, err
		}
		_ = fsutil.Replace(file, []byte(pair+" "+counts)) // without it the commits are only counted again
	}
	_, err = fmt.Sscan(counts, &ahead, &behind)
	return ahead, behind, err
}

// tipOf returns the commit that a branch's full ref is at, or "". It runs git only where the refs are not plain files.
func (r *Repo) tipOf(ctx context.Context, ref string) (string, error) {
	loose := line(r.Common, ref)
	if strings.HasPrefix(loose, "ref:") || fsutil.Exists(filepath.Join(r.Common, "reftable")) {
		return r.Git().Resolve(ctx, ref)
	}
	if loose != "" {
		return loose, nil
	}
	packed, _ := os.ReadFile(filepath.Join(r.Common, "packed-refs")) // there need be none
	before, _, found := strings.Cut(string(packed), " "+ref+"\n")
	if !found {
		return "", nil
	}
	return before[strings.LastIndexByte(before, '\n')+1:], nil
}
