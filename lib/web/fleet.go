package web

import (
	"cmp"
	"net/http"

	"fl/lib/agent"
	"fl/lib/fleet"
	"fl/lib/shells"
	"fl/lib/web/api"
)

// The routes under /api/fleet that run no command.

func (s *server) listFleet(w http.ResponseWriter, r *http.Request) error {
	tasks, err := s.agentrix.Tasks(r.Context())
	if err != nil {
		return err
	}
	s.fleet.Count(r.Context(), tasks)
	return api.OK(w, fleet.Rows(tasks))
}

func (s *server) listAgents(w http.ResponseWriter, r *http.Request) error {
	dir := cmp.Or(r.URL.Query().Get("repo"), "/")
	place, _ := fleet.At(r.Context(), s.fleet.Store, dir).Place() // outside a repository there are the other settings
	settings, err := s.fleet.Config(r.Context(), place.Repo)
	if err != nil {
		return err
	}
	return api.OK(w, agent.Installed(settings))
}

// edit runs the editor in a terminal, which an editor with a window of its own soon leaves.
func (s *server) edit(w http.ResponseWriter, r *http.Request) error {
	t, err := s.agentrix.PostedTask(w, r)
	if err != nil {
		return err
	}
	settings, err := s.fleet.Config(r.Context(), t.Git)
	if err != nil {
		return err
	}
	if err := t.CheckPresent(); err != nil {
		return err
	}
	id, err := shells.Open(s.fleet.Store, &t.Task, "editor", shells.Editor(settings, t.Path))
	if err != nil {
		return err
	}
	return api.OK(w, api.Object{"sessionId": id})
}
