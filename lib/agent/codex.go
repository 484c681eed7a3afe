package agent

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"fl/lib/state"
)

// codex is OpenAI's Codex CLI.
type codex struct{}

// codexEvents pairs each event with the name under which Codex files its trust.
var codexEvents = [][2]string{
	{"SessionStart", "session_start"}, {"UserPromptSubmit", "user_prompt_submit"}, {"PreToolUse", "pre_tool_use"},
	{"PermissionRequest", "permission_request"}, {"PostToolUse", "post_tool_use"}, {"Stop", "stop"}, {"Interrupt", "interrupt"},
	{"SubagentStart", "subagent_start"}, {"SubagentStop", "subagent_stop"}, {"PostCompact", "post_compact"},
}

// args trusts fl's own hooks, by their hash, for this launch alone. Any -c also keeps Codex out of its
// shared server, where hooks would get another launch's environment and turns would outlive a stop.
func (c codex) args(l Launch, hook string) (before, after []string, opened state.Conversation) {
	if locate(c, l.Conversation) != "" {
		opened = l.Conversation
		before = []string{"resume", opened.ID, "-C", l.Dir} // without -C, a moved directory brings up a menu
	} else if l.Forked != nil {
		before = []string{"fork", l.Forked.Conversation, "-C", l.Dir}
	}
	var quotedHook bytes.Buffer // a JSON string is a TOML string too
	encoder := json.NewEncoder(&quotedHook)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(hook)
	command := bytes.TrimSpace(quotedHook.Bytes())
	var trust []string
	for _, event := range codexEvents {
		before = append(before, "-c", fmt.Sprintf(`hooks.%s=[{hooks=[{type="command",command=%s,timeout=%d}]}]`, event[0], command, hookTimeout))
		hash := sha256.Sum256(fmt.Appendf(nil,
			`{"event_name":"%s","hooks":[{"async":false,"command":%s,"timeout":%d,"type":"command"}]}`, event[1], command, hookTimeout))
		trust = append(trust, fmt.Sprintf(`"/<session-flags>/config.toml:%s:0:0"={trusted_hash="sha256:%x"}`, event[1], hash))
	}
	before = append(before, "-c", "hooks.state={"+strings.Join(trust, ",")+"}")
	if l.Prompt != "" {
		after = []string{"--", c.literal(l.Prompt)}
	}
	return before, after, opened
}

// literal keeps "!..." from being run as a shell command, and a path from being taken for a slash command.
func (codex) literal(text string) string {
	if strings.HasPrefix(text, "!") || strings.HasPrefix(text, "/") && !IsCommand(text) {
		return " " + text
	}
	return text
}

func codexHome() string { return home("CODEX_HOME", ".codex") }

func (codex) transcript(id string) string {
	return findFile(filepath.Join(codexHome(), "sessions"), "*/*/*/rollout-*-"+id+".jsonl")
}

func (codex) markers() []string { return []string{`"event_msg"`} }

func (codex) entry(line []byte) (e entry) {
	var l struct {
		Payload struct {
			Type string
			Info struct {
				Last struct {
					Total int `json:"total_tokens"`
				} `json:"last_token_usage"`
			}
			Error struct{ Message string }
			Item  struct {
				Type    string
				Command words
				Content []struct{ Text string }
			}
		}
	}
	_ = json.Unmarshal(line, &l) // what does not fit stays empty
	p := l.Payload
	var text strings.Builder
	for _, part := range p.Item.Content {
		text.WriteString(part.Text)
	}
	switch {
	case p.Type == "token_count":
		e.tokens = p.Info.Last.Total
	case p.Type == "task_complete":
		e.endsTurn, e.failure = true, p.Error.Message
		e.said = func() string { return p.Error.Message }
	case p.Type != "item_completed":
	case p.Item.Type == "UserMessage":
		e.said = func() string { return quoted(text.String()) }
	case p.Item.Type == "AgentMessage":
		e.said = text.String
	case p.Item.Command != "":
		e.said = func() string { return toolMark + string(p.Item.Command) }
	}
	return e
}

// retitle reads the file of titles that is four folders above the transcript.
func (codex) retitle(c *state.Conversation) {
	index := filepath.Join(filepath.Dir(c.Transcript), "../../../../session_index.jsonl")
	c.IndexRead, _ = readBackward(index, c.IndexRead, []string{c.ID}, func(line []byte, _ int64) bool {
		var l struct {
			ID   string
			Name string `json:"thread_name"`
		}
		found := json.Unmarshal(line, &l) == nil && l.ID == c.ID
		if found {
			c.Title = l.Name
		}
		return !found
	})
}

func (codex) trusts(dir string) bool {
	var settings struct {
		Projects map[string]struct {
			TrustLevel string `toml:"trust_level"`
		}
	}
	content, _ := os.ReadFile(filepath.Join(codexHome(), "config.toml"))
	return toml.Unmarshal(content, &settings) == nil && settings.Projects[dir].TrustLevel == "trusted"
}
