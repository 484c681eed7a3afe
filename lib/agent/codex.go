package agent

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"fl/lib/config"
	"fl/lib/state"
)

var codex = profile{
	name:    "codex",
	product: "Codex",
	menuKey: "x",
	spec: config.AgentSpec{
		Command: []string{"codex"},
		Yolo:    []string{"--dangerously-bypass-approvals-and-sandbox"},
		Plan:    []string{"exec", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only", "-c", "features.hooks=false", "-"},
	},

	launch:       codexLaunch,
	oneShot:      codexOneShot,
	forks:        true,
	instructions: []string{"AGENTS.md", "AGENTS.override.md"},
	sessionMarkers: []string{
		"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_VERSION", "CODEX_CI", "CODEX_SANDBOX",
		"CODEX_SANDBOX_NETWORK_DISABLED",
	},
	commandVariables: []string{
		"NO_COLOR=1", "COLORTERM=", "PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "LANG=C.UTF-8", "LC_ALL=C.UTF-8",
		"LC_CTYPE=C.UTF-8", "CODEX_APPLY_PATCH_PRESERVE_LINE_ENDINGS=1",
	},

	reports:  true,
	readHook: codexReadHook,
	byHand: byHand{
		hookFile:      "hooks.json",
		events:        codexGlobalEvents,
		sharesProcess: true,
		server:        sharedServer{pids: codexServer, release: codexRelease},
	},

	tellsRequests: true,

	readSignal: codexSignal,
	dialog:     dialogByFooter, // it does not report the approval of a plan

	literal:       codexLiteral,
	hasDraft:      hasDraftAfterMark,
	clearCommands: []string{"/clear", "/new"},
	dropsResizes:  true, // as it opens a dialog before any key has been pressed

	homeVariable: "CODEX_HOME",
	defaultHome:  "~/.codex",
	homes:        codexHomes,
	trusts:       codexTrusts,

	usageLimits: usageLimits{read: codexFailure},

	sleeping: sleeping{isBoxEmpty: codexIsBoxEmpty, permissions: codexPermissions, wakeup: codexWakeup, switchesSilently: true},

	transcripts: transcriptFormat{
		pattern: codexTranscriptPattern,
		markers: []string{`"event_msg"`},
		entry:   codexEntry,
		spend:   spendFormat{markers: []string{`"token_usage_record"`, `"rate_limits"`, `"spawn_agent"`}, read: codexSpend},
		retitle: codexRetitle,
		list:    codexConversations,
	},
}

// codexEvents gives each event with the key under which Codex files its trust.
var codexEvents = []struct{ name, trustKey string }{
	{name: "SessionStart", trustKey: "session_start"},
	{name: "UserPromptSubmit", trustKey: "user_prompt_submit"},
	{name: "PreToolUse", trustKey: "pre_tool_use"},
	{name: "PermissionRequest", trustKey: "permission_request"},
	{name: "PostToolUse", trustKey: "post_tool_use"},
	{name: "Stop", trustKey: "stop"},
	{name: "Interrupt", trustKey: "interrupt"},
	{name: "SubagentStart", trustKey: "subagent_start"},
	{name: "SubagentStop", trustKey: "subagent_stop"},
	{name: "PostCompact", trustKey: "post_compact"},
}

func codexLaunch(k Kind, l Launch) (Invocation, error) {
	var before, after []string
	var opened state.Conversation
	switch {
	case k.locate(l.Conversation) != "":
		opened = l.Conversation
		before = []string{"resume", opened.ID, "-C", l.Dir} // without -C, a moved directory brings up a menu
	case l.Forked != nil:
		before = []string{"fork", l.Forked.Conversation, "-C", l.Dir}
	}
	hooks, err := codexHookArgs(k.launchHookLine(l))
	if err != nil {
		return Invocation{}, err
	}
	before = append(before, hooks...)
	if l.Prompt != "" {
		after = []string{"--", codexLiteral(l.Prompt)}
	}
	return Invocation{Argv: k.commandLine(l, before, after), Conversation: opened}, nil
}

// codexHookArgs adds fl's hooks and trusts them, by their hash, for this launch alone. Any -c also keeps Codex out of
// its shared server, where hooks would get another launch's environment and turns would outlive a stop.
func codexHookArgs(hookLine string) (args []string, err error) {
	const (
		setting = `hooks.%s=[{hooks=[{type="command",command=%s,timeout=%d}]}]`
		hashed  = `{"event_name":"%s","hooks":[{"async":false,"command":%s,"timeout":%d,"type":"command"}]}`
		trusted = `"/<session-flags>/config.toml:%s:0:0"={trusted_hash="sha256:%x"}`
	)
	var encoded strings.Builder // a JSON string is a TOML string too
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(hookLine); err != nil {
		return nil, fmt.Errorf("quote its hook: %w", err)
	}
	command := strings.TrimSpace(encoded.String())

	var trust []string
	for _, event := range codexEvents {
		args = append(args, "-c", fmt.Sprintf(setting, event.name, command, hookTimeout))
		hash := sha256.Sum256(fmt.Appendf(nil, hashed, event.trustKey, command, hookTimeout))
		trust = append(trust, fmt.Sprintf(trusted, event.trustKey, hash))
	}
	return append(args, "-c", "hooks.state={"+strings.Join(trust, ",")+"}"), nil
}

// codexSignal gives words to the start-up dialogs, which Codex reports by an id alone.
func codexSignal(_ Signal, r Report) Report {
	switch r.Child {
	case "startup/trust":
		r.Message = cmp.Or(r.Message, "trust this folder")
	case "startup/hooks":
		r.Message = cmp.Or(r.Message, "review hooks")
	}
	return r
}

func codexGlobalEvents() (events []string) {
	for _, event := range codexEvents {
		events = append(events, event.name)
	}
	return append(events, "SessionEnd")
}

func codexServer(home string) []int {
	dir := filepath.Join(home, "app-server-daemon")
	return pidsOnFile(filepath.Join(dir, "daemon.pid"), filepath.Join(dir, "daemon-updater.pid"))
}

// codexRelease closes a conversation that the server would keep locked for a minute. Archiving is its only way to do that.
func codexRelease(id string) [][]string {
	return [][]string{{"archive", "--remote=unix://", id}, {"unarchive", "--remote=unix://", id}}
}

// codexLiteral keeps "!..." from being run as a shell command, and a path from being taken for a slash command.
func codexLiteral(text string) string {
	startsWithPath := strings.HasPrefix(text, "/") && !IsCommand(text)
	if startsWithPath || strings.HasPrefix(text, "!") {
		return " " + text
	}
	return text
}

func codexHomes(k Kind) []Home {
	return []Home{{
		Path:          k.homeDir(),
		Conversations: "sessions",
		Login:         "auth.json",
		Control:       "app-server-control",
		Shared:        []string{"history.jsonl", "session_index.jsonl", "archived_sessions"},
		Scratch: []string{
			"*.sqlite*", "*.lock", "*-locks", ".tmp", "app-server-*", "cache", "log", "memories", "shell_snapshots", "tmp",
		},
	}}
}

func codexTrusts(k Kind, repo string) bool {
	var settings struct {
		Projects map[string]struct {
			TrustLevel string `toml:"trust_level"`
		}
	}
	content, err := os.ReadFile(filepath.Join(k.homeDir(), "config.toml"))
	if err != nil {
		return false
	}
	return toml.Unmarshal(content, &settings) == nil && settings.Projects[repo].TrustLevel == "trusted"
}
