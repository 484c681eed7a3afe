package mockmodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

type geminiRequest struct {
	Contents []struct {
		Role  string
		Parts []struct {
			Text             string
			FunctionResponse obj
		}
	}
	Tools            []struct{ FunctionDeclarations []tool }
	GenerationConfig struct {
		Schema obj `json:"responseJsonSchema"`
	}
}

// items returns the conversation in the form that the other APIs have.
func (req geminiRequest) items() (items []item) {
	for _, content := range req.Contents {
		for _, part := range content.Parts {
			if part.FunctionResponse != nil {
				items = append(items, item{Type: "function_call_output"})
				continue
			}
			text, _ := json.Marshal(part.Text) // a string always encodes
			items = append(items, item{Role: content.Role, Content: text})
		}
	}
	return items
}

func (req geminiRequest) tools() (tools []tool) {
	for _, group := range req.Tools {
		tools = append(tools, group.FunctionDeclarations...)
	}
	return tools
}

func gemini(w http.ResponseWriter, r *http.Request, body []byte) {
	var req geminiRequest
	if err := json.Unmarshal(body, &req); err != nil {
		fail(w, http.StatusBadRequest)
		return
	}
	rep := plan(req.items(), req.GenerationConfig.Schema)
	switch {
	case strings.HasSuffix(r.URL.Path, ":countTokens"):
		writeJSON(w, http.StatusOK, obj{"totalTokens": defaultTokens})
	case rep.status != 0:
		writeJSON(w, rep.status, obj{"error": obj{"code": rep.status, "message": "mock failure"}})
	case strings.HasSuffix(r.URL.Path, ":streamGenerateContent"):
		streamGemini(w, r, req, rep)
	default:
		writeJSON(w, http.StatusOK, lastGeminiChunk(obj{"text": rep.text}, rep))
	}
}

func streamGemini(w http.ResponseWriter, r *http.Request, req geminiRequest, rep reply) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(chunk obj) {
		encoded, _ := json.Marshal(chunk) // it has only plain values
		fmt.Fprintf(w, "data: %s\n\n", encoded)
		w.(http.Flusher).Flush()
	}
	say := func(text string) {
		send(obj{"candidates": []obj{{"content": geminiContent(obj{"text": text})}}})
	}
	if !rep.speak(r, say) {
		return
	}
	last := obj{"text": ""}
	if rep.verb != "" {
		name, args := rep.call(false)
		if rep.verb == "ASK" {
			args = strings.Replace(args, `"multiSelect"`, `"type":"choice","multiSelect"`, 1)
		}
		last = obj{"functionCall": obj{"name": offeredName(name, req.tools()), "args": json.RawMessage(args)}}
	}
	send(lastGeminiChunk(last, rep))
}

func geminiContent(part obj) obj { return obj{"role": "model", "parts": []obj{part}} }

func lastGeminiChunk(part obj, rep reply) obj {
	return obj{
		"candidates": []obj{{"content": geminiContent(part), "finishReason": "STOP"}},
		"usageMetadata": obj{
			"promptTokenCount":     rep.tokens,
			"candidatesTokenCount": outputTokens,
			"totalTokenCount":      rep.tokens + outputTokens,
		},
	}
}
