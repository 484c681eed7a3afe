package fleet

import (
	"context"
	"fmt"
	"sync"

	"al.essio.dev/pkg/shellescape"

	"fl/lib/git"
)

// Upstream is how a target stands to the remote branch that it follows, as last fetched.
type Upstream struct {
	Name   string     `json:"name"`
	Ahead  int        `json:"ahead"`
	Behind int        `json:"behind"`
	Note   NullString `json:"note"` // the difference, if any, in words and with the next step
}

// UpstreamOf returns nil for a target that has no upstream, and when git cannot tell.
func UpstreamOf(ctx context.Context, repo *git.Repo, target string) *Upstream {
	u, _ := repo.Upstream(ctx, target)
	if u == nil {
		return nil
	}
	return &Upstream{Name: u.Name(), Ahead: u.Ahead, Behind: u.Behind, Note: NullString(describeDistance(target, u))}
}

// Remark returns the note of an upstream, which may be nil.
func (u *Upstream) Remark() string {
	if u == nil {
		return ""
	}
	return string(u.Note)
}

func describeDistance(target string, u *git.Upstream) string {
	switch {
	case u.Ahead > 0 && u.Behind > 0:
		return fmt.Sprintf("%s is %d ahead of %s and %d behind; on it, run: git pull --rebase", target, u.Ahead, u.Name(), u.Behind)
	case u.Behind > 0:
		return fmt.Sprintf("%s is %d behind %s; to catch up: fl sync", target, u.Behind, u.Name())
	case u.Ahead > 0 && u.Branch == target:
		push := shellescape.QuoteCommand([]string{"git", "push", u.Remote, target})
		return fmt.Sprintf("%s is %d ahead of %s; to publish: %s", target, u.Ahead, u.Name(), push)
	case u.Ahead > 0: // it was only cut from there, and may not be meant to go back
		return fmt.Sprintf("%s is %d ahead of %s", target, u.Ahead, u.Name())
	}
	return ""
}

// upstream is UpstreamOf, asked once for all of a target's tasks.
func (r *repository) upstream(ctx context.Context, target string) *Upstream {
	read, _ := r.upstreams.LoadOrStore(target, sync.OnceValue(func() *Upstream { return UpstreamOf(ctx, r.Repo, target) }))
	return read.(func() *Upstream)()
}
