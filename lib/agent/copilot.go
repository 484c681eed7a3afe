package agent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"fl/lib/config"
	"fl/lib/fsutil"
	"fl/lib/state"
	"fl/lib/text"
)

var copilot = profile{
	name:    "copilot",
	product: "Copilot CLI",
	spec: config.AgentSpec{
		Command: []string{"copilot"},
		Prompt:  []string{"--interactive={prompt}"},
		Yolo:    []string{"--yolo"},
		Plan: []string{
			"--silent", "--no-ask-user", "--disable-builtin-mcps", "--available-tools=view,grep,glob,rg",
			"--deny-tool=write", "--deny-tool=shell",
		},
	},

	launch:       copilotLaunch,
	instructions: []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md"},
	sessionMarkers: []string{
		"COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "COPILOT_LOADER_PID", "COPILOT_SUPERVISED",
		"COPILOT_CLI_BINARY_VERSION", "COPILOT_CLI_RESOLVED_DIST_DIR",
	},

	reports:  true,
	readHook: copilotHook,
	view:     copilotView,

	literal:       copilotLiteral,
	hasDraft:      copilotHasDraft,
	enterDelay:    150 * time.Millisecond,
	clearCommands: []string{"/clear", "/new"},

	homeVariable: "COPILOT_HOME",
	defaultHome:  "~/.copilot",
	homes:        copilotHomes,
	trusts:       copilotTrusts,

	transcripts: transcriptFormat{
		pattern: copilotTranscriptPattern,
		markers: []string{`"user.message"`, `"assistant.message"`, `"session.usage_record"`},
		entry:   copilotEntry,
		spend:   spendFormat{markers: []string{`"session.usage_record"`}, read: copilotSpend},
		retitle: copilotRetitle,
		late:    true,
	},
}

// copilotEvents leaves out PermissionRequest, which also runs when nobody is asked. Notification does not.
var copilotEvents = []string{
	"UserPromptSubmit", "Notification", "PostToolUse", "Stop", "ErrorOccurred", "SubagentStart", "SubagentStop",
}

// copilotLaunch says nothing of trust: Copilot itself trusts a worktree if it trusts the repository.
func copilotLaunch(k Kind, l Launch) (Invocation, error) {
	hooks := map[string]any{}
	for _, event := range copilotEvents {
		hooks[event] = []any{HookGroup(k.launchHookLine(l))}
	}
	encoded, err := json.Marshal(map[string]any{"hooks": hooks})
	if err != nil {
		return Invocation{}, fmt.Errorf("encode its hooks: %w", err)
	}
	plugin := filepath.Join(l.Folder, "copilot-plugin")
	files := map[string]string{
		filepath.Join(plugin, "plugin.json"): `{"name": "fl", "version": "1.0.0", "hooks": "hooks.json"}`,
		filepath.Join(plugin, "hooks.json"):  string(encoded),
	}
	conversationArgs, opened := copilotOpen(k, l)
	before := append([]string{"--plugin-dir=" + plugin}, conversationArgs...)
	l.Prompt = copilotLiteral(l.Prompt)
	return Invocation{
		Argv:         k.commandLine(l, before, k.promptArgs(l)),
		Env:          []string{"COPILOT_DISABLE_RESUME_AUTO_CD=1"}, // or it goes back to where the conversation began
		Files:        files,
		Conversation: opened,
	}, nil
}

// copilotOpen returns the arguments that open the launch's conversation, and that conversation unless the user chooses it.
func copilotOpen(k Kind, l Launch) (args []string, opened state.Conversation) {
	if k.isGiven(l, "--resume", "-r", "--continue", "--session-id", "--connect") {
		return nil, state.Conversation{}
	}
	switch {
	case k.locate(l.Conversation) != "":
		opened = l.Conversation
	case l.Conversation.ID != "": // Copilot starts a new one under the id, unless it has it where fl cannot see
		opened.ID = l.Conversation.ID
	case l.Continue:
		opened = copilotLatestIn(k, l.Dir)
	}
	if opened.ID == "" {
		opened.ID = uuid.NewString()
	}
	return []string{"--session-id=" + opened.ID}, opened
}

// copilotLatestIn returns the conversation that was last had in a directory, if any. --continue may choose another's.
func copilotLatestIn(k Kind, dir string) state.Conversation {
	var own []state.Conversation
	for _, transcript := range glob(k.homeDir(), copilotTranscriptPattern("*")) {
		if folder := filepath.Dir(transcript); copilotWorkspace(folder)["cwd"] == dir {
			own = append(own, state.Conversation{ID: filepath.Base(folder), Transcript: transcript})
		}
	}
	latest, _ := lastWritten(own, time.Time{})
	return latest
}

// copilotHook translates the two hooks that have no counterpart among the shared ones.
func copilotHook(r io.Reader) (Hook, error) {
	input, err := io.ReadAll(r)
	if err != nil {
		return Hook{}, fmt.Errorf("read a hook's payload: %w", err)
	}
	h, err := ReadHook(bytes.NewReader(input))
	if err != nil {
		return Hook{}, err
	}
	var own struct {
		Message      string
		Notification string `json:"notification_type"`
		Error        struct{ Message string }
	}
	_ = json.Unmarshal(input, &own) // what does not fit stays empty
	switch {
	case own.Notification == "permission_prompt":
		h.Event, h.Message = "PermissionRequest", asksPermission+own.Message
	case own.Notification == "elicitation_dialog": // only the screen has the question
		h.Event, h.Question = "PreToolUse", true
	case h.Event == "ErrorOccurred":
		h.Event, h.Message = "Error", apiErrorText(own.Error.Message)
	}
	h.Message = text.Headline(h.Message, text.MaxMessage)
	return h, nil
}

// copilotPlain returns the screen without the sidebar, and with the input box as it is drawn where there are few colours.
func copilotPlain(screen []string) (plain []string) {
	hasSidebar := len(screen) > 0 && strings.Index(screen[len(screen)-1], "│") > 0
	for _, row := range screen {
		if hasSidebar {
			_, row, _ = strings.Cut(row, "│")
		}
		if strings.HasPrefix(row, "╻▄") || strings.HasPrefix(row, "╹▀") {
			row = "──"
		}
		if typed, isInput := strings.CutPrefix(row, "┃"); isInput {
			row = "❯" + typed
		}
		plain = append(plain, row)
	}
	return plain
}

// copilotInput returns what is in the input box, and the footer below it. A dialog or a menu takes the place of both.
func copilotInput(screen []string) (typed, footer string, found bool) {
	box, below, found := ruledBox(copilotPlain(screen))
	if !found || len(box) == 0 {
		return "", "", false
	}
	isIndented := strings.HasPrefix(box[0], " ") || box[0] == "" // as the rows of a question are
	if isIndented || copilotOffersChoice(below) {
		return "", "", false
	}
	typed = strings.TrimPrefix(strings.Join(box, "\n"), "❯")
	return strings.TrimSpace(typed), strings.Join(below, " "), true
}

// copilotOffersChoice recognises the keys of a menu, or of the sidebar's list of conversations.
func copilotOffersChoice(rows []string) bool {
	return slices.ContainsFunc(rows, func(row string) bool {
		return menuFooter().MatchString(row) || strings.Contains(row, "focus timeline")
	})
}

// copilotView makes up for the hooks, which miss the start, an Esc, a denial, an approval and giving up on an error.
func copilotView(screen []string) View {
	if _, footer, found := copilotInput(screen); found {
		return View{State: copilotFooterState(footer), Queued: anyRowHas(screen, "pending · ↑ recall")}
	}
	if asked := copilotDialog(screen); asked != "" {
		return View{State: state.Waiting, Message: asked}
	}
	return View{}
}

func copilotFooterState(footer string) state.State {
	says := func(words string) bool { return strings.Contains(footer, words) }
	switch {
	case slices.ContainsFunc([]string{"interrupt", "esc esc", "stop agents"}, says):
		return state.Working
	case says("Loading"), says("Resuming"):
		return state.Starting
	case says("Applying"), says("Cancel"):
		return ""
	}
	return state.Idle
}

// copilotDialog returns what is asked on a screen that has no input box, or "".
func copilotDialog(screen []string) string {
	const footerRows = 3 // the keys may take two rows, and a frame one more
	screen = copilotPlain(screen)
	if !copilotOffersChoice(screen[max(0, len(screen)-footerRows):]) {
		return ""
	}
	box, _, _ := ruledBox(screen)
	rows := slices.DeleteFunc(slices.Clone(box), func(row string) bool { return strings.TrimSpace(row) == "" })
	if len(rows) > 1 && strings.Contains(rows[0], "needs information") {
		return asksQuestion + Unframed(rows[1])
	}
	for i, row := range slices.Backward(screen) {
		if strings.HasPrefix(row, "╭") { // a question above the dialog's frame is part of the conversation
			return MenuHeading(screen[i:])
		}
	}
	return MenuHeading(box)
}

// copilotHasDraft also holds where there is no input box, since there is no telling where the keys would go.
func copilotHasDraft(in InputBox) bool {
	typed, footer, found := copilotInput(in.Screen)
	if !found {
		return true
	}
	isPlaceholder := strings.Contains(footer, "? help") // that key is offered only while nothing is typed
	return typed != "" && !isPlaceholder
}

// copilotLiteral keeps "!..." from being run as a shell command, and a path from being taken for a command.
func copilotLiteral(message string) string {
	trimmed := strings.TrimSpace(message)
	startsWithPath := strings.HasPrefix(trimmed, "/") && !IsCommand(message)
	if startsWithPath || strings.HasPrefix(trimmed, "!") {
		return zeroWidthSpace + message
	}
	return message
}

func copilotHomes(k Kind) []Home {
	return []Home{{
		Path:          k.homeDir(),
		Conversations: "session-state",
		Control:       "ide",
		// Without a keychain the login is in config.json, but so is trust, which a sandbox must not give for others.
		Secrets: []string{"config.json", "mcp-oauth-config"},
		Scratch: []string{
			"ide", "logs", "crash-context", "sidebar-sessions-state", "open-sessions-state.json", "session-store.db*", "*.lock",
			"plugin-data", // it loads no hooks of a plugin for which it cannot make a folder there
		},
	}}
}

func copilotTrusts(k Kind, repo string) bool {
	if os.Getenv("COPILOT_ALLOW_ALL") == "true" {
		return true
	}
	var settings struct{ TrustedFolders []string }
	readCommentedJSON(filepath.Join(k.homeDir(), "config.json"), &settings)
	return slices.ContainsFunc(settings.TrustedFolders, func(folder string) bool {
		return filepath.IsAbs(folder) && covers(folder, repo)
	})
}

func copilotTranscriptPattern(id string) string { return "session-state/" + id + "/events.jsonl" }

// copilotLine is a line of a transcript.
type copilotLine struct {
	Type, AgentID string
	Data          struct {
		Content, Source string
		Usage           struct{ InputTokens, OutputTokens int }
		ToolRequests    []struct {
			Name      string
			Arguments json.RawMessage
		}
	}
}

func copilotEntry(line []byte) (e entry) {
	var l copilotLine
	if json.Unmarshal(line, &l) != nil || l.AgentID != "" {
		return e
	}
	switch l.Type {
	case "session.usage_record":
		e.tokens = l.Data.Usage.InputTokens + l.Data.Usage.OutputTokens // the input includes what was cached
	case "assistant.message":
		e.said = l.answer
	case "user.message":
		if l.Data.Source == "" || l.Data.Source == "user" {
			e.said = func() string { return quoted(strings.TrimPrefix(l.Data.Content, zeroWidthSpace)) }
		}
	}
	return e
}

// answer renders a message of the model's.
func (l copilotLine) answer() string {
	var parts []string
	if l.Data.Content != "" {
		parts = append(parts, l.Data.Content)
	}
	for _, request := range l.Data.ToolRequests {
		var input toolInput
		_ = json.Unmarshal(request.Arguments, &input) // a patch is a string, which describes nothing
		parts = append(parts, toolMark+input.describe(request.Name))
	}
	return strings.Join(parts, "\n")
}

func copilotRetitle(c *state.Conversation) {
	workspace := copilotWorkspace(filepath.Dir(c.Transcript))
	if name := strings.TrimPrefix(workspace["name"], zeroWidthSpace); name != "" {
		c.Title, c.Named = name, workspace["user_named"] == "true"
	}
}

// copilotWorkspace reads the flat YAML that describes a conversation. Of a value of several lines it gives the first.
func copilotWorkspace(folder string) map[string]string {
	content, _ := fsutil.Read(filepath.Join(folder, "workspace.yaml")) // without it nothing is known
	fields := map[string]string{}
	lines := strings.Split(string(content), "\n")
	for i, line := range lines {
		key, value, _ := strings.Cut(line, ": ")
		switch {
		case strings.HasPrefix(value, "|") && i+1 < len(lines):
			value = strings.TrimSpace(lines[i+1])
		case strings.HasPrefix(value, "'"):
			value = strings.ReplaceAll(strings.TrimSuffix(value[1:], "'"), "''", "'")
		case strings.HasPrefix(value, `"`):
			_ = json.Unmarshal([]byte(value), &value) // an escape that JSON lacks leaves it as it is
		}
		fields[key] = value
	}
	return fields
}

// copilotSpend leaves out the cost, which is in requests and not in dollars.
func copilotSpend(line gjson.Result) Spend {
	if line.Get("type").Str != "session.usage_record" {
		return Spend{}
	}
	usage := line.Get("data.usage")
	return Spend{
		Response: usage.Get("apiCallId").Str,
		Time:     line.Get("timestamp").Time(),
		Usage:    usageOfWhole(usage.Get("inputTokens").Int(), usage.Get("cacheReadTokens").Int(), usage.Get("outputTokens").Int()),
	}
}
