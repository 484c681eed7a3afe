package agent

import (
	"io"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"fl/lib/config"
	"fl/lib/env"
	"fl/lib/state"
)

// HookCommand is the subcommand of fl that the agents' hooks run. Its argument says whose hook it is:
// the name of a kind for a global hook, or launchPrefix and that of a built-in kind for a hook of one launch.
const HookCommand = "_hook"

const launchPrefix = "--launched="

// hookTimeout is in seconds. Some agents allow no more.
const hookTimeout = 3

// Hook is the little that fl needs of a hook's payload. A kind with other names for its events translates them to these:
// SessionStart, SessionEnd, UserPromptSubmit, PreToolUse, PermissionRequest, PostToolUse, Stop, StopFailure, Interrupt,
// SubagentStart, SubagentStop and PostCompact; and Error, for one that the agent may yet get over.
type Hook struct {
	Event        string   `json:"event"`
	Conversation string   `json:"conversation,omitempty"`
	Transcript   string   `json:"transcript,omitempty"`
	Source       string   `json:"source,omitempty"`   // why a session started or ended
	Subagent     string   `json:"subagent,omitempty"` // the id of the subagent that it comes from
	Message      string   `json:"message,omitempty"`  // the question, the request or the error
	Reply        string   `json:"reply,omitempty"`    // what the agent said last, at a Stop
	Question     bool     `json:"question,omitempty"`
	Request      *Request `json:"request,omitempty"`
	Shells       []string `json:"shells,omitempty"`    // ids of the background shells left at the end of a turn
	Pending      int      `json:"pending,omitempty"`   // other background work, after which the agent goes on
	Scheduled    bool     `json:"scheduled,omitempty"` // at a Stop: it is to start a turn by itself later
	Dir          string   `json:"dir,omitempty"`
	Global       bool     `json:"global,omitempty"` // it is one that fl hooks installed
	Reporter     int      `json:"reporter,omitempty"`
	Spend        *Spend   `json:"spend,omitempty"`   // from a status line, which is no event
	Choices      *Choices `json:"choices,omitempty"` // likewise
}

// State returns the state that a hook implies, or "".
func (h Hook) State() state.State {
	switch h.Event {
	case "PermissionRequest":
		return state.Waiting
	case "PreToolUse":
		if h.Question {
			return state.Waiting
		}
	case "UserPromptSubmit", "PostToolUse":
		return state.Working
	case "Stop":
		if h.Pending > 0 {
			return state.Working
		}
		return state.Done
	case "StopFailure":
		return state.Failed
	case "Interrupt":
		return state.Idle
	}
	return ""
}

// ReceiveHook reads a hook's payload as its kind writes it. The argument is the one that HookCommand was given.
func ReceiveHook(argument string, payload io.Reader) (Kind, Hook, error) {
	name, launched := strings.CutPrefix(argument, launchPrefix)
	global := !launched && name != ""
	kind := Named(name)
	if global && kind.profile.name == "" {
		kind = declared(name)
	}
	read := kind.profile.readHook
	if read == nil {
		read = ReadHook
	}
	hook, err := read(payload)
	hook.Global = global
	return kind, hook, err
}

// declared returns a kind of the config file, or only its name if the file no longer has it.
func declared(name string) Kind {
	c, _ := config.Load() // a hook has nobody to tell that the file is broken
	kinds := Kinds(c)
	i := slices.IndexFunc(kinds, func(k Kind) bool { return k.Name == name })
	if i < 0 {
		return Named(name)
	}
	return kinds[i]
}

// hookLine returns the shell command of a hook. With exec its parent is the agent, by which fl tells one from another.
func hookLine(quotedProgram, argument string) string {
	return "exec " + quotedProgram + " " + HookCommand + " " + shellescape.Quote(argument)
}

// GlobalHookLine returns the shell command of the kind's global hooks.
func (k Kind) GlobalHookLine(self string) string { return hookLine(shellescape.Quote(self), k.Name) }

// IsGlobalHookLine reports whether a shell command is a GlobalHookLine of the kind, for any path of fl.
func (k Kind) IsGlobalHookLine(command string) bool {
	return strings.HasSuffix(command, " "+HookCommand+" "+shellescape.Quote(k.Name))
}

// launchHookLine returns the shell command of the hooks of one launch. It goes on working after an upgrade has deleted fl.
func (k Kind) launchHookLine(l Launch) string {
	self, argument := shellescape.Quote(l.Self), launchPrefix+k.profile.name
	holdersProgram := `"$` + env.TaskProgram + `"`
	return "test -x " + self + " && " + hookLine(self, argument) + "; " + hookLine(holdersProgram, argument)
}

// HookGroup returns a hook as the agents' JSON settings list it.
func HookGroup(command string) any {
	hook := map[string]any{"type": "command", "command": command, "timeout": hookTimeout}
	return map[string]any{"hooks": []any{hook}}
}
