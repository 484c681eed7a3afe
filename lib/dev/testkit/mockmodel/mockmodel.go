// Package mockmodel is a scripted stand-in for the Anthropic Messages, OpenAI Responses and Gemini APIs.
// It lets the real agents run whole turns offline.
//
// The last user message is the script: one directive a line, or parted by " ;; ". Each tool directive takes
// one response, and when none is left the turn ends. Claude Code heeds LIMIT and WINDOWS only with a subscription's
// login: a made-up CLAUDE_CODE_OAUTH_TOKEN in place of its key.
//
//	SAY text         the final answer (by default "Done.")
//	PLAN text        a final answer that Codex takes for a plan; \n parts its lines
//	RUN cmd          a shell tool call
//	ESCALATE cmd     the same, but Codex asks to leave its sandbox
//	ASK              a multiple-choice question; Codex shows it only in plan mode
//	TOOL name {json} any tool call
//	SLEEP seconds    the next response streams for that long
//	FAIL status      an HTTP error instead of the next response
//	LIMIT [seconds]  a usage limit instead of the next response, which resets after that long, or does not say when
//	WINDOWS a [b]    from here on, replies say that a% of the 5-hour window is used, and b% of the 7-day one
//	TOKENS n         report n input tokens from here on (by default 1000), and 20 of output
package mockmodel

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

type obj = map[string]any

// Serve answers one request.
func Serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if strings.Contains(r.URL.Path, "/models/") {
		gemini(w, r, body)
		return
	}
	var answer func(http.ResponseWriter, *http.Request, request)
	switch r.Method + " " + r.URL.Path {
	case "POST /v1/messages":
		answer = anthropic
	case "POST /v1/responses":
		answer = openai
	case "POST /v1/messages/count_tokens":
		writeJSON(w, http.StatusOK, obj{"input_tokens": defaultTokens})
		return
	default:
		fail(w, http.StatusNotFound)
		return
	}
	var req request
	if err := json.Unmarshal(body, &req); err != nil {
		fail(w, http.StatusBadRequest)
		return
	}
	answer(w, r, req)
}

// request holds the few fields read from either API.
type request struct {
	Model        string
	Stream       bool
	Tools        []tool
	Messages     []item                  // Anthropic
	Input        []item                  // OpenAI
	OutputConfig struct{ Format format } `json:"output_config"` // Anthropic
	Text         struct{ Format format } // OpenAI
}

// tool is a tool on offer, or a namespace of them.
type tool struct {
	Name  string
	Tools []tool
}

type format struct{ Schema obj }

type item struct {
	Type, Role string
	Content    json.RawMessage // a string or a list of blocks
}

type block struct{ Type, Text string }

func (it item) blocks() []block {
	var s string
	if json.Unmarshal(it.Content, &s) == nil {
		return []block{{"text", s}}
	}
	var bs []block
	_ = json.Unmarshal(it.Content, &bs) // tool items have no content
	return bs
}

// lastPrompt returns the newest text the user wrote and how many tool results
// follow it. The server keeps no state: that count is the script's position.
func lastPrompt(items []item) (prompt string, results int) {
	for _, it := range items {
		if strings.HasSuffix(it.Type, "_call_output") {
			results++
		}
		if it.Role != "user" {
			continue
		}
		for _, b := range it.blocks() {
			if b.Type == "tool_result" {
				results++
			} else if text := strings.TrimSpace(b.Text); text != "" && !injected(text) {
				prompt, results = text, 0
			}
		}
	}
	return prompt, results
}

// injected reports whether a CLI, not the user, added this text mid-turn.
func injected(text string) bool {
	if strings.HasPrefix(text, "<environment_context>") || strings.HasPrefix(text, "<session_context>") {
		return true
	}
	return strings.HasPrefix(text, "<system-reminder>") && strings.HasSuffix(text, "</system-reminder>")
}

const (
	defaultTokens = 1000
	outputTokens  = 20
)

// reply is one model response: a tool call if verb is set, otherwise text.
type reply struct {
	verb, arg string
	text      string
	sleep     time.Duration
	tokens    int
	status    int
	quota     quota
}

// plan runs the prompt's directives up to the first tool call not yet answered.
func plan(items []item, schema obj) reply {
	prompt, results := lastPrompt(items)
	rep := reply{text: "Done.", tokens: defaultTokens}
	if schema != nil { // titles and other structured output
		b, _ := json.Marshal(example(schema))
		rep.text = string(b)
		return rep
	}
	for _, line := range strings.Split(strings.ReplaceAll(prompt, " ;; ", "\n"), "\n") {
		verb, arg, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch verb {
		case "SAY":
			rep.text = arg
		case "PLAN":
			rep.text = "<proposed_plan>\n" + strings.ReplaceAll(arg, `\n`, "\n") + "\n</proposed_plan>"
		case "TOKENS":
			rep.tokens, _ = strconv.Atoi(arg)
		case "SLEEP":
			rep.sleep, _ = time.ParseDuration(arg + "s")
		case "WINDOWS":
			rep.quota.useWindows(arg)
		case "LIMIT":
			rep.quota.reach(arg)
			return rep
		case "FAIL":
			if rep.status, _ = strconv.Atoi(arg); rep.status < 400 || rep.status > 599 {
				rep.status = http.StatusBadRequest
			}
			return rep
		case "RUN", "ESCALATE", "ASK", "TOOL":
			if results == 0 {
				rep.verb, rep.arg = verb, arg
				return rep
			}
			results--
			rep.sleep = 0
		}
	}
	return rep
}

// example makes up a value that fits a simple JSON schema.
func example(schema obj) any {
	switch schema["type"] {
	case "object":
		v := obj{}
		props, _ := schema["properties"].(obj)
		for name, p := range props {
			sub, _ := p.(obj)
			v[name] = example(sub)
		}
		return v
	case "array":
		return []any{}
	case "boolean":
		return false
	case "integer", "number":
		return 0
	}
	return "Mock title"
}

// call returns the tool name and JSON arguments for Claude Code or Codex.
func (rep reply) call(codex bool) (name, args string) {
	question := obj{"question": "Which colour?", "header": "Colour", "options": []obj{
		{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cool"}}}
	var in obj
	switch {
	case rep.verb == "TOOL":
		name, args, _ = strings.Cut(rep.arg, " ")
		if args == "" {
			args = "{}"
		}
		return name, args
	case rep.verb == "ASK" && codex:
		question["id"] = "colour"
		name, in = "request_user_input", obj{"questions": []obj{question}}
	case rep.verb == "ASK":
		question["multiSelect"] = false
		name, in = "AskUserQuestion", obj{"questions": []obj{question}}
	case rep.verb == "ESCALATE" && codex:
		name, in = "exec_command", obj{"cmd": rep.arg, "sandbox_permissions": "require_escalated", "justification": "Scripted request"}
	case codex:
		name, in = "exec_command", obj{"cmd": rep.arg}
	default:
		name, in = "Bash", obj{"command": rep.arg, "description": "Scripted command"}
	}
	b, _ := json.Marshal(in)
	return name, string(b)
}

// offeredName returns what an agent calls the tool that Claude Code knows by name.
func offeredName(name string, offered []tool) string {
	others := map[string][]string{
		"Bash":            {"bash", "run_shell_command"},
		"AskUserQuestion": {"ask_user", "ask_user_question", "question"},
	}
	for _, t := range offered {
		if slices.Contains(others[name], t.Name) {
			return t.Name
		}
	}
	return name
}

func anthropic(w http.ResponseWriter, r *http.Request, req request) {
	rep := plan(req.Messages, req.OutputConfig.Format.Schema)
	rep.quota.writeHeaders(w.Header())
	if rep.quota.reached {
		rep.quota.refuse(w, "rate_limit_error")
		return
	}
	if rep.status != 0 {
		fail(w, rep.status)
		return
	}
	// The input is split over three fields so that a reader must add them up.
	usage := obj{"input_tokens": rep.tokens / 10, "cache_creation_input_tokens": rep.tokens / 5,
		"cache_read_input_tokens": rep.tokens - rep.tokens/10 - rep.tokens/5, "output_tokens": outputTokens}
	msg := obj{"id": newID("msg"), "type": "message", "role": "assistant", "model": req.Model, "content": []obj{}, "usage": usage}
	if !req.Stream {
		msg["content"], msg["stop_reason"] = []obj{{"type": "text", "text": rep.text}}, "end_turn"
		writeJSON(w, http.StatusOK, msg)
		return
	}
	s := newStream(w)
	s.send("message_start", obj{"message": msg})
	index, stop := 0, "end_turn"
	delta := func(d obj) { s.send("content_block_delta", obj{"index": index, "delta": d}) }
	if rep.verb == "" || rep.sleep > 0 {
		s.send("content_block_start", obj{"index": index, "content_block": obj{"type": "text", "text": ""}})
		if !rep.speak(r, func(t string) { delta(obj{"type": "text_delta", "text": t}) }) {
			return
		}
		s.send("content_block_stop", obj{"index": index})
		index++
	}
	if rep.verb != "" {
		name, args := rep.call(false)
		name = offeredName(name, req.Tools)
		s.send("content_block_start", obj{"index": index, "content_block": obj{"type": "tool_use", "id": newID("toolu"), "name": name, "input": obj{}}})
		delta(obj{"type": "input_json_delta", "partial_json": args})
		s.send("content_block_stop", obj{"index": index})
		stop = "tool_use"
	}
	s.send("message_delta", obj{"delta": obj{"stop_reason": stop}, "usage": usage})
	s.send("message_stop", obj{})
}

func openai(w http.ResponseWriter, r *http.Request, req request) {
	rep := plan(req.Input, req.Text.Format.Schema)
	rep.quota.writeHeaders(w.Header())
	if rep.quota.reached {
		rep.quota.refuse(w, "usage_limit_reached")
		return
	}
	if rep.status != 0 {
		fail(w, rep.status)
		return
	}
	s, id := newStream(w), newID("resp")
	s.send("response.created", obj{"response": obj{"id": id}})
	if rep.verb == "" || rep.sleep > 0 {
		msg := obj{"type": "message", "id": newID("msg"), "role": "assistant", "content": []obj{}}
		s.send("response.output_item.added", obj{"item": msg})
		var text string
		if !rep.speak(r, func(t string) {
			text += t
			s.send("response.output_text.delta", obj{"item_id": msg["id"], "delta": t})
		}) {
			return
		}
		msg["content"] = []obj{{"type": "output_text", "text": text}}
		s.send("response.output_item.done", obj{"item": msg})
	}
	if rep.verb != "" {
		name, args := rep.call(true)
		call := obj{"type": "function_call", "id": newID("fc"), "call_id": newID("call"), "name": name, "arguments": args}
		for _, group := range req.Tools {
			for _, t := range group.Tools {
				if t.Name == name {
					call["namespace"] = group.Name
				}
			}
		}
		s.send("response.output_item.done", obj{"item": call})
	}
	s.send("response.completed", obj{"response": obj{"id": id, "usage": obj{
		"input_tokens": rep.tokens, "input_tokens_details": obj{"cached_tokens": rep.tokens / 2},
		"output_tokens": outputTokens, "total_tokens": rep.tokens + outputTokens}}})
}

// speak emits a line every half second for the length of a SLEEP, then the
// final text. It returns false if the client hung up.
func (rep reply) speak(r *http.Request, emit func(string)) bool {
	for end := time.Now().Add(rep.sleep); time.Now().Before(end); {
		emit("working\n")
		select {
		case <-r.Context().Done():
			return false
		case <-time.After(min(500*time.Millisecond, time.Until(end))):
		}
	}
	if rep.verb == "" {
		emit(rep.text)
	}
	return true
}

// stream writes server-sent events.
type stream struct{ w http.ResponseWriter }

func newStream(w http.ResponseWriter) stream {
	w.Header().Set("Content-Type", "text/event-stream")
	return stream{w}
}

func (s stream) send(event string, data obj) {
	data["type"] = event
	b, _ := json.Marshal(data)
	fmt.Fprintf(s.w, "event: %s\ndata: %s\n\n", event, b)
	s.w.(http.Flusher).Flush()
}

func fail(w http.ResponseWriter, status int) {
	kind, ok := map[int]string{400: "invalid_request_error", 401: "authentication_error",
		404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error"}[status]
	if !ok {
		kind = "api_error"
	}
	writeJSON(w, status, obj{"type": "error", "error": obj{"type": kind, "message": "mock failure"}})
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v)
}

func newID(prefix string) string {
	return fmt.Sprintf("%s_%x", prefix, time.Now().UnixNano())
}
