package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"fl/lib/agent"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/hold"
	"fl/lib/lookup"
	"fl/lib/queue"
	"fl/lib/run"
	"fl/lib/shells"
	"fl/lib/state"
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

// sessionsOf returns a task's terminals, its agent's first.
func (s *server) sessionsOf(t *fleet.Task, shells []shells.Shell) (sessions []session) {
	add := func(id, label, tool string, status state.Status, created time.Time) {
		idle := status.State != state.Working && status.State != state.Starting
		sessions = append(sessions, session{id, label, "interactive", tool, idle, status.State, false, status.Since.UTC().Truncate(time.Millisecond), created.UTC().Truncate(time.Millisecond)})
	}
	if t.Status.Held {
		if add(t.ID, t.Agent, "agent", t.Status, t.Created); t.Status.Automated {
			sessions[0].Kind = "automation"
		}
	}
	for _, shell := range shells {
		if strings.HasPrefix(shell.Key, t.ID) {
			add(shell.Key, shell.Label, "terminal", s.shells.Status(shell.Key), shell.Created)
		}
	}
	return sessions
}

func (s *server) sessions(v view) []worktreeSessions {
	all, shells := []worktreeSessions{}, s.shells.Running()
	for _, t := range v.tasks {
		entry := worktreeSessions{Branch: cmp.Or(t.Branch, t.Name), Task: t.ID, Idle: true, Sessions: s.sessionsOf(t, shells)}
		if i := slices.IndexFunc(v.repos, func(r repository) bool { return r.Common == t.GitDir }); i >= 0 {
			entry.Org, entry.Repo = v.repos[i].org, v.repos[i].name
		}
		for _, one := range entry.Sessions {
			if entry.Idle = entry.Idle && one.Idle; one.Active.After(entry.Active) {
				entry.Active = one.Active
			}
		}
		if len(entry.Sessions) > 0 {
			all = append(all, entry)
		}
	}
	slices.SortFunc(all, func(a, b worktreeSessions) int {
		return cmp.Or(cmp.Compare(a.Org, b.Org), cmp.Compare(a.Repo, b.Repo), cmp.Compare(a.Branch, b.Branch), cmp.Compare(a.Task, b.Task))
	})
	return all
}

func (s *server) listSessions(w http.ResponseWriter, r *http.Request) error {
	v, err := s.view(r.Context())
	if err != nil {
		return err
	}
	return ok(w, object{"sessions": s.sessions(v)})
}

// holderOf returns the client of a session, which may have ended.
func (s *server) holderOf(id string) (hold.Client, error) {
	if err := require("sessionId", id); err != nil {
		return hold.Client{}, err
	}
	client := hold.Client{Store: s.fleet.Store, ID: id}
	if strings.Contains(id, "-") {
		client = s.shells.Client(id)
	}
	if strings.ContainsAny(id, "/.") || !fsutil.Exists(client.Store.TaskFile(id, "")) {
		return client, refuse(http.StatusNotFound, "Terminal session not found")
	}
	return client, nil
}

type opening struct {
	address
	Command, Prompt, SessionID, SessionTool string
	NewSession                              bool
}

func (s *server) openTerminal(w http.ResponseWriter, r *http.Request) (err error) {
	var o opening
	if err := decode(w, r, &o); err != nil {
		return err
	}
	o.Prompt, err = cleanPrompt(o.Prompt)
	switch o.Command = strings.TrimSpace(o.Command); {
	case err != nil:
		return err
	case o.Prompt != "" && o.Command == "":
		return refuse(http.StatusBadRequest, "command is required with a prompt")
	case o.SessionID != "" && (o.NewSession || o.Prompt != ""), o.NewSession && o.Prompt != "":
		return refuse(http.StatusBadRequest, "Give one of sessionId, newSession and prompt")
	case !slices.Contains([]string{"", "terminal", "agent"}, o.SessionTool):
		return refuse(http.StatusBadRequest, "sessionTool must be terminal or agent")
	}
	t, err := s.findTask(r.Context(), o.address)
	if err == nil {
		err = t.CheckPresent()
	}
	if err != nil {
		return err
	}
	id, created, err := s.open(s.ctx, t, o)
	if err != nil {
		return err
	}
	holder, err := s.holderOf(id)
	if err != nil {
		return err
	}
	lines, err := holder.Screen(r.Context(), 0)
	if err != nil {
		return err
	}
	return ok(w, object{"sessionId": id, "log": strings.Join(lines, "\r\n"), "closed": holder.Store.Holder(id) == 0, "created": created})
}

// open returns the session that a request asks for. A command that is an agent's name starts the task's own agent.
func (s *server) open(ctx context.Context, t *fleet.Task, o opening) (id string, created bool, err error) {
	settings, err := s.fleet.Config(ctx, t.Git)
	if err != nil {
		return "", false, err
	}
	kinds, existing := agent.Kinds(settings), s.sessionsOf(t, s.shells.Running())
	kind := slices.IndexFunc(kinds, func(k agent.Kind) bool {
		return k.Name != agent.Shell && (k.Name == o.Command || strings.Join(k.Command, " ") == o.Command)
	})
	usable := slices.IndexFunc(existing, func(one session) bool {
		return cmp.Or(o.SessionID, one.ID) == one.ID && cmp.Or(o.SessionTool, one.Tool) == one.Tool
	})
	switch {
	case o.SessionID != "" && usable < 0:
		return "", false, refuse(http.StatusNotFound, "Terminal session not found")
	case usable >= 0 && !o.NewSession && (o.Command == "" || o.SessionID != ""):
		return existing[usable].ID, false, nil
	case kind >= 0 && (!o.NewSession || !t.Status.Held), o.Command == "" && o.SessionTool == "agent":
		var name string
		if kind >= 0 {
			name = kinds[kind].Name
		}
		created, err = start(ctx, s.fleet, t, name, o.Prompt, run.Terminal{})
		return t.ID, created, err
	}
	if o.Command != "" && (t.Sandbox || t.Wrap != "") {
		return "", false, refuse(http.StatusConflict, "%s is confined, and that command would not be; give its agent's name alone, or open a plain shell", t.Name)
	} else if err := cmp.Or(checkArgument("command", o.Command), checkArgument("prompt", o.Prompt)); err != nil {
		return "", false, err
	}
	var command []string
	if o.Command != "" { // a shell stays when it ends, so that its output can be read
		command = []string{"/bin/sh", "-c", `/bin/sh -c "$0"' "$@"' sh "$@"; exec "${SHELL:-sh}"`, o.Command}
	}
	if o.Prompt != "" {
		command = append(command, o.Prompt)
	}
	label := lookup.Unique("shell", func(name string) bool {
		return slices.ContainsFunc(existing, func(one session) bool { return one.Label == name })
	})
	id, err = shells.Open(s.fleet.Store, &t.Task, label, command)
	return id, true, err
}

// edit runs the editor in a terminal, which one with a window of its own soon leaves.
func (s *server) edit(w http.ResponseWriter, r *http.Request) error {
	t, err := s.postedTask(w, r)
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
	return ok(w, object{"sessionId": id})
}

func (s *server) sendToTerminal(w http.ResponseWriter, r *http.Request) error {
	var body struct{ SessionID, Input string }
	if err := decode(w, r, &body); err != nil {
		return err
	}
	holder, err := s.holderOf(body.SessionID)
	if err != nil {
		return err
	}
	if err := holder.Type(r.Context(), []byte(body.Input)); errors.Is(err, hold.ErrGone) {
		return refuse(http.StatusNotFound, "Terminal session has ended")
	} else if err != nil {
		return fmt.Errorf("type into the terminal: %w", err)
	}
	return ok(w, object{"ok": true})
}

func (s *server) closeTerminal(w http.ResponseWriter, r *http.Request) error {
	var body struct{ SessionID string }
	if err := decode(w, r, &body); err != nil {
		return err
	}
	holder, err := s.holderOf(body.SessionID)
	if err != nil {
		return err
	}
	if holder.Store == s.shells.Store {
		s.shells.End(holder.ID)
		return ok(w, object{"ok": true})
	}
	t, err := s.taskNamed(r.Context(), holder.ID)
	if err == nil {
		_, err = run.Stop(s.ctx, s.fleet, t)
		queue.Advance(s.ctx, s.fleet)
	}
	if err != nil {
		return err
	}
	return ok(w, object{"ok": true})
}
