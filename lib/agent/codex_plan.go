package agent

import (
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"fl/lib/text"
)

// codexReadHook adds to the end of a turn the plan that Codex is about to ask about, which no payload has.
func codexReadHook(r io.Reader) (Hook, error) {
	h, err := ReadHook(r)
	if h.Event == "Stop" && h.Transcript != "" {
		h.Request = codexProposedPlan(h.Transcript)
	}
	return h, err
}

// codexProposedPlan returns the plan in a transcript's last message, or nil.
func codexProposedPlan(transcript string) *Request {
	var message string
	markers := []string{`"role":"assistant"`, `"role":"user"`}
	_, _ = readBackward(transcript, 0, markers, func(line []byte, _ int64) bool { // without it, the screen gives the question
		if gjson.GetBytes(line, "payload.role").String() == "assistant" {
			message = gjson.GetBytes(line, "payload.content.0.text").String()
		}
		return false
	})
	_, plan, found := strings.Cut(message, "<proposed_plan>")
	if !found {
		return nil
	}
	plan, _, _ = strings.Cut(plan, "</proposed_plan>")
	return &Request{Text: cutRequest(text.Printable(strings.TrimSpace(plan))), IsPlan: true}
}
