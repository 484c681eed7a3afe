package agent

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"fl/lib/config"
	"fl/lib/state"
)

// Qwen Code reports its state by OSC 7501, but what it asks and why it failed are only on its screen.
var qwen = profile{
	name:    "qwen",
	product: "Qwen Code",
	spec: config.AgentSpec{
		Command: []string{"qwen"},
		Prompt:  []string{"--prompt-interactive={prompt}"},
		Yolo:    []string{"--yolo"},
		Plan: []string{
			"--safe-mode", "--approval-mode=plan", "--chat-recording=false",
			"--exclude-tools=exit_plan_mode,run_shell_command,edit,write_file",
		},
	},

	launch:           qwenLaunch,
	instructions:     []string{"QWEN.md"},
	sessionMarkers:   []string{"QWEN_CODE", "QWEN_CODE_SESSION_ID", "QWEN_CODE_PROJECT_DIR", "QWEN_CODE_NO_RELAUNCH"},
	commandVariables: []string{"PAGER=cat", "GIT_PAGER=cat"},

	reports: true,
	view:    qwenView,

	literal:       unchanged,
	hasDraft:      qwenHasDraft,
	enterDelay:    200 * time.Millisecond,
	clearCommands: []string{"/clear", "/new", "/reset"},

	homeVariable: "QWEN_HOME",
	defaultHome:  "~/.qwen",
	homes:        qwenHomes,
	trusts:       qwenTrusts,
	trustsByPath: true,

	transcripts: transcriptFormat{
		pattern:     qwenTranscriptPattern,
		markers:     []string{`"assistant"`, `"user"`, `"custom_title"`},
		entry:       qwenEntry,
		spend:       spendFormat{markers: []string{`"assistant"`}, read: qwenSpend},
		titleMarker: `"custom_title"`,
		promptTitle: true,
		list:        qwenConversations,
		unannounced: true,
		late:        true,
	},
}

func qwenLaunch(k Kind, l Launch) (Invocation, error) { return qwenTrust(k).invocation(k, l) }

func qwenTrust(k Kind) folderTrust {
	return readFolderTrust(k.homeDir(), "QWEN_CODE_TRUSTED_FOLDERS_PATH", false)
}

func qwenTrusts(k Kind, repo string) bool { return qwenTrust(k).trusts(repo) }

func qwenHomes(k Kind) []Home {
	return []Home{{
		Path:          k.homeDir(),
		Conversations: "projects",
		Login:         "oauth_creds.json",
		Secrets:       []string{"mcp-oauth-tokens.json", "mcp-oauth-tokens-v2.json", ".env"},
		Control:       "ide",
		Scratch:       []string{"*.lock", "debug", "extension-store", "file-history", "ide", "plans", "sessions", "tmp", "todos"},
	}}
}

func qwenView(screen []string) View {
	const margin = "  "
	rows := make([]string, len(screen))
	for i, row := range screen {
		rows[i] = strings.TrimRight(row, " █") // the scroll bar
	}
	layout := chatLayout{
		margin:  margin,
		user:    "> ",
		answer:  []string{"◆", "✓ "},
		failure: []string{"✕ "},
		cancel:  []string{"●\ufe0e Request cancelled", "- "},
	}
	input := qwenInputRow(rows)
	if input >= 0 && anyRowHas(rows[input:], "Enter to steer") {
		return View{State: state.Working}
	}
	if input >= 0 {
		return layout.outcome(rows[:input])
	}
	if !slices.ContainsFunc(rows, qwenDialogRow().MatchString) {
		return View{}
	}
	return toolDialog(rows[lastRowWithPrefix(rows, margin+layout.user)+1:])
}

// qwenDialogRow matches a selected choice or a hint of keys, which tell a dialog from the box of the banner.
var qwenDialogRow = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)[›❯●] +\d+\. |│.*\b(enter|esc)( to|:) `)
})

// qwenInputRow returns the first row of the input box, which has a rule above it, or -1.
func qwenInputRow(screen []string) int {
	for i, row := range slices.Backward(screen) {
		belowRule := i > 0 && strings.HasPrefix(strings.TrimSpace(screen[i-1]), "──")
		if belowRule && isInputRow(strings.TrimSpace(row)) {
			return i
		}
	}
	return -1
}

func qwenHasDraft(box InputBox) bool {
	input := qwenInputRow(box.Screen)
	if input < 0 {
		return false
	}
	// A suggested follow-up stands where the placeholder does, dimmed, with the cursor at its start.
	mark := strings.TrimSpace(box.Before)
	isSuggestion := mark != "!" && slices.Contains(inputMarks, mark) && strings.TrimSpace(box.After) == ""
	return !isSuggestion && inputRowHasDraft(box.Screen[input])
}

func qwenTranscriptPattern(id string) string { return "projects/*/chats/" + id + ".jsonl" }

// qwenLine is a line of a transcript.
type qwenLine struct {
	Type, Subtype string
	Message       struct{ Parts []qwenPart }
	UsageMetadata struct{ TotalTokenCount int }
	SystemPayload struct{ CustomTitle, TitleSource string }
}

type qwenPart struct {
	Text         string
	Thought      bool
	FunctionCall struct {
		Name string
		Args toolInput
	}
}

func qwenEntry(line []byte) (e entry) {
	var l qwenLine
	_ = json.Unmarshal(line, &l) // what does not fit stays empty
	switch {
	case l.Subtype == "custom_title":
		e.title, e.named = l.SystemPayload.CustomTitle, l.SystemPayload.TitleSource != "auto"
	case l.Type == "assistant":
		e.tokens, e.said = l.UsageMetadata.TotalTokenCount, l.render
	case l.Type == "user":
		e.said = func() string { return quoted(l.render()) }
	}
	return e
}

func (l qwenLine) render() string {
	var parts []string
	for _, part := range l.Message.Parts {
		switch call := part.FunctionCall; {
		case call.Name != "":
			parts = append(parts, toolMark+call.Args.describe(call.Name))
		case part.Text != "" && !part.Thought:
			parts = append(parts, part.Text)
		}
	}
	return strings.Join(parts, "\n")
}

func qwenConversations(home, dir string) (found []state.Conversation) {
	for _, path := range glob(home, "projects/"+dashed(dir)+"/chats/*.jsonl") {
		var line struct{ Cwd, SessionID string }
		decodeOpening(path, &line, func() bool { return line.Cwd != "" })
		isConversation := filepath.Base(path) == line.SessionID+".jsonl"
		if isConversation && line.Cwd == dir { // other directories have the same project folder
			found = append(found, state.Conversation{ID: line.SessionID, Transcript: path})
		}
	}
	return found
}

func qwenSpend(line gjson.Result) Spend {
	usage := line.Get("usageMetadata")
	input := usage.Get("promptTokenCount").Int()
	output := max(0, usage.Get("totalTokenCount").Int()-input) // providers differ on whether thoughts are among the candidates
	return Spend{
		Response: line.Get("uuid").Str,
		Time:     line.Get("timestamp").Time(),
		Usage:    usageOfWhole(input, usage.Get("cachedContentTokenCount").Int(), output),
	}
}
