package agent

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"fl/lib/config"
	"fl/lib/state"
)

// Gemini CLI takes no hooks for one launch. Its title tells its state, and its screen tells the rest.
var gemini = profile{
	name:    "gemini",
	product: "Gemini CLI",
	spec: config.AgentSpec{
		Command: []string{"gemini"},
		Prompt:  []string{"--prompt-interactive={prompt}"},
		Yolo:    []string{"--approval-mode=yolo"},
		Plan:    []string{"--approval-mode=plan", "--prompt", ""},
	},

	launch:           geminiLaunch,
	plan:             geminiPlan,
	instructions:     []string{"GEMINI.md"},
	sessionMarkers:   []string{"GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NESTED_SESSION", "GEMINI_CLI_NO_RELAUNCH"},
	commandVariables: []string{"PAGER=cat", "GIT_PAGER=cat"},

	reports:    true,
	readSignal: geminiSignal,
	view:       geminiView,

	literal:       unchanged,
	hasDraft:      geminiHasDraft,
	enterDelay:    200 * time.Millisecond,
	clearCommands: []string{"/clear", "/new"},

	homeVariable: "GEMINI_CLI_HOME", // it stands for ~, not for the folder in it
	defaultHome:  "~",
	homes:        geminiHomes,
	trusts:       geminiTrusts,
	trustsByPath: true,

	transcripts: transcriptFormat{
		pattern:     geminiTranscriptPattern,
		markers:     []string{`"type":"`, `"summary"`},
		entry:       geminiEntry,
		repeats:     true,
		spend:       spendFormat{markers: []string{`"type":"gemini"`}, read: geminiSpend},
		titleMarker: `"summary"`,
		promptTitle: true,
		list:        geminiConversations,
		unannounced: true,
	},
}

const geminiFolder = ".gemini"

func geminiLaunch(k Kind, l Launch) (Invocation, error) {
	trust := geminiTrust(k)
	if k.isGiven(l, "--skip-trust") {
		trust.asks = false
	}
	return trust.invocation(k, l)
}

// geminiPlanPolicy keeps a planner in plan mode, which it may otherwise leave unasked when nobody is at its terminal.
const geminiPlanPolicy = `[[rule]]
toolName = ["exit_plan_mode", "write_file", "replace", "run_shell_command"]
decision = "deny"
priority = 999
`

// geminiPlan vouches for the directory only as the user has. In any other, Gemini CLI refuses to plan, and says why.
func geminiPlan(k Kind, l Launch) (Invocation, error) {
	policy := filepath.Join(l.Folder, "plan-policy.toml")
	argv := slices.Concat(k.Command, k.Plan, []string{"--admin-policy", policy})
	if geminiTrust(k).levelOf(l) == trustFolder {
		argv = append(argv, "--skip-trust")
	}
	return Invocation{Argv: argv, Files: map[string]string{policy: geminiPlanPolicy}}, nil
}

func geminiTrust(k Kind) folderTrust {
	trust := readFolderTrust(filepath.Join(k.homeDir(), geminiFolder), "GEMINI_CLI_TRUSTED_FOLDERS_PATH", true)
	switch forced := os.Getenv("GEMINI_CLI_TRUST_WORKSPACE"); {
	case forced == "false", os.Getenv("GEMINI_RESTRICTED_MODE") == "true":
		trust.asks, trust.rules = true, map[string]string{"/": doNotTrust}
	case forced == "true":
		trust.asks = false
	}
	return trust
}

func geminiTrusts(k Kind, repo string) bool { return geminiTrust(k).trusts(repo) }

func geminiHomes(k Kind) []Home {
	return []Home{{
		Path:          filepath.Join(k.homeDir(), geminiFolder),
		Conversations: "tmp",
		Login:         "oauth_creds.json",
		Secrets:       []string{"gemini-credentials.json", "mcp-oauth-tokens.json", "a2a-oauth-tokens.json", ".env"},
		Shared:        []string{"history"},
		Scratch:       []string{"*.lock"},
	}}
}

// geminiSignal reads the title, which is Ready after an error or an Esc as well.
func geminiSignal(s Signal, usual Report) Report {
	if !s.IsTitle {
		return usual
	}
	mark, _, _ := strings.Cut(s.Body, " ")
	switch mark {
	case "✦", "⏲":
		return Report{State: state.Working}
	case "✋": // also when a command has printed something and then long been silent
		return Report{State: state.Waiting, Message: "action required: see its screen"}
	case "◇":
		return Report{State: state.Done, Unsure: true}
	}
	return usual
}

func geminiView(screen []string) View {
	if input := geminiInputRow(screen); input >= 0 {
		return geminiViewAbove(screen[:input])
	}
	rows := unindented(screen) // the trust dialog is indented
	bottom := lastRowWithPrefix(rows, "╰")
	if bottom < 0 {
		return View{}
	}
	top := max(0, lastRowWithPrefix(rows[:bottom], "╭"))
	return toolDialog(rows[top:bottom])
}

// geminiViewAbove reads the rows above the input box, where a row above the last rule has the spinner.
func geminiViewAbove(rows []string) View {
	const statusRows = 8
	if anyRowHas(rows[max(0, len(rows)-statusRows):], "(esc to cancel, ") {
		return View{State: state.Working}
	}
	layout := chatLayout{
		user:    " > ",
		answer:  []string{"✦ ", "╰"},
		failure: []string{"✕ ", "ℹ This request failed"},
		cancel:  []string{"ℹ Request cancelled"},
	}
	view := layout.outcome(rows)
	view.Blank = !slices.ContainsFunc(rows, geminiIsConversationRow) && geminiShowsStart(rows)
	return view
}

func geminiIsConversationRow(row string) bool { return hasAnyPrefix(row, []string{" > ", "✦ "}) }

// geminiShowsStart reports whether nothing has scrolled away. The banner is drawn later than the input box, or never.
func geminiShowsStart(rows []string) bool {
	const fewRows = 12
	return len(rows) <= fewRows || anyRowHas(rows, "Gemini CLI v")
}

// geminiInputRow returns the first row of the input box, or -1. Earlier messages look the same, but have output below them.
func geminiInputRow(screen []string) int {
	for i, row := range slices.Backward(screen) {
		if hasAnyPrefix(strings.TrimSpace(row), []string{"╰", "│", "✦", "✕", "ℹ"}) {
			break
		}
		if rest, found := strings.CutPrefix(row, " "); found && isInputRow(rest) {
			return i
		}
	}
	return -1
}

func geminiHasDraft(box InputBox) bool {
	input := geminiInputRow(box.Screen)
	return input >= 0 && inputRowHasDraft(box.Screen[input])
}

// geminiTranscriptPattern has only the start of the id, as the file's name does.
func geminiTranscriptPattern(id string) string {
	const idInName = 8
	return geminiFolder + "/tmp/*/chats/session-*-" + id[:min(len(id), idInName)] + ".jsonl"
}

// geminiLine is a line of a transcript. A message is written again whenever one of its tool calls changes.
type geminiLine struct {
	Type      string
	Content   json.RawMessage
	Tokens    struct{ Total int }
	ToolCalls []struct {
		Name, Status string
		Args         toolInput
	}
	Set struct{ Summary string } `json:"$set"`
}

func geminiEntry(line []byte) (e entry) {
	var l geminiLine
	_ = json.Unmarshal(line, &l) // what does not fit stays empty
	e.tokens, e.title, e.said = l.Tokens.Total, l.Set.Summary, l.render
	return e
}

func (l geminiLine) render() string {
	switch {
	case len(l.ToolCalls) > 0:
		var calls []string
		for _, call := range l.ToolCalls {
			if call.Status == "scheduled" {
				calls = append(calls, toolMark+call.Args.describe(call.Name))
			}
		}
		return strings.Join(calls, "\n")
	case l.Type == "gemini", l.Type == "error":
		return l.text()
	case l.Type == "user" && !strings.HasPrefix(l.text(), "<session_context>"):
		return quoted(l.text())
	}
	return ""
}

// text returns the content, which is a string or a list of parts.
func (l geminiLine) text() (text string) {
	if json.Unmarshal(l.Content, &text) == nil {
		return text
	}
	var parts []struct{ Text string }
	_ = json.Unmarshal(l.Content, &parts) // what does not fit stays empty
	for _, part := range parts {
		text += part.Text
	}
	return text
}

// geminiConversations leaves out those with no prompt, which Gemini CLI refuses to resume.
func geminiConversations(home, dir string) (found []state.Conversation) {
	for _, marker := range glob(home, geminiFolder+"/tmp/*/.project_root") {
		root, err := os.ReadFile(marker)
		if err != nil || strings.TrimSpace(string(root)) != dir {
			continue
		}
		for _, path := range glob(filepath.Dir(marker), "chats/session-*.jsonl") {
			var first struct{ SessionID string }
			decodeOpening(path, &first, func() bool { return true })
			if first.SessionID != "" && firstPrompt(path, geminiEntry) != "" {
				found = append(found, state.Conversation{ID: first.SessionID, Transcript: path})
			}
		}
	}
	return found
}

func geminiSpend(line gjson.Result) Spend {
	tokens := line.Get("tokens")
	input := tokens.Get("input").Int() + tokens.Get("tool").Int()
	output := tokens.Get("output").Int() + tokens.Get("thoughts").Int()
	return Spend{
		Response: line.Get("id").Str,
		Time:     line.Get("timestamp").Time(),
		Usage:    usageOfWhole(input, tokens.Get("cached").Int(), output),
	}
}
