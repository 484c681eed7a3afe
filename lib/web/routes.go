package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"fl/lib/fault"
)

// handler answers a request, or returns the error to answer with.
type handler func(http.ResponseWriter, *http.Request) error

type methods map[string]handler

func (s *server) routes() http.Handler {
	const get, post, remove = http.MethodGet, http.MethodPost, http.MethodDelete
	mux := http.NewServeMux()
	add := func(admit func(handler) handler, routes map[string]methods) {
		for path, route := range routes {
			for method, h := range route {
				route[method] = admit(h)
			}
			mux.Handle(path, route)
		}
	}
	add(func(h handler) handler { return h }, map[string]methods{
		"/":                {get: s.page()},
		"/api/auth/login":  {post: s.logIn},
		"/api/auth/logout": {post: s.logOut},
		"/api/auth/status": {get: s.loginStatus},
	})
	add(s.withKey, map[string]methods{"/api/automation/launch": {post: s.launch}})
	add(s.withKeyOrLogin, map[string]methods{"/api/tasks": {get: s.listJobs}, "/api/tasks/{id}": {get: s.showJob}})
	own := map[string]methods{
		"/api/repos":              {get: s.listRepos, post: s.addRepo, remove: s.unlistRepo},
		"/api/repos/init-command": {post: s.setInitCommand},
		"/api/worktrees":          {post: s.addWorktree, remove: s.removeWorktree},
		"/api/sessions":           {get: s.listSessions},
		"/api/plans":              {get: s.listPlans},
		"/api/plans/content":      {get: s.showPlan},
		"/api/create-plan":        {post: s.createPlan},
		"/api/terminal/open":      {post: s.openTerminal},
		"/api/terminal/send":      {post: s.sendToTerminal},
		"/api/terminal/close":     {post: s.closeTerminal},
		"/api/terminal/socket":    {get: s.terminalSocket},
		"/api/events":             {get: s.streamEvents},
		"/api/fleet":              {get: s.listFleet},
		"/api/fleet/agents":       {get: s.listAgents},
		"/api/fleet/edit":         {post: s.edit},
	}
	for name, c := range commands() {
		own["/api/fleet/"+name] = methods{c.method: s.command(c)}
	}
	add(s.withLogin, own)
	mux.Handle("/api/", s.withLogin(func(http.ResponseWriter, *http.Request) error { return refuse(http.StatusNotFound, "Not Found") }))
	return mux
}

func (m methods) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := m[strings.Replace(r.Method, http.MethodHead, http.MethodGet, 1)]
	if h == nil {
		allowed := slices.Sorted(maps.Keys(m))
		if m[http.MethodGet] != nil {
			allowed = append(allowed, http.MethodHead)
		}
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		http.Error(w, "Method Not Allowed", http.StatusMethodNotAllowed)
		return
	}
	h.ServeHTTP(w, r)
}

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		failure := describe(err)
		_ = reply(w, failure.status, failure)
	}
}

// failure is an error as a client gets it.
type failure struct {
	status  int
	Message string          `json:"error"`
	Hint    string          `json:"hint,omitempty"`
	Code    fault.Code      `json:"code,omitempty"` // of a command
	Result  json.RawMessage `json:"result,omitempty"`
	Job     string          `json:"taskId,omitempty"`
}

func (f *failure) Error() string { return f.Message }

func refuse(status int, format string, args ...any) error {
	return &failure{status: status, Message: fmt.Sprintf(format, args...)}
}

func describe(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	f := &failure{status: http.StatusInternalServerError, Message: err.Error(), Hint: fault.HintOf(err)}
	switch code := fault.CodeOf(err); {
	case code == fault.Usage:
		f.status = http.StatusBadRequest
	case code == fault.Conflict, code == fault.CheckFailed, code == fault.Refused:
		f.status = http.StatusConflict
	case code == fault.TimedOut:
		f.status = http.StatusGatewayTimeout
	case code == fault.Cancelled:
		f.status = http.StatusServiceUnavailable
	case f.Hint != "": // it is one that the user can put right
		f.status = http.StatusUnprocessableEntity
	}
	return f
}

type object = map[string]any

const jsonType = "application/json; charset=utf-8"

// reply sends JSON. It returns nil, since once the status has gone there is no way to tell of an error.
func reply(w http.ResponseWriter, status int, v any) error {
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v)
	return nil
}

func ok(w http.ResponseWriter, v any) error { return reply(w, http.StatusOK, v) }

const maxBody = 2 << 20

// decode reads a request's JSON. An empty body is an empty object.
func decode(w http.ResponseWriter, r *http.Request, v any) error {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, "The body is over the limit of 2 MiB")
	const drained = 8 * maxBody // a client that is still writing would get a broken pipe in place of the answer
	if r.ContentLength > drained {
		return tooLarge
	}
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(time.Minute))
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBody))
	over, _ := io.CopyN(io.Discard, r.Body, drained)
	_ = connection.SetReadDeadline(time.Time{})
	if over > 0 {
		return tooLarge
	}
	if body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff"))); err == nil && len(body) > 0 {
		err = json.Unmarshal(body, v)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		field := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:]
		return refuse(http.StatusBadRequest, "%s must be a %s", strings.ToLower(field[:1])+field[1:], strings.Replace(wrong.Type.Kind().String(), "bool", "boolean", 1))
	} else if ok {
		return refuse(http.StatusBadRequest, "Invalid JSON payload: it must be an object")
	} else if err != nil {
		return refuse(http.StatusBadRequest, "Invalid JSON payload: %v", err)
	}
	return nil
}

// require takes fields' names, each followed by its value, and refuses those that are blank.
func require(fields ...string) error {
	var missing []string
	for field := range slices.Chunk(fields, 2) {
		if strings.TrimSpace(field[1]) == "" {
			missing = append(missing, field[0])
		}
	}
	if len(missing) > 0 {
		return refuse(http.StatusBadRequest, "Missing required field(s): %s", strings.Join(missing, ", "))
	}
	return nil
}

// checkArgument refuses a field that no program could be given.
func checkArgument(name, value string) error {
	if strings.ContainsRune(value, 0) || len(value) > 100<<10 {
		return refuse(http.StatusBadRequest, "%s must be at most 100 KiB, with no NUL", name)
	}
	return nil
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}
