package agent

import (
	"encoding/base64"
	"strings"

	"fl/lib/state"
	"fl/lib/text"
)

// Signal is an escape sequence by which an agent may tell its terminal its state.
type Signal struct {
	IsTitle bool // it sets the window's title; otherwise it is an OSC 7501
	Body    string
}

// Report is what a signal says.
type Report struct {
	State      state.State // "" if it says nothing; dormant takes back what was said before
	Message    string
	Child      string // the id of the subagent, background shell or start-up dialog that it is about, if any
	Question   bool   // the agent waits for an answer in words
	Unsure     bool   // its done may as well be a failure or an Esc, which its View tells apart
	OnlyShells bool   // its turn is over, and all the work that is left is background shells
}

// ReadSignal returns what a signal from the agent says.
func (k Kind) ReadSignal(s Signal) Report {
	var r Report
	if !s.IsTitle {
		r = parseReport(s.Body)
	}
	if k.profile.readSignal != nil {
		return k.profile.readSignal(s, r)
	}
	if k.profile.name != "" || s.IsTitle {
		return r
	}
	for _, p := range builtIn { // a shell or a command may be running any of them
		if p.readSignal != nil {
			r = p.readSignal(s, r)
		}
	}
	return r
}

// parseReport reads the body of an OSC 7501.
func parseReport(body string) (r Report) {
	for field := range strings.SplitSeq(body, ":") {
		name, value, _ := strings.Cut(field, "=")
		switch name {
		case "state":
			r.State = reportedState(value)
		case "id":
			r.Child = value
		case "kind":
			r.Question = value == "question"
		case "msg":
			decoded, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "=")) // what does decode is shown
			r.Message = text.Headline(string(decoded), text.MaxMessage)
		}
	}
	if request, found := strings.CutPrefix(r.Message, "approve "); found && r.State == state.Waiting {
		r.Message = asksPermission + request
	}
	return r
}

func reportedState(word string) state.State {
	switch word {
	case "idle":
		return state.Idle
	case "working":
		return state.Working
	case "blocked":
		return state.Waiting
	case "done":
		return state.Done
	case "error":
		return state.Failed
	case "clear":
		return state.Dormant
	}
	return ""
}
