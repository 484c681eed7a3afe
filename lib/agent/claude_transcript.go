package agent

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"strings"

	"fl/lib/state"
)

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
		e.said = func() string { return contentText(l.Message.Content) }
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
	text := contentText(content)
	for _, injected := range []string{"<task-notification", "<command-", "<local-command-", "<system-reminder"} {
		if strings.HasPrefix(text, injected) {
			return ""
		}
	}
	return quoted(text)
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
	slug := dashed(dir)
	if len(slug) > longest {
		return slug[:longest] + "*"
	}
	return slug
}

// claudeIsSilent recognises the logs of requests and the results of tools, which are most of a transcript.
func claudeIsSilent(line []byte) bool {
	const opening = 512
	if bytes.HasPrefix(line, []byte(`{"type":"api-request`)) {
		return true
	}
	isResult := bytes.Contains(line[:min(len(line), opening)], []byte(`"type":"tool_result"`))
	return isResult && !bytes.Contains(line, []byte(`xt":"`)) // the end of the key "text", whose x is quick to look for
}
