package agent

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"fl/lib/state"
)

func codexTranscriptPattern(id string) string { return "sessions/*/*/*/rollout-*-" + id + ".jsonl" }

// codexEvent is the payload of a line of a transcript.
type codexEvent struct {
	Type string
	Info struct {
		Last struct {
			Total int `json:"total_tokens"`
		} `json:"last_token_usage"`
	}
	Error struct{ Message string }
	Item  codexItem
}

// codexItem is a message or a command.
type codexItem struct {
	Type    string
	Command words
	Content []struct{ Text string }
}

func codexEntry(line []byte) (e entry) {
	var l struct{ Payload codexEvent }
	_ = json.Unmarshal(line, &l) // what does not fit stays empty
	event := l.Payload
	switch event.Type {
	case "token_count":
		e.tokens = event.Info.Last.Total
	case "task_complete":
		failure := apiErrorText(event.Error.Message)
		e.endsTurn, e.failure = true, failure
		e.said = func() string { return failure }
	case "item_completed":
		e.said = event.Item.render
	}
	return e
}

func (item codexItem) render() string {
	var text strings.Builder
	for _, part := range item.Content {
		text.WriteString(part.Text)
	}
	switch {
	case item.Type == "UserMessage":
		return quoted(text.String())
	case item.Type == "AgentMessage":
		return text.String()
	case item.Command != "":
		return toolMark + string(item.Command)
	}
	return ""
}

// codexRetitle reads the file of titles that all conversations of a home share.
func codexRetitle(c *state.Conversation) {
	index := filepath.Join(homeAbove(c.Transcript, codexTranscriptPattern(c.ID)), "session_index.jsonl")
	c.IndexRead, _ = readBackward(index, c.IndexRead, []string{c.ID}, func(line []byte, _ int64) bool { // there may be none yet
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

func codexConversations(home, dir string) (found []state.Conversation) {
	const latest = 2000
	paths := glob(home, "sessions/*/*/*/rollout-*.jsonl")
	for _, path := range paths[max(0, len(paths)-latest):] {
		var first struct {
			Payload struct {
				ID, Cwd string
				Source  string `json:"thread_source"`
			}
		}
		decodeOpening(path, &first, func() bool { return true })
		if first.Payload.Cwd == dir && first.Payload.Source == "user" {
			found = append(found, state.Conversation{ID: first.Payload.ID, Transcript: path})
		}
	}
	return found
}
