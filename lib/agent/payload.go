package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"fl/lib/text"
)

// payload is a hook's input, in the shape that several agents share.
type payload struct {
	Event      string                      `json:"hook_event_name"`
	Session    string                      `json:"session_id"`
	Transcript string                      `json:"transcript_path"`
	Source     string                      `json:"source"`
	Reason     string                      `json:"reason"`
	Dir        string                      `json:"cwd"`
	Agent      string                      `json:"agent_id"`
	Tool       string                      `json:"tool_name"`
	Input      json.RawMessage             `json:"tool_input"`
	Last       string                      `json:"last_assistant_message"`
	Background []struct{ ID, Type string } `json:"background_tasks"`
	Crons      []json.RawMessage           `json:"session_crons"`
}

// ReadHook parses a payload of the shape that several agents share.
func ReadHook(r io.Reader) (Hook, error) {
	var p payload
	err := json.NewDecoder(r).Decode(&p)
	if err != nil && p.Event == "" { // a field of an unforeseen type is no reason to lose the rest
		return Hook{}, fmt.Errorf("read a hook's payload: %w", err)
	}
	h := Hook{
		Event:        p.Event,
		Conversation: p.Session,
		Transcript:   p.Transcript,
		Source:       p.Source + p.Reason,
		Dir:          p.Dir,
		Subagent:     p.Agent,
		Scheduled:    len(p.Crons) > 0,
	}
	var input toolInput
	_ = json.Unmarshal(p.Input, &input) // what does not fit stays empty
	switch {
	case len(input.Questions) > 0 && p.Event != "PostToolUse":
		h.Message, h.Question = asksQuestion+input.Questions[0].Question, true
	case p.Event == "PermissionRequest":
		h.Message = asksPermission + input.describe(p.Tool)
		h.Request = readRequest(p.Tool, input, gjson.ParseBytes(p.Input))
	case p.Event == "Stop":
		h.Reply = cleanReply(p.Last)
	case p.Event == "StopFailure":
		h.Message = p.Last
	}
	h.Message = text.Headline(h.Message, text.MaxMessage)
	for _, task := range p.Background {
		if task.Type == "shell" {
			h.Shells = append(h.Shells, task.ID)
		} else {
			h.Pending++
		}
	}
	return h, nil
}

// toolInput is the part of a tool call's arguments that says what it does.
type toolInput struct {
	Command     words
	FilePath    string `json:"file_path"`
	URL         string
	Description string
	Questions   []struct{ Question string }
}

func (in toolInput) describe(tool string) string {
	if what := cmp.Or(string(in.Command), in.FilePath, in.URL, in.Description); what != "" {
		return tool + ": " + what
	}
	return tool
}

// words is a command, given as a string or as a list of them.
type words string

func (w *words) UnmarshalJSON(data []byte) error {
	var list []string
	if json.Unmarshal(data, &list) == nil {
		*w = words(strings.Join(list, " "))
	} else {
		_ = json.Unmarshal(data, (*string)(w)) // anything else describes nothing
	}
	return nil
}
