package agent

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"fl/lib/env"
	"fl/lib/state"
	"fl/lib/text"
)

// HookCommand is the subcommand of fl that the agents' hooks run.
const HookCommand = "_hook"

// hookTimeout is in seconds. Codex allows some events no more.
const hookTimeout = 3

// Hook is the little that fl needs of a hook's payload. Claude Code and Codex share its shape.
type Hook struct {
	Event        string   `json:"event"`
	Conversation string   `json:"conversation,omitempty"`
	Transcript   string   `json:"transcript,omitempty"`
	Source       string   `json:"source,omitempty"`   // why a session started or ended
	Subagent     string   `json:"subagent,omitempty"` // the id of the subagent that it comes from
	Message      string   `json:"message,omitempty"`  // the question, the request or the error
	Question     bool     `json:"question,omitempty"`
	Shells       []string `json:"shells,omitempty"`  // ids of the background shells left at the end of a turn
	Pending      int      `json:"pending,omitempty"` // other background work, after which the agent goes on
	Dir          string   `json:"dir,omitempty"`
	Global       bool     `json:"global,omitempty"` // it is one that fl hooks installed
	Reporter     int      `json:"reporter,omitempty"`
}

// State returns the state that a hook implies, or "".
func (h Hook) State() state.State {
	switch {
	case h.Event == "PermissionRequest", h.Event == "PreToolUse" && h.Question:
		return state.Waiting
	case h.Event == "UserPromptSubmit", h.Event == "PostToolUse", h.Event == "Stop" && h.Pending > 0:
		return state.Working
	}
	return map[string]state.State{"Stop": state.Done, "StopFailure": state.Failed, "Interrupt": state.Idle}[h.Event]
}

// HookLine returns the shell command of a hook. With exec its parent is the agent, by which fl tells one from another.
func HookLine(self string) string { return "exec " + shellescape.Quote(self) + " " + HookCommand }

// launchHookLine is HookLine for an agent under a holder, whose hooks go on working after an upgrade has deleted self.
func launchHookLine(self string) string {
	return "test -x " + shellescape.Quote(self) + " && " + HookLine(self) + `; exec "$` + env.TaskProgram + `" ` + HookCommand
}

// HookGroup returns a hook as the agents' JSON settings list it.
func HookGroup(command string) any {
	return map[string]any{"hooks": []any{map[string]any{"type": "command", "command": command, "timeout": hookTimeout}}}
}

// ReadHook parses a hook's payload.
func ReadHook(r io.Reader) (Hook, error) {
	var p struct {
		Event      string    `json:"hook_event_name"`
		Session    string    `json:"session_id"`
		Transcript string    `json:"transcript_path"`
		Source     string    `json:"source"`
		Reason     string    `json:"reason"`
		Dir        string    `json:"cwd"`
		Agent      string    `json:"agent_id"`
		Tool       string    `json:"tool_name"`
		Input      toolInput `json:"tool_input"`
		Last       string    `json:"last_assistant_message"`
		Background []struct {
			ID, Type string
		} `json:"background_tasks"`
	}
	if err := json.NewDecoder(r).Decode(&p); err != nil && p.Event == "" {
		return Hook{}, err // a field of an unforeseen type is no reason to lose the rest
	}
	h := Hook{Event: p.Event, Conversation: p.Session, Transcript: p.Transcript, Source: p.Source + p.Reason, Dir: p.Dir, Subagent: p.Agent}
	switch {
	case len(p.Input.Questions) > 0 && p.Event != "PostToolUse":
		h.Message, h.Question = "answer: "+p.Input.Questions[0].Question, true
	case p.Event == "PermissionRequest":
		h.Message = "approve " + p.Input.describe(p.Tool)
	case p.Event == "StopFailure":
		h.Message = p.Last
	}
	h.Message = text.Headline(h.Message, text.MaxMessage)
	for _, task := range p.Background {
		if task.Type == "shell" {
			h.Shells = append(h.Shells, task.ID)
		} else {
			h.Pending++
		}
	}
	return h, nil
}

// toolInput is the part of a tool call's arguments that says what it does.
type toolInput struct {
	Command     words
	FilePath    string `json:"file_path"`
	URL         string
	Description string
	Questions   []struct{ Question string }
}

func (in toolInput) describe(tool string) string {
	if what := cmp.Or(string(in.Command), in.FilePath, in.URL, in.Description); what != "" {
		return tool + ": " + what
	}
	return tool
}

// words is a command, given as a string or as a list of them.
type words string

func (w *words) UnmarshalJSON(data []byte) error {
	var list []string
	if json.Unmarshal(data, &list) == nil {
		*w = words(strings.Join(list, " "))
	} else {
		_ = json.Unmarshal(data, (*string)(w)) // anything else describes nothing
	}
	return nil
}
