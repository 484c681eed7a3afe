package agent

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/uuid"

	"fl/lib/config"
	"fl/lib/fsutil"
	"fl/lib/state"
)

var claude = profile{
	name:    "claude",
	product: "Claude Code",
	menuKey: "c",
	spec: config.AgentSpec{
		Command: []string{"claude"},
		Yolo:    []string{"--dangerously-skip-permissions"},
		Plan: []string{
			"--print", "--no-session-persistence", "--strict-mcp-config", "--setting-sources=user",
			`--settings={"disableAllHooks":true}`, "--tools=Read,Grep,Glob",
		},
	},

	launch:       claudeLaunch,
	forks:        true,
	instructions: []string{"CLAUDE.md", "CLAUDE.local.md"},
	sessionMarkers: []string{
		"AI_AGENT", "CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CLAUDE_CODE_ENTRYPOINT",
		"CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_CHILD_NOTES_DIR",
		"CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS", "CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_MESSAGING_SOCKET",
		"CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_CODE_PERSONS_COREDUMP_FILTER",
	},
	commandVariables: []string{
		"GIT_EDITOR=true", "COREPACK_ENABLE_AUTO_PIN=0", "NoDefaultCurrentDirectoryInExePath=1", "CLAUDE_EFFORT", "SHELL",
	},

	reports:  true,
	readHook: ReadHook,
	byHand: byHand{
		hookFile:    "settings.json",
		events:      claudeGlobalEvents,
		stateOnFile: claudeStateOnFile,
		unattended:  claudeUnattended,
	},

	readSignal: claudeSignal,
	dialog:     dialogByFooter, // it does not report its first-run menus

	literal:       claudeLiteral,
	hasDraft:      hasDraftAfterMark,
	clearCommands: []string{"/clear", "/new"},

	homeVariable: "CLAUDE_CONFIG_DIR",
	defaultHome:  "~/.claude",
	homes:        claudeHomes,
	trusts:       claudeTrusts,

	transcripts: transcriptFormat{
		pattern:     claudeTranscriptPattern,
		markers:     []string{`"assistant"`, `"user"`, `-title"`, `"compact_boundary"`},
		entry:       claudeEntry,
		titleMarker: `-title"`,
		list:        claudeConversations,
	},
}

var claudeEvents = []string{
	"SessionStart", "UserPromptSubmit", "PermissionRequest", "PostToolUse", "Stop", "StopFailure", "PostCompact",
}

func claudeLaunch(k Kind, l Launch) (Invocation, error) {
	settings, err := claudeSettings(k, l)
	if err != nil {
		return Invocation{}, err
	}
	conversationArgs, opened := claudeOpen(k, l)
	before := append([]string{"--settings", settings}, conversationArgs...)
	if l.Forked != nil { // its history is full of the other task's paths
		const moved = "This conversation began in %s, which is now another agent's. Your own copy of the work is in %s. Use only that."
		before = append(before, "--append-system-prompt", fmt.Sprintf(moved, l.Forked.Path, l.Dir))
	}
	var after []string
	if prompt := l.Prompt; prompt != "" {
		if !strings.ContainsAny(prompt, " \n") {
			prompt += " " // a lone word could be taken for a subcommand
		}
		after = []string{"--", prompt}
	}
	return Invocation{Argv: k.commandLine(l, before, after), Conversation: opened}, nil
}

// claudeSettings returns the settings that fl adds for one launch, as JSON.
func claudeSettings(k Kind, l Launch) (string, error) {
	group := HookGroup(k.launchHookLine(l))
	hooks := map[string]any{}
	for _, event := range claudeEvents {
		hooks[event] = []any{group}
	}
	settings := map[string]any{"hooks": hooks}
	if l.Yolo {
		settings["skipDangerousModePermissionPrompt"] = true
	}
	encoded, err := json.Marshal(settings)
	if err != nil {
		return "", fmt.Errorf("encode its settings: %w", err)
	}
	return string(encoded), nil
}

// claudeOpen returns the arguments that open the launch's conversation, and that conversation unless the user chooses it.
func claudeOpen(k Kind, l Launch) (args []string, opened state.Conversation) {
	if slices.ContainsFunc(l.Args, claudeChoosesConversation) {
		return nil, state.Conversation{}
	}
	if k.locate(l.Conversation) != "" {
		return []string{"--resume", l.Conversation.ID}, l.Conversation
	}
	opened.ID = uuid.NewString() // choosing the id keeps resume working for a user who has turned hooks off
	args = []string{"--session-id", opened.ID}
	if l.Forked != nil {
		args = append(args, "--resume", l.Forked.Conversation, "--fork-session")
	}
	return args, opened
}

func claudeChoosesConversation(arg string) bool {
	flag, _, _ := strings.Cut(arg, "=")
	return slices.Contains([]string{"--resume", "-r", "--continue", "-c", "--session-id", "--from-pr"}, flag)
}

var claudeOnlyShells = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d+ shells? still running$`) })

// claudeSignal sees through the work that Claude Code reports for as long as a background shell runs.
func claudeSignal(_ Signal, r Report) Report {
	r.OnlyShells = r.State == state.Working && claudeOnlyShells().MatchString(r.Message)
	return r
}

func claudeGlobalEvents() []string { return append([]string{"SessionEnd"}, claudeEvents...) }

// claudeStateOnFile makes up for the hooks, which miss an Esc, a denial and an approval.
func claudeStateOnFile(home string, pid int) state.State {
	var session struct{ Status string }
	fsutil.ReadJSON(filepath.Join(home, "sessions", strconv.Itoa(pid)+".json"), &session)
	switch session.Status {
	case "busy":
		return state.Working
	case "waiting":
		return state.Waiting
	case "idle", "shell":
		return state.Idle
	}
	return ""
}

// claudeUnattended recognises claude -p, and the SDKs.
func claudeUnattended() bool { return strings.HasPrefix(os.Getenv("CLAUDE_CODE_ENTRYPOINT"), "sdk") }

// claudeLiteral keeps "!..." from being run as a shell command.
func claudeLiteral(text string) string {
	if strings.HasPrefix(text, "!") {
		return " " + text
	}
	return text
}

// claudeAccountFile returns the file of the account and its trust, which is beside the home unless that has been moved.
func claudeAccountFile(k Kind) string {
	if home := k.movedHome(); home != "" {
		return filepath.Join(home, ".claude.json")
	}
	return fsutil.FromHome("~/.claude.json")
}

func claudeHomes(k Kind) []Home {
	homes := []Home{{
		Path:          k.homeDir(),
		Conversations: "projects",
		Login:         ".credentials.json",
		Control:       "ide",
		Shared:        []string{"history.jsonl", "file-history", "plans"},
		Scratch: []string{
			"backups", "cache", "daemon*", "debug", "ide", "jobs", "logs", "paste-cache", "session-env", "sessions",
			"shell-snapshots", "statsig", "tasks", "teams", "telemetry", "todos", "*.lock",
		},
	}}
	if account := claudeAccountFile(k); !fsutil.Within(account, k.homeDir()) {
		homes = append(homes, Home{Path: account})
	}
	return homes
}

func claudeTrusts(k Kind, repo string) bool {
	var account struct {
		Projects map[string]struct{ HasTrustDialogAccepted bool }
	}
	return fsutil.ReadJSON(claudeAccountFile(k), &account) && account.Projects[repo].HasTrustDialogAccepted
}

func claudeTranscriptPattern(id string) string { return "projects/*/" + id + ".jsonl" }

// claudeLine is a line of a transcript.
type claudeLine struct {
	Type, Subtype, AITitle, CustomTitle   string
	IsSidechain, IsMeta, IsCompactSummary bool
	CompactMetadata                       struct{ PostTokens int }
	Message                               struct {
		Model   string
		Content json.RawMessage
		Usage   struct {
			Input   int `json:"input_tokens"`
			Written int `json:"cache_creation_input_tokens"`
			Cached  int `json:"cache_read_input_tokens"`
			Output  int `json:"output_tokens"`
		}
	}
}

func claudeEntry(line []byte) (e entry) {
	var l claudeLine
	if json.Unmarshal(line, &l) != nil || l.IsSidechain {
		return e
	}
	switch {
	case l.Type == "ai-title":
		e.title = l.AITitle
	case l.Type == "custom-title":
		e.title, e.named = l.CustomTitle, true
	case l.Subtype == "compact_boundary":
		e.tokens = l.CompactMetadata.PostTokens
	case l.Type == "assistant":
		e.said = func() string { return claudeText(l.Message.Content) }
		if l.Message.Model != "<synthetic>" {
			usage := l.Message.Usage
			e.tokens = usage.Input + usage.Written + usage.Cached + usage.Output
		}
	case l.Type == "user" && !l.IsMeta && !l.IsCompactSummary:
		e.said = func() string { return claudeUserText(l.Message.Content) }
	}
	return e
}

// claudeUserText renders a user's message, unless Claude Code itself has put it there.
func claudeUserText(content json.RawMessage) string {
	text := claudeText(content)
	for _, injected := range []string{"<task-notification", "<command-", "<local-command-", "<system-reminder"} {
		if strings.HasPrefix(text, injected) {
			return ""
		}
	}
	return quoted(text)
}

// claudeText renders a message's content, which is a string or a list of blocks.
func claudeText(content json.RawMessage) (text string) {
	if json.Unmarshal(content, &text) == nil {
		return text
	}
	var blocks []struct {
		Type, Text, Name string
		Input            toolInput
	}
	_ = json.Unmarshal(content, &blocks) // what does not fit stays empty
	var parts []string
	for _, block := range blocks {
		switch block.Type {
		case "text":
			parts = append(parts, block.Text)
		case "tool_use":
			parts = append(parts, toolMark+block.Input.describe(block.Name))
		}
	}
	return strings.Join(parts, "\n")
}

func claudeConversations(home, dir string) (found []state.Conversation) {
	for _, path := range glob(home, "projects/"+claudeProjectPattern(dir)+"/*.jsonl") {
		var line struct{ Cwd string }
		decodeOpening(path, &line, func() bool { return line.Cwd != "" })
		if line.Cwd == dir { // other directories have the same project folder
			id := strings.TrimSuffix(filepath.Base(path), ".jsonl")
			found = append(found, state.Conversation{ID: id, Transcript: path})
		}
	}
	return found
}

// claudeProjectPattern matches the name of the folder that holds a directory's transcripts.
func claudeProjectPattern(dir string) string {
	const longest = 200 // beyond that a hash is added
	slug := strings.Map(func(r rune) rune {
		switch {
		case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9':
			return r
		}
		return '-'
	}, dir)
	if len(slug) > longest {
		return slug[:longest] + "*"
	}
	return slug
}
