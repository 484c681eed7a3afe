package agent

import (
	_ "embed"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"fl/lib/config"
	"fl/lib/fsutil"
	"fl/lib/state"
	"fl/lib/text"
)

var pi = profile{
	name:    "pi",
	product: "pi",
	spec: config.AgentSpec{
		Command: []string{"pi"},
		Prompt:  []string{"--", "{prompt}"},
		Resume:  []string{"--continue"}, // the directory's latest, for a task that has no conversation on record
		Plan:    []string{"--print", "--no-session", "--no-approve", "--no-mcp", "--tools", "read,grep,find,ls"},
	},

	launch:       piLaunch,
	instructions: []string{"AGENTS.md", "AGENTS.override.md", "CLAUDE.md"},
	sessionMarkers: []string{
		"PI_CODING_AGENT", "PI_SESSION_ID", "PI_SESSION_FILE", "PI_PROVIDER", "PI_MODEL", "PI_REASONING_LEVEL",
	},

	reports:       true,
	idlesTooEarly: true,

	readSignal: piSignal,
	dialog:     piDialog,

	literal:  piLiteral,
	hasDraft: piHasDraft,

	homeVariable: "PI_CODING_AGENT_DIR",
	defaultHome:  "~/.pi/agent",
	homes:        piHomes,
	trusts:       piTrusts,
	trustsByPath: true,

	transcripts: transcriptFormat{
		pattern:     piTranscriptPattern,
		markers:     []string{`"role":"assistant"`, `"role":"user"`, `"session_info"`},
		entry:       piEntry,
		spend:       spendFormat{markers: []string{`"role":"assistant"`}, read: piSpend},
		titleMarker: `"session_info"`,
		promptTitle: true,
	},
}

//go:embed plugins/pi/extension.ts
var piExtension string

func piLaunch(k Kind, l Launch) (Invocation, error) {
	before := piTrustArgs(k, l)
	var files map[string]string
	if piSeesOurFiles(k) {
		extension := filepath.Join(l.Folder, "pi-extension", "fl.ts")
		hook := filepath.Join(filepath.Dir(extension), "hook.sh")
		files = map[string]string{extension: piExtension, hook: k.launchHookLine(l) + "\n"}
		before = append(before, "--extension", extension)
	}
	conversationArgs, opened := piOpen(k, l)
	if strings.HasPrefix(l.Prompt, "@") { // it would be taken for the name of a file to attach
		l.Prompt = " " + l.Prompt
	}
	argv := k.commandLine(l, append(before, conversationArgs...), k.promptArgs(l))
	return Invocation{Argv: argv, Files: files, Conversation: opened}, nil
}

// piSeesOurFiles reports whether pi is sure not to run in a container. It does not start if it cannot read an extension.
func piSeesOurFiles(k Kind) bool {
	program := filepath.Base(k.Command[0])
	isDirect := program == "pi" || program == "env" || k.Like != ""
	return isDirect && !k.wrapped
}

// piOpen returns the arguments that open the launch's conversation, and that conversation if fl chooses it.
func piOpen(k Kind, l Launch) (args []string, opened state.Conversation) {
	if k.isGiven(l, "--continue", "-c", "--resume", "-r", "--session", "--session-id", "--fork", "--no-session") {
		return nil, state.Conversation{}
	}
	if l.Conversation.ID == "" && l.Continue {
		return k.Resume, state.Conversation{}
	}
	transcript := k.locate(l.Conversation)
	switch {
	case l.Conversation.ID == "":
		opened.ID = uuid.NewString()
	case transcript == "": // pi starts a new one under the id, unless it has it where fl cannot see
		opened.ID = l.Conversation.ID
	case piDirectoryOf(transcript) == resolved(l.Dir):
		opened = l.Conversation
	default: // the task has moved, and a conversation's tools run where it began
		opened.ID = uuid.NewString()
		args = []string{"--fork", transcript}
	}
	return append(args, "--session-id", opened.ID), opened
}

func piDirectoryOf(transcript string) string {
	var header struct{ Cwd string }
	decodeOpening(transcript, &header, func() bool { return true })
	return resolved(header.Cwd)
}

// piDecision is what the user has answered about a folder and all that is in it.
type piDecision struct {
	folder  string // "" if nothing has been answered
	trusted bool
}

// piDecisionFor returns the answer about the nearest folder that holds dir.
func piDecisionFor(k Kind, dir string) (nearest piDecision) {
	var answers map[string]*bool
	fsutil.ReadJSON(filepath.Join(k.homeDir(), "trust.json"), &answers)
	dir = resolved(dir)
	for folder, trusted := range answers {
		if trusted != nil && covers(folder, dir) && len(folder) > len(nearest.folder) {
			nearest = piDecision{folder: folder, trusted: *trusted}
		}
	}
	return nearest
}

// piTrustArgs carries the answer about the repository over to its worktree, for one launch.
func piTrustArgs(k Kind, l Launch) []string {
	own := piDecisionFor(k, l.Dir)
	worktree := resolved(filepath.Clean(strings.TrimSuffix(l.Dir, l.Subdir)))
	if fsutil.Within(own.folder, worktree) {
		return nil
	}
	if l.Repo == "" {
		if own.trusted { // that answer was about the user's own code
			return []string{"--no-approve"}
		}
		return nil
	}
	repo := piDecisionFor(k, filepath.Join(l.Repo, l.Subdir))
	isAboutWorktrees := own.folder != "" && !covers(own.folder, resolved(l.Repo))
	switch {
	case repo.folder == "", isAboutWorktrees:
		return nil
	case repo.trusted:
		return []string{"--approve"}
	}
	return []string{"--no-approve"}
}

// piTrusts reports whether pi has nothing to ask: it has its answer, or the repository has nothing for it to load.
func piTrusts(k Kind, repo string) bool {
	var settings struct{ DefaultProjectTrust string }
	fsutil.ReadJSON(filepath.Join(k.homeDir(), "settings.json"), &settings)
	neverAsks := settings.DefaultProjectTrust == "always" || settings.DefaultProjectTrust == "never"
	if neverAsks || piDecisionFor(k, repo).folder != "" {
		return true
	}
	needTrust := []string{
		".pi/settings.json", ".pi/mcp.json", ".pi/extensions", ".pi/skills", ".pi/prompts", ".pi/themes",
		".pi/SYSTEM.md", ".pi/APPEND_SYSTEM.md", ".agents/skills",
	}
	return !slices.ContainsFunc(needTrust, func(name string) bool { return fsutil.Exists(filepath.Join(repo, name)) })
}

// piSignal drops the conversation's name, which pi gives as the message of a turn, and puts its errors into words.
func piSignal(s Signal, r Report) Report {
	if !slices.Contains(strings.Split(s.Body, ":"), "app=pi") {
		return r
	}
	switch r.State {
	case state.Working, state.Done:
		r.Message = ""
	case state.Failed:
		r.Message = text.Headline(apiErrorText(r.Message), text.MaxMessage)
	}
	return r
}

// piDialog recognises the menus that take the place of the input box.
func piDialog(screen []string) string {
	box, _, _ := ruledBox(screen)
	for _, row := range box {
		row = strings.TrimSpace(row)
		if strings.HasPrefix(row, "→ ") || strings.HasPrefix(row, "› ") || strings.HasSuffix(row, "+c to cancel") {
			return MenuHeading(box)
		}
	}
	return ""
}

// piHasDraft also holds for a menu that piDialog does not know.
func piHasDraft(in InputBox) bool {
	box, _, _ := ruledBox(in.Screen)
	return strings.TrimSpace(strings.Join(box, "")) != ""
}

// piLiteral keeps "!..." from being run as a shell command. Pi trims a space, but not one of no width.
func piLiteral(text string) string {
	if strings.HasPrefix(strings.TrimSpace(text), "!") {
		return zeroWidthSpace + text
	}
	return text
}

func piHomes(k Kind) []Home {
	return []Home{{
		Path:          k.homeDir(),
		Conversations: "sessions",
		Login:         "auth.json",
		Secrets:       []string{"mcp-auth.json", "oauth.json"},
		Scratch:       []string{"tmp", "*.lock", "*.log"},
	}}
}

func piTranscriptPattern(id string) string { return "sessions/*/*_" + id + ".jsonl" }

// piLine is a line of a transcript.
type piLine struct {
	Type, Name string
	Message    struct {
		Role    string
		Content json.RawMessage
		Usage   struct{ TotalTokens int }
	}
}

func piEntry(line []byte) (e entry) {
	var l piLine
	if json.Unmarshal(line, &l) != nil {
		return e
	}
	switch {
	case l.Type == "session_info":
		e.title, e.named = l.Name, true
	case l.Message.Role == "assistant":
		e.tokens = l.Message.Usage.TotalTokens
		e.said = func() string { return contentText(l.Message.Content) }
	case l.Message.Role == "user":
		e.said = func() string { return quoted(contentText(l.Message.Content)) }
	}
	return e
}

func piSpend(line gjson.Result) Spend {
	usage := line.Get("message.usage")
	cost := usage.Get("cost.total").Num // 0 for a model whose price it does not know
	return Spend{
		Response: line.Get("id").Str + line.Get("timestamp").Str, // an id is unique only within its file
		Time:     line.Get("timestamp").Time(),
		Usage: state.Usage{
			Input:  usage.Get("input").Int() + usage.Get("cacheWrite").Int(),
			Cached: usage.Get("cacheRead").Int(),
			Output: usage.Get("output").Int(),
			Cost:   cost,
			Priced: cost > 0,
		},
	}
}
