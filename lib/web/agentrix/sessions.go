package agentrix

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"fl/lib/fleet"
	"fl/lib/shells"
	"fl/lib/state"
	"fl/lib/web/api"
)

// What runs in a session.
const (
	agentTool = "agent"
	shellTool = "terminal"
)

// session is a running terminal. An agent's has its task's id, and a shell's its key.
type session struct {
	ID        string      `json:"id"`
	Label     string      `json:"label"`
	Kind      string      `json:"kind"`
	Tool      string      `json:"tool"`
	Idle      bool        `json:"idle"`
	State     state.State `json:"state"`
	UsingTmux bool        `json:"usingTmux"`
	Active    time.Time   `json:"lastActivityAt"`
	Created   time.Time   `json:"createdAt"`
}

type worktreeSessions struct {
	Org      string    `json:"org"`
	Repo     string    `json:"repo"`
	Branch   string    `json:"branch"`
	Task     string    `json:"task"`
	Idle     bool      `json:"idle"`
	Active   time.Time `json:"lastActivityAt"`
	Sessions []session `json:"sessions"`
}

func newSession(id, label, tool string, status state.Status, created time.Time) session {
	return session{
		ID:      id,
		Label:   label,
		Kind:    "interactive",
		Tool:    tool,
		Idle:    status.State != state.Working && status.State != state.Starting,
		State:   status.State,
		Active:  timestamp(status.Since),
		Created: timestamp(created),
	}
}

// sessionsOf returns a task's terminals, its agent's first.
func (s *Service) sessionsOf(t *fleet.Task, running []shells.Shell) (sessions []session) {
	if t.Status.Held {
		own := newSession(t.ID, t.Agent, agentTool, t.Status, t.Created)
		if t.Status.Automated {
			own.Kind = "automation"
		}
		sessions = append(sessions, own)
	}
	for _, shell := range running {
		if strings.HasPrefix(shell.Key, t.ID) {
			sessions = append(sessions, newSession(shell.Key, shell.Label, shellTool, s.shells.Status(shell.Key), shell.Created))
		}
	}
	return sessions
}

// sessions returns an entry for each worktree that has a terminal.
func (s *Service) sessions(v view) []worktreeSessions {
	all := []worktreeSessions{}
	running := s.shells.Running()
	for _, t := range v.tasks {
		sessions := s.sessionsOf(t, running)
		if len(sessions) == 0 {
			continue
		}
		repo, _ := v.repoAt(t.GitDir) // a task outside git has no org and no repo
		all = append(all, worktreeSessions{
			Org:      repo.org,
			Repo:     repo.name,
			Branch:   branchOrName(t),
			Task:     t.ID,
			Idle:     !slices.ContainsFunc(sessions, func(one session) bool { return !one.Idle }),
			Active:   slices.MaxFunc(sessions, func(a, b session) int { return a.Active.Compare(b.Active) }).Active,
			Sessions: sessions,
		})
	}
	slices.SortFunc(all, func(a, b worktreeSessions) int {
		return cmp.Or(cmp.Compare(a.Org, b.Org), cmp.Compare(a.Repo, b.Repo), cmp.Compare(a.Branch, b.Branch), cmp.Compare(a.Task, b.Task))
	})
	return all
}

func (s *Service) listSessions(w http.ResponseWriter, r *http.Request) error {
	v, err := s.view(r.Context())
	if err != nil {
		return err
	}
	return api.OK(w, api.Object{"sessions": s.sessions(v)})
}
