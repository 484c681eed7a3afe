package agent

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
	"github.com/tidwall/sjson"

	"fl/lib/config"
	"fl/lib/state"
)

// opencode tells nothing by itself. fl's plugin, in plugins/opencode, reports its state and opens its conversation.
var opencode = profile{
	name:    "opencode",
	product: "opencode",
	spec: config.AgentSpec{
		Command: []string{"opencode"},
		Prompt:  []string{"--prompt={prompt}"},
		Yolo:    []string{"--auto"},
		Plan:    []string{"run", "--agent=plan", "--title=A plan for fl"},
	},

	launch:         opencodeLaunch,
	plan:           opencodePlan,
	instructions:   []string{"AGENTS.md"},
	sessionMarkers: []string{"OPENCODE", "OPENCODE_PID"},

	reports: true,

	literal:       unchanged,
	hasDraft:      opencodeHasDraft,
	enterDelay:    150 * time.Millisecond, // for its menu of commands to open
	clearCommands: []string{"/clear", "/new"},
	menuCommands: []string{
		"/agents", "/clear", "/compact", "/connect", "/continue", "/copy", "/diff", "/exit", "/export", "/fork", "/help",
		"/mcps", "/models", "/new", "/quit", "/redo", "/rename", "/resume", "/sessions", "/skills", "/status", "/summarize",
		"/themes", "/thinking", "/timeline", "/timestamps", "/undo", "/variants",
	},

	defaultHome: "~/.local/share/opencode",
	homes:       opencodeHomes,

	transcripts: transcriptFormat{
		pattern:     opencodeTranscriptPattern,
		markers:     []string{`{"`},
		entry:       opencodeEntry,
		spend:       spendFormat{markers: []string{`"spent"`}, read: opencodeSpend},
		titleMarker: `{"title"`,
	},
}

//go:embed plugins/opencode
var opencodePlugin embed.FS

const (
	opencodePluginFolder = "fl-opencode"    // in the task's folder
	opencodeTranscripts  = "fl-transcripts" // among opencode's data, which it can write even from a sandbox

	opencodeViewVariable   = "OPENCODE_TUI_CONFIG"
	opencodeConfigVariable = "OPENCODE_CONFIG_CONTENT"

	// opencode asks nothing about trust, and runs a repository's plugins and servers unless it is told not to.
	opencodeDistrust = "OPENCODE_DISABLE_PROJECT_CONFIG=1"
)

// opencodeOptions is what the plugin is told.
type opencodeOptions struct {
	Hook        string `json:"hook"`
	Transcripts string `json:"transcripts"`
	Session     string `json:"session,omitempty"` // the conversation to open
	Latest      bool   `json:"latest,omitempty"`  // with none, open the directory's latest
}

// opencodeLaunch leaves a resume to the plugin: --continue takes the latest conversation of any worktree, and
// --session exits if the conversation is gone.
func opencodeLaunch(k Kind, l Launch) (Invocation, error) {
	options := opencodeOptions{Hook: k.launchHookLine(l), Transcripts: filepath.Join(opencodeData(), opencodeTranscripts)}
	userChooses := k.isGiven(l, "--session", "-s", "--continue", "-c")
	var opened state.Conversation
	if !userChooses {
		opened = l.Conversation
		options.Session, options.Latest = opened.ID, l.Continue
	}
	folder := filepath.Join(l.Folder, opencodePluginFolder)
	files, err := opencodePluginFiles(folder)
	if err != nil {
		return Invocation{}, err
	}
	settings := filepath.Join(folder, "tui.json")
	files[settings], err = opencodeViewSettings(filepath.Join(folder, "plugin.ts"), options, l.Dir)
	if err != nil {
		return Invocation{}, err
	}

	invocation := Invocation{Env: []string{opencodeViewVariable + "=" + settings}, Files: files, Conversation: opened}
	if l.Repo == "" {
		invocation.Env = append(invocation.Env, opencodeDistrust)
	}
	var after []string
	if userChooses || opened.ID != "" || l.Continue {
		invocation.Paste = l.Prompt // --prompt is only for a new conversation
	} else if l.Prompt != "" {
		l.Prompt = k.Literal(l.Prompt) // it goes through the input box
		after = k.promptArgs(l)
	}
	invocation.Argv = k.commandLine(l, nil, after)
	return invocation, nil
}

// opencodePluginFiles returns the plugin's source, by the paths that it is to have in a folder.
func opencodePluginFiles(folder string) (map[string]string, error) {
	paths, err := fs.Glob(opencodePlugin, "plugins/opencode/*.ts")
	if err != nil {
		return nil, fmt.Errorf("list its plugin: %w", err)
	}
	files := map[string]string{}
	for _, path := range paths {
		source, err := opencodePlugin.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("read its plugin: %w", err)
		}
		files[filepath.Join(folder, filepath.Base(path))] = string(source)
	}
	return files, nil
}

// opencodeViewSettings returns the settings that load the plugin. Only one file can be named for a launch,
// so they include any that the user has named.
func opencodeViewSettings(plugin string, options opencodeOptions, dir string) (string, error) {
	own := absoluteFrom(dir, os.Getenv(opencodeViewVariable))
	content, _ := os.ReadFile(own) // opencode, too, passes over a file that is missing or broken
	settings := pretty.Spec(content)
	if !json.Valid(settings) {
		settings = []byte("{}")
	}
	var plugins []any
	for _, entry := range gjson.GetBytes(settings, "plugin").Array() {
		parts := entry.Array() // a name, or a name and options
		if len(parts) == 0 {
			continue
		}
		name := parts[0].String()
		if filepath.Base(filepath.Dir(name)) == opencodePluginFolder { // that of the task which has spawned this one
			continue
		}
		if strings.HasPrefix(name, ".") {
			name = filepath.Join(filepath.Dir(own), name)
		}
		if len(parts) == 1 {
			plugins = append(plugins, name)
		} else {
			plugins = append(plugins, []any{name, parts[1].Value()})
		}
	}
	merged, err := sjson.SetBytes(settings, "plugin", append(plugins, []any{plugin, options}))
	if err != nil {
		return "", fmt.Errorf("add its plugin to %s: %w", own, err)
	}
	return string(merged), nil
}

// opencodePlan keeps the plan agent from writing. By itself it is only denied edits, and the user's rules outrank that.
func opencodePlan(k Kind, _ Launch) (Invocation, error) {
	settings := pretty.Spec([]byte(os.Getenv(opencodeConfigVariable)))
	if strings.TrimSpace(string(settings)) == "" {
		settings = []byte("{}")
	}
	if !json.Valid(settings) {
		return Invocation{}, fmt.Errorf("%s is not JSON, so the rules for a plan cannot be added to it", opencodeConfigVariable)
	}
	// The last rule that matches wins, and a rule that the user has too would keep its earlier place: hence the stars.
	// The tools of MCP servers have an underscore in their names.
	for _, tools := range []string{"bash*", "edit*", "task*", "*_*"} {
		var err error
		settings, err = sjson.SetBytes(settings, "agent.plan.permission."+gjson.Escape(tools), "deny")
		if err != nil {
			return Invocation{}, fmt.Errorf("add a rule to %s: %w", opencodeConfigVariable, err)
		}
	}
	added := []string{opencodeConfigVariable + "=" + string(settings), opencodeDistrust}
	return Invocation{Argv: slices.Concat(k.Command, k.Plan), Env: added}, nil
}

// opencodeHasDraft reads the input box, which has a bar on its left. Its rows are a margin, the text, a margin and the model.
func opencodeHasDraft(box InputBox) bool {
	const bar, corner = "┃", "╹"
	_, beforeCursor, _ := strings.Cut(box.Before, bar)
	if strings.TrimSpace(beforeCursor) != "" {
		return true
	}
	bottom := lastRowWithPrefix(unindented(box.Screen), corner)
	if bottom < 0 {
		return false
	}
	if strings.Contains(strings.Join(box.Screen[bottom:], ""), "exit shell mode") { // the message would be run as a command
		return true
	}
	width := strings.Count(box.Screen[bottom], "▀") // a sidebar may be beyond that
	for _, row := range slices.Backward(box.Screen[:max(0, bottom-1)]) {
		inside, inBox := strings.CutPrefix(strings.TrimSpace(row), bar)
		if !inBox {
			break
		}
		cells := []rune(inside)
		text := strings.TrimSpace(string(cells[:min(len(cells), width)]))
		if text != "" && !strings.HasPrefix(text, "Ask anything") {
			return true
		}
	}
	return false
}

func opencodeData() string { return xdgFolder("XDG_DATA_HOME", "~/.local/share", "opencode") }

func opencodeHomes(Kind) []Home {
	return []Home{
		{Path: xdgFolder("XDG_CONFIG_HOME", "~/.config", "opencode")},
		// Its database has logins too. Its clones and snapshots have git directories, whose settings can name commands.
		{Path: opencodeData(), Whole: true, Login: ".", Scratch: []string{"repos", "snapshot"}},
		{Path: xdgFolder("XDG_STATE_HOME", "~/.local/state", "opencode"), Whole: true},
	}
}

func opencodeTranscriptPattern(id string) string { return opencodeTranscripts + "/" + id + ".jsonl" }

// opencodeEntry reads a line that the plugin has written.
func opencodeEntry(line []byte) entry {
	var l struct {
		Title, User, Assistant, Tool string
		Tokens                       int
	}
	if json.Unmarshal(line, &l) != nil {
		return entry{}
	}
	said := func() string {
		if l.Tool != "" {
			return toolMark + l.Tool
		}
		return quoted(l.User) + l.Assistant
	}
	return entry{title: l.Title, tokens: l.Tokens, said: said}
}

func opencodeSpend(line gjson.Result) Spend {
	spent := line.Get("spent")
	cost := spent.Get("cost").Num // 0 for a model whose price it does not know
	return Spend{
		Response: spent.Get("id").Str,
		Time:     spent.Get("time").Time(),
		Usage: state.Usage{
			Input:  spent.Get("input").Int(),
			Cached: spent.Get("cached").Int(),
			Output: spent.Get("output").Int(),
			Cost:   cost,
			Priced: cost > 0,
		},
	}
}
