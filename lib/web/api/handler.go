// Package api is the plumbing that the server's routes share: handlers, bodies, errors and the running of commands.
package api

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"fl/lib/fleet"
	"fl/lib/recovery"
)

// Handler answers a request, or returns the error to answer with.
type Handler func(http.ResponseWriter, *http.Request) error

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		failure := Describe(err)
		_ = Reply(w, failure.Status, failure)
	}
}

// Methods holds the handlers of one path, by method. The handler of GET also takes HEAD.
type Methods map[string]Handler

func (m Methods) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	method := r.Method
	if method == http.MethodHead {
		method = http.MethodGet
	}
	if handler := m[method]; handler != nil {
		handler.ServeHTTP(w, r)
		return
	}
	allowed := slices.Sorted(maps.Keys(m))
	if m[http.MethodGet] != nil {
		allowed = append(allowed, http.MethodHead)
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	http.Error(w, "Method Not Allowed", http.StatusMethodNotAllowed)
}

// Routes holds handlers by path.
type Routes map[string]Methods

// Mount adds the routes to mux, each behind admit.
func (routes Routes) Mount(mux *http.ServeMux, admit func(Handler) Handler) {
	for path, methods := range routes {
		admitted := Methods{}
		for method, handler := range methods {
			admitted[method] = admit(handler)
		}
		mux.Handle(path, admitted)
	}
}

// Changing gives a handler that changes tasks in this process what a command gets: repairs before, and the queue after.
func Changing(f *fleet.Fleet, next Handler) Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		return recovery.Around(r.Context(), f, func() error { return next(w, r) })
	}
}

// Reading gives a handler that reads tasks what fl ls gets: those repairs that need no waiting.
func Reading(f *fleet.Fleet, next Handler) Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		const hurry = true
		recovery.Run(r.Context(), f, hurry)
		return next(w, r)
	}
}
