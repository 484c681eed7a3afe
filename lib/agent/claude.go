package agent

import (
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
	plan:         claudePlan,
	oneShot:      claudeOneShot,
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
	readHook: claudeReadHook,
	byHand: byHand{
		hookFile:    "settings.json",
		events:      claudeGlobalEvents,
		stateOnFile: claudeStateOnFile,
		unattended:  claudeUnattended,
		server:      sharedServer{pids: claudeDaemon, stop: claudeStopInDaemon},
	},

	tellsRequests: true,

	readSignal: claudeSignal,
	dialog:     dialogByFooter, // it does not report its first-run menus

	literal:       claudeLiteral,
	hasDraft:      hasDraftAfterMark,
	clearCommands: []string{"/clear", "/new"},

	homeVariable: "CLAUDE_CONFIG_DIR",
	defaultHome:  "~/.claude",
	homes:        claudeHomes,
	trusts:       claudeTrusts,

	usageLimits: usageLimits{read: claudeFailure, continuesWithin: claudeContinuesWithin, isMenu: claudeLimitMenu},

	sleeping: sleeping{isBoxEmpty: claudeIsBoxEmpty, permissions: claudeMode, wakeup: claudeWakeup},

	transcripts: transcriptFormat{
		pattern:  claudeTranscriptPattern,
		markers:  []string{`"assistant"`, `"user"`, `-title"`, `"compact_boundary"`},
		entry:    claudeEntry,
		isSilent: claudeIsSilent,
		spend: spendFormat{
			markers:        []string{`"assistant"`, `"cost-state"`},
			read:           claudeSpend,
			totalMarker:    `"cost-state"`,
			subagentFolder: claudeSubagentFolder,
		},
		titleMarker: `-title"`,
		list:        claudeConversations,
	},
}

var claudeEvents = []string{
	"SessionStart", "UserPromptSubmit", "PermissionRequest", "PostToolUse", "Stop", "StopFailure", "PostCompact",
}

func claudeLaunch(k Kind, l Launch) (Invocation, error) {
	var inCommand, inArgs []string
	k.Command, inCommand = claudeCutCommand(k.Command)
	l.Args, inArgs = claudeCutSettings(l.Args)
	given := slices.Concat(inCommand, inArgs)
	settings, err := claudeReadSettings(l, given)
	if err != nil {
		return Invocation{}, err
	}
	mergeJSON(settings, claudeOwnSettings(k, l))
	if statusLine := claudeStatusLine(k, l, settings); statusLine != nil {
		settings["statusLine"] = statusLine
	}
	settingsArg, files, err := settings.argument(l, given)
	if err != nil {
		return Invocation{}, err
	}

	conversationArgs, opened := claudeOpen(k, l)
	before := append([]string{settingsArg}, conversationArgs...)
	if l.Forked != nil { // its history is full of the other task's paths
		const moved = "This conversation began in %s, which is now another agent's. Your own copy of the work is in %s. Use only that."
		before = append(before, "--append-system-prompt", fmt.Sprintf(moved, l.Forked.Path, l.Dir))
	}
	var after []string
	if l.Prompt != "" {
		after = []string{"--", unlikeSubcommand(l.Prompt)}
	}
	return Invocation{
		Argv:         k.commandLine(l, before, after),
		Env:          []string{"CLAUDE_CODE_DISABLE_AGENT_VIEW=1"}, // as in its settings, but also for a claude that its commands run
		Files:        files,
		Conversation: opened,
	}, nil
}

// claudeOwnSettings returns the settings that fl adds for one launch.
func claudeOwnSettings(k Kind, l Launch) claudeSettings {
	group := HookGroup(k.launchHookLine(l))
	hooks := map[string]any{}
	for _, event := range claudeEvents {
		hooks[event] = []any{group}
	}
	// The agent view, which Left and /background lead to, would move the session to a daemon that a stop cannot end.
	settings := claudeSettings{"hooks": hooks, "disableAgentView": true}
	if l.Yolo {
		settings["skipDangerousModePermissionPrompt"] = true
	}
	return settings
}

// claudePlan gives the planner the user's --settings as well as that of the plan arguments.
func claudePlan(k Kind, l Launch) (Invocation, error) {
	command, inCommand := claudeCutCommand(k.Command)
	_, inArgs := claudeCutSettings(l.Args)
	planArgs, inPlan := claudeCutSettings(k.Plan)
	users, err := claudeReadSettings(l, slices.Concat(inCommand, inArgs))
	if err != nil {
		return Invocation{}, err
	}
	settings, err := claudeReadSettings(l, inPlan)
	if err != nil {
		return Invocation{}, err
	}
	// Hooks that were given on purpose may be guards. But a hook may run a script of the worktree's, so not in a stranger's.
	if users["hooks"] != nil && l.Repo != "" {
		delete(settings, "disableAllHooks")
	}
	mergeJSON(users, settings)
	settingsArg, files, err := users.argument(l, slices.Concat(inCommand, inArgs, inPlan))
	if err != nil {
		return Invocation{}, err
	}
	return Invocation{Argv: slices.Concat(command, []string{settingsArg}, planArgs), Files: files}, nil
}

// claudeOpen returns the arguments that open the launch's conversation, and that conversation unless the user chooses it.
func claudeOpen(k Kind, l Launch) (args []string, opened state.Conversation) {
	if hasFlag(l.Args, "--resume", "-r", "--continue", "-c", "--session-id", "--from-pr") {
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

var claudeOnlyShells = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d+ shells? still running$`) })

// claudeSignal sees through the work that Claude Code reports for as long as a background shell runs.
func claudeSignal(_ Signal, r Report) Report {
	r.OnlyShells = r.State == state.Working && claudeOnlyShells().MatchString(r.Message)
	if r.Message == "dialog open" { // the screen says more
		r.Message = ""
	}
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

// claudeDaemon finds the daemon of the agent view, which is a child of whichever session first opened that.
func claudeDaemon(home string) []int { return pidsOnFile(filepath.Join(home, "daemon.lock")) }

func claudeStopInDaemon(home, id string) []string {
	var roster struct {
		Workers map[string]struct{ SessionID string }
	}
	fsutil.ReadJSON(filepath.Join(home, "daemon", "roster.json"), &roster)
	for job, worker := range roster.Workers {
		if worker.SessionID == id {
			return []string{"stop", job}
		}
	}
	return nil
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
