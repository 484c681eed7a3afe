package agentrix

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/hold"
	"fl/lib/lookup"
	"fl/lib/run"
	"fl/lib/shells"
	"fl/lib/web/api"
)

var errNoSession = api.Refuse(http.StatusNotFound, "Terminal session not found")

// Holder returns the client of a session, which may have ended.
func (s *Service) Holder(sessionID string) (hold.Client, error) {
	if err := api.Require("sessionId", sessionID); err != nil {
		return hold.Client{}, err
	}
	client := hold.Client{Store: s.Fleet.Store, ID: sessionID}
	if strings.Contains(sessionID, "-") { // a shell's key has a dash, and a task's id has none
		client = s.shells.Client(sessionID)
	}
	if strings.ContainsAny(sessionID, "/.") || !fsutil.Exists(client.Store.TaskFile(sessionID, "")) {
		return hold.Client{}, errNoSession
	}
	return client, nil
}

// HolderToView is Holder, but also knows the terminal of a task that has never run, such as a worktree made by hand.
func (s *Service) HolderToView(ctx context.Context, sessionID string) (hold.Client, error) {
	client, err := s.Holder(sessionID)
	if !errors.Is(err, errNoSession) {
		return client, err
	}
	tasks, err := s.Tasks(ctx)
	if err != nil {
		return hold.Client{}, err
	}
	if !slices.ContainsFunc(tasks, func(t *fleet.Task) bool { return t.ID == sessionID }) {
		return hold.Client{}, errNoSession
	}
	return hold.Client{Store: s.Fleet.Store, ID: sessionID}, nil
}

// opening is a request for a terminal.
type opening struct {
	Address
	Command, Prompt, SessionID, SessionTool string
	NewSession                              bool
}

func readOpening(w http.ResponseWriter, r *http.Request) (o opening, err error) {
	if err := api.Decode(w, r, &o); err != nil {
		return o, err
	}
	o.Command = strings.TrimSpace(o.Command)
	o.Prompt, err = cleanPrompt(o.Prompt)
	if err != nil {
		return o, err
	}
	hasID, hasPrompt := o.SessionID != "", o.Prompt != ""
	switch {
	case hasPrompt && o.Command == "":
		return o, api.Refuse(http.StatusBadRequest, "command is required with a prompt")
	case hasID && o.NewSession, hasID && hasPrompt, o.NewSession && hasPrompt:
		return o, api.Refuse(http.StatusBadRequest, "Give one of sessionId, newSession and prompt")
	case !slices.Contains([]string{"", shellTool, agentTool}, o.SessionTool):
		return o, api.Refuse(http.StatusBadRequest, "sessionTool must be terminal or agent")
	}
	return o, nil
}

// accepts reports whether a session has the id and the tool that the request names, if it names any.
func (o opening) accepts(one session) bool {
	rightID := o.SessionID == "" || o.SessionID == one.ID
	rightTool := o.SessionTool == "" || o.SessionTool == one.Tool
	return rightID && rightTool
}

func (s *Service) openTerminal(w http.ResponseWriter, r *http.Request) error {
	o, err := readOpening(w, r)
	if err != nil {
		return err
	}
	t, err := s.TaskAt(r.Context(), o.Address)
	if err != nil {
		return err
	}
	if err := t.CheckPresent(); err != nil {
		return err
	}
	id, created, err := s.open(s.ctx, t, o)
	if err != nil {
		return err
	}
	holder, err := s.Holder(id)
	if err != nil {
		return err
	}
	lines, err := holder.Screen(r.Context(), 0)
	if err != nil {
		return fmt.Errorf("read the terminal's screen: %w", err)
	}
	closed := holder.Store.Holder(id) == 0
	return api.OK(w, api.Object{"sessionId": id, "log": strings.Join(lines, "\r\n"), "closed": closed, "created": created})
}

// open returns the session that a request asks for. A command that is an agent's name starts the task's own agent.
func (s *Service) open(ctx context.Context, t *fleet.Task, o opening) (id string, created bool, err error) {
	settings, err := s.Fleet.Config(ctx, t.Git)
	if err != nil {
		return "", false, err
	}
	existing := s.sessionsOf(t, s.shells.Running())
	usable := slices.IndexFunc(existing, o.accepts)
	if o.SessionID != "" {
		if usable < 0 {
			return "", false, errNoSession
		}
		return o.SessionID, false, nil
	}
	if usable >= 0 && !o.NewSession && o.Command == "" {
		return existing[usable].ID, false, nil
	}
	kind := kindRunBy(settings, o.Command)
	wantsSecondAgent := o.NewSession && t.Status.Held // a task has one agent, so that goes in a shell
	namesAgent := kind != "" && !wantsSecondAgent
	wantsAnyAgent := o.Command == "" && o.SessionTool == agentTool
	if namesAgent || wantsAnyAgent {
		created, err = ensureAgent(ctx, s.Fleet, t, kind, o.Prompt, run.Terminal{})
		return t.ID, created, err
	}
	id, err = s.openShell(t, o, existing)
	return id, true, err
}

// kindRunBy returns the kind of agent that has a command as its name or its command line, or "".
func kindRunBy(settings config.Config, command string) string {
	for _, kind := range agent.Kinds(settings) {
		matches := kind.Name == command || strings.Join(kind.Command, " ") == command
		if matches && kind.Name != agent.Shell {
			return kind.Name
		}
	}
	return ""
}

func (s *Service) openShell(t *fleet.Task, o opening, existing []session) (id string, err error) {
	confined := t.Sandbox || t.Wrap != ""
	if confined && o.Command != "" {
		return "", api.Refuse(http.StatusConflict,
			"%s is confined, and that command would not be; give its agent's name alone, or open a plain shell", t.Name)
	}
	if err := checkArgument("command", o.Command); err != nil {
		return "", err
	}
	if err := checkArgument("prompt", o.Prompt); err != nil {
		return "", err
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
	return shells.Open(s.Fleet.Store, &t.Task, label, command)
}

func (s *Service) sendToTerminal(w http.ResponseWriter, r *http.Request) error {
	var body struct{ SessionID, Input string }
	if err := api.Decode(w, r, &body); err != nil {
		return err
	}
	holder, err := s.Holder(body.SessionID)
	if err != nil {
		return err
	}
	err = holder.Type(r.Context(), []byte(body.Input))
	if errors.Is(err, hold.ErrGone) {
		return api.Refuse(http.StatusNotFound, "Terminal session has ended")
	}
	if err != nil {
		return fmt.Errorf("type into the terminal: %w", err)
	}
	return api.OK(w, api.Object{"ok": true})
}

func (s *Service) closeTerminal(w http.ResponseWriter, r *http.Request) error {
	var body struct{ SessionID string }
	if err := api.Decode(w, r, &body); err != nil {
		return err
	}
	holder, err := s.Holder(body.SessionID)
	if err != nil {
		return err
	}
	if holder.Store == s.shells.Store {
		s.shells.End(holder.ID)
		return api.OK(w, api.Object{"ok": true})
	}
	t, err := s.TaskNamed(r.Context(), holder.ID)
	if err != nil {
		return err
	}
	if _, err := run.Stop(s.ctx, s.Fleet, t); err != nil {
		return err
	}
	return api.OK(w, api.Object{"ok": true})
}
