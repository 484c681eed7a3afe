package web

import (
	"net/http"

	"fl/lib/web/api"
)

func (s *server) routes() http.Handler {
	const get, post = http.MethodGet, http.MethodPost
	mux := http.NewServeMux()
	anyone := func(h api.Handler) api.Handler { return h }
	api.Routes{
		"/":                {get: s.page()},
		"/api/auth/login":  {post: s.logIn},
		"/api/auth/logout": {post: s.logOut},
		"/api/auth/status": {get: s.loginStatus},
	}.Mount(mux, anyone)
	private := api.Routes{
		"/api/terminal/socket":     {get: s.terminalSocket},
		"/api/clock":               {get: tellTime},
		"/api/events":              {get: api.Reading(s.fleet, s.streamEvents)},
		"/api/fleet":               {get: api.Reading(s.fleet, s.listFleet)},
		"/api/fleet/changes":       {get: api.Reading(s.fleet, s.listChanges)},
		"/api/fleet/changes/patch": {get: s.filePatch},
		"/api/fleet/changes/image": {get: s.fileImage},
		"/api/fleet/changes/seen":  {post: s.markSeen},
		"/api/fleet/snapshot":      {get: s.currentSnapshot},
		"/api/fleet/check/follow":  {get: s.followCheck},
		"/api/fleet/check/log":     {get: s.downloadCheckLog},
		"/api/fleet/agents":        {get: s.listAgents},
		"/api/fleet/edit":          {post: api.Reading(s.fleet, s.edit)},
	}
	for name, c := range commands() {
		private["/api/fleet/"+name] = api.Methods{c.method: s.command(c)}
	}
	door := entrance{logins: s.logins, replies: s.replies}
	private.Mount(mux, door.Admit)
	s.agentrix.Mount(mux, door)
	api.Routes{"/api/outcome": {post: s.replies.outcome}}.Mount(mux, s.logins.Admit)
	mux.Handle("/api/", s.logins.Admit(notFound))
	return mux
}

// entrance is what a private request passes through.
type entrance struct {
	*logins
	replies *replies
}

// Admit admits a request that has a login, unless it has been carried out before.
func (e entrance) Admit(next api.Handler) api.Handler { return e.logins.Admit(e.replies.once(next)) }

func notFound(http.ResponseWriter, *http.Request) error {
	return api.Refuse(http.StatusNotFound, "Not Found")
}
