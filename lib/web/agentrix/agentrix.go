// Package agentrix is the part of the HTTP API that has agentrix's paths and shapes: repositories named by org and repo
// in a work folder, worktrees, jobs, plans, terminal sessions and the automation key. The page is one of its clients.
package agentrix

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"path/filepath"
	"time"

	"fl/lib/fleet"
	"fl/lib/shells"
	"fl/lib/state"
	"fl/lib/web/api"
)

// Events is the server's stream of events.
type Events interface {
	// Refresh has everything read again, after a change that leaves no trace in the state folder.
	Refresh()
	// Send passes one event to every client.
	Send(name string, data any)
}

// Logins is the server's check of who has logged in.
type Logins interface {
	Admit(api.Handler) api.Handler
	LoggedIn(*http.Request) bool
}

// Service answers agentrix's routes.
type Service struct {
	*Workspace
	ctx     context.Context // ends at shutdown
	shells  shells.Shells
	events  Events
	jobs    *jobs
	key     string // "" turns automation off
	badKeys *api.Throttle
}

// New returns the service, with the jobs that earlier servers left. Its own jobs are cut short when ctx ends.
func New(ctx context.Context, workspace *Workspace, key string, events Events) *Service {
	store := workspace.Fleet.Store
	return &Service{
		Workspace: workspace,
		ctx:       ctx,
		shells:    shells.Of(store),
		events:    events,
		jobs:      loadJobs(store, func(data any) { events.Send(jobsEvent, data) }),
		key:       key,
		badKeys:   api.NewThrottle(time.Minute),
	}
}

// Mount adds the routes to mux.
func (s *Service) Mount(mux *http.ServeMux, logins Logins) {
	const get, post, remove = http.MethodGet, http.MethodPost, http.MethodDelete
	reading := func(h api.Handler) api.Handler { return api.Reading(s.Fleet, h) }
	changing := func(h api.Handler) api.Handler { return api.Changing(s.Fleet, h) }
	api.Routes{
		"/api/automation/launch": {post: changing(s.launch)},
	}.Mount(mux, s.withKey)
	api.Routes{
		"/api/tasks":      {get: s.listJobs},
		"/api/tasks/{id}": {get: s.showJob},
	}.Mount(mux, s.withKeyOr(logins))
	api.Routes{
		"/api/repos":              {get: reading(s.listRepos), post: reading(s.addRepo), remove: reading(s.unlistRepo)},
		"/api/repos/init-command": {post: reading(s.setInitCommand)},
		"/api/worktrees":          {post: changing(s.addWorktree), remove: changing(s.removeWorktree)},
		"/api/sessions":           {get: reading(s.listSessions)},
		"/api/plans":              {get: reading(s.listPlans)},
		"/api/plans/content":      {get: reading(s.showPlan)},
		"/api/create-plan":        {post: reading(s.createPlan)},
		"/api/terminal/open":      {post: changing(s.openTerminal)},
		"/api/terminal/send":      {post: s.sendToTerminal}, // keys are never held up
		"/api/terminal/close":     {post: changing(s.closeTerminal)},
	}.Mount(mux, logins.Admit)
}

// Publish gives the events that describe the repositories and sessions of some tasks.
func (s *Service) Publish(ctx context.Context, tasks []*fleet.Task, publish func(name string, data any)) {
	v := s.viewOf(tasks)
	publish("repos:update", api.Object{"data": s.repoMap(ctx, v)})
	publish("sessions:update", api.Object{"sessions": s.sessions(v)})
}

// Greet calls join, and then passes greet the event that lists the jobs, if there are any. No job changes in between.
func (s *Service) Greet(join func(), greet func(name string, data any)) {
	s.jobs.withAll(func(all []*job) {
		join()
		if len(all) > 0 {
			greet(jobsEvent, api.Object{"tasks": all})
		}
	})
}

// Wait returns once every job has ended, as each soon does at shutdown.
func (s *Service) Wait() { s.jobs.working.Wait() }

// lock has the jobs that are about the same thing take turns, in this server and in any other.
func (s *Service) lock(ctx context.Context, about string) (unlock func(), err error) {
	name := fmt.Sprintf("%.8x.lock", sha256.Sum256([]byte(about)))
	return state.Lock(ctx, filepath.Join(s.Fleet.Store.Dir, "serve", name), time.Hour)
}
