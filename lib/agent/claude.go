package agent

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"fl/lib/fsutil"
	"fl/lib/state"
)

// claude is Claude Code.
type claude struct{}

var claudeEvents = []string{"SessionStart", "UserPromptSubmit", "PermissionRequest", "PostToolUse", "Stop", "StopFailure", "PostCompact"}

func (c claude) args(l Launch, hook string) (before, after []string, opened state.Conversation) {
	type object = map[string]any
	hooks := object{}
	for _, event := range claudeEvents {
		hooks[event] = []any{HookGroup(hook)}
	}
	settings := object{"hooks": hooks}
	if l.Yolo {
		settings["skipDangerousModePermissionPrompt"] = true
	}
	encoded, _ := json.Marshal(settings) // it has only plain values
	before = []string{"--settings", string(encoded)}

	choosesOwn := slices.ContainsFunc(l.Args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains([]string{"--resume", "-r", "--continue", "-c", "--session-id", "--from-pr"}, name)
	})
	switch {
	case choosesOwn:
	case locate(c, l.Conversation) != "":
		opened = l.Conversation
		before = append(before, "--resume", opened.ID)
	default: // choosing the id keeps resume working for a user who has turned hooks off
		opened.ID = uuid.NewString()
		if before = append(before, "--session-id", opened.ID); l.Forked != nil {
			before = append(before, "--resume", l.Forked.Conversation, "--fork-session")
		}
	}
	if l.Forked != nil { // its history is full of the other task's paths
		before = append(before, "--append-system-prompt", fmt.Sprintf(
			"This conversation began in %s, which is now another agent's. Your own copy of the work is in %s. Use only that.", l.Forked.Path, l.Dir))
	}
	if l.Prompt != "" {
		if !strings.ContainsAny(l.Prompt, " \n") {
			l.Prompt += " " // a lone word could be taken for a subcommand
		}
		after = []string{"--", l.Prompt}
	}
	return before, after, opened
}

// literal keeps "!..." from being run as a shell command.
func (claude) literal(text string) string {
	if strings.HasPrefix(text, "!") {
		return " " + text
	}
	return text
}

func claudeHome() string { return home("CLAUDE_CONFIG_DIR", ".claude") }

func claudeAccount() string { return filepath.Join(home("CLAUDE_CONFIG_DIR", ""), ".claude.json") }

func (claude) transcript(id string) string {
	return findFile(filepath.Join(claudeHome(), "projects"), "*/"+id+".jsonl")
}

func findFile(dir, pattern string) string {
	found, _ := fs.Glob(os.DirFS(dir), pattern)
	if len(found) == 0 {
		return ""
	}
	return filepath.Join(dir, found[0])
}

func (claude) markers() []string {
	return []string{`"assistant"`, `"user"`, `-title"`, `"compact_boundary"`}
}

func (claude) entry(line []byte) (e entry) {
	var l struct {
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
	if json.Unmarshal(line, &l) != nil || l.IsSidechain {
		return e
	}
	switch usage := l.Message.Usage; {
	case l.Type == "ai-title":
		e.title = l.AITitle
	case l.Type == "custom-title":
		e.title, e.named = l.CustomTitle, true
	case l.Subtype == "compact_boundary":
		e.tokens = l.CompactMetadata.PostTokens
	case l.Type == "assistant":
		e.said = func() string { return claudeText(l.Message.Content) }
		if l.Message.Model != "<synthetic>" {
			e.tokens = usage.Input + usage.Written + usage.Cached + usage.Output
		}
	case l.Type == "user" && !l.IsMeta && !l.IsCompactSummary:
		e.said = func() string {
			text := claudeText(l.Message.Content)
			for _, injected := range []string{"<task-notification", "<command-", "<local-command-", "<system-reminder"} {
				if strings.HasPrefix(text, injected) {
					return ""
				}
			}
			return quoted(text)
		}
	}
	return e
}

// claudeText renders a message's content, which is a string or a list of blocks.
func claudeText(content json.RawMessage) (text string) {
	var blocks []struct {
		Type, Text, Name string
		Input            toolInput
	}
	if json.Unmarshal(content, &text) == nil {
		return text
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

func (claude) retitle(*state.Conversation) {}

func (claude) trusts(dir string) bool {
	var settings struct {
		Projects map[string]struct{ HasTrustDialogAccepted bool }
	}
	return fsutil.ReadJSON(claudeAccount(), &settings) && settings.Projects[dir].HasTrustDialogAccepted
}
