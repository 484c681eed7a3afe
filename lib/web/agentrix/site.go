package agentrix

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/land"
	"fl/lib/run"
	"fl/lib/spawn"
	"fl/lib/text"
)

// site is a repository in which a job makes a worktree.
type site struct {
	*fleet.Fleet // as seen from the repository
	repo         repository
	settings     config.Config

	// These are set by freshen.
	base, target string
	online       bool
}

func (s *Service) siteOf(ctx context.Context, r repository) (*site, error) {
	inside := s.Fleet.In(r.fresh())
	settings, err := inside.Config(ctx, r.fresh())
	if err != nil {
		return nil, err
	}
	return &site{Fleet: inside, repo: r, settings: settings}, nil
}

// freshen finds the default branch, and brings it up to date if origin can be reached. It returns a line for the job's log.
func (s *site) freshen(ctx context.Context) (string, error) {
	repo := s.repo.fresh()
	refs, err := repo.Refs(ctx)
	if err != nil {
		return "", fmt.Errorf("read the branches: %w", err)
	}
	s.target, err = repo.EnsureLocalBranch(ctx, cmp.Or(s.settings.Get(config.Target), repo.DefaultBranch(ctx, refs)))
	if err != nil {
		return "", err
	}
	s.base, err = land.Freshen(ctx, s.Fleet, repo, s.target)
	if err != nil {
		return fmt.Sprintf("Using the local %s: %v", s.target, err), ctx.Err()
	}
	s.online = true
	return "Fetched " + s.target + " from origin", nil
}

// create makes a task with no agent yet. With no branch, it is named for the prompt.
func (s *site) create(ctx context.Context, branch, prompt string) (*fleet.Task, error) {
	request := spawn.Request{Branch: branch, Prompt: prompt, Dormant: true}
	onOrigin := branch != "" && s.online && s.repo.Fetch(ctx, branch) == nil
	if !onOrigin && s.base != s.target { // given no base, a spawn prefers origin's branch of that name
		request.Base = s.base
	}
	made, err := spawn.One(ctx, s.With(config.Target, s.target), request)
	if err != nil {
		return nil, err
	}
	return s.ByID(ctx, made.ID)
}

// prepare runs the setup, and returns the end of its output.
func (s *site) prepare(ctx context.Context, t *fleet.Task) (string, error) {
	var output tail
	err := run.Prepare(ctx, s.Fleet, &t.Task, &output)
	return text.Printable(strings.ToValidUTF8(string(output), "")), err
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	const most = 8 << 10
	*t = append(*t, data...)
	*t = (*t)[max(0, len(*t)-most):]
	return len(data), nil
}
