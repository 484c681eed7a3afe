package agent

import (
	"bufio"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"fl/lib/fsutil"
	"fl/lib/state"
)

// Past is a conversation that an agent has had.
type Past struct {
	Kind string
	state.Conversation
	When time.Time
}

// PastIn returns the conversations that Claude Code and Codex have had in a directory, latest first.
func PastIn(dir string) (found []Past) {
	const most = 30
	for _, kind := range []Kind{Named("claude"), Named("codex")} {
		for _, c := range kind.dialect.conversations(dir) {
			if info, err := os.Stat(c.Transcript); err == nil {
				found = append(found, Past{kind.Name, c, info.ModTime()})
			}
		}
	}
	slices.SortFunc(found, func(a, b Past) int { return b.When.Compare(a.When) })
	found = found[:min(len(found), most)]
	for i, p := range found {
		found[i].Conversation = Named(p.Kind).Refresh(p.Conversation)
	}
	return found
}

// opening decodes the first lines of a transcript into v, until done reports true.
func opening(path string, v any, done func() bool) {
	f, err := os.Open(path)
	if err != nil {
		return
	}
	defer f.Close()
	for lines, n := json.NewDecoder(bufio.NewReader(f)), 0; n < 20 && lines.Decode(v) == nil && !done(); {
		n++
	}
}

func (claude) conversations(dir string) (found []state.Conversation) {
	const longest = 200 // beyond that a hash is added
	slug := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '-'
	}, dir)
	if len(slug) > longest {
		slug = slug[:longest] + "*"
	}
	projects := filepath.Join(claudeHome(), "projects")
	files, _ := fs.Glob(os.DirFS(projects), slug+"/*.jsonl")
	for _, file := range files {
		var line struct{ Cwd string }
		path := filepath.Join(projects, file)
		if opening(path, &line, func() bool { return line.Cwd != "" }); line.Cwd == dir { // other directories have the same slug
			found = append(found, state.Conversation{ID: strings.TrimSuffix(filepath.Base(file), ".jsonl"), Transcript: path})
		}
	}
	return found
}

func (codex) conversations(dir string) (found []state.Conversation) {
	const latest = 2000
	sessions := filepath.Join(codexHome(), "sessions")
	files, _ := fs.Glob(os.DirFS(sessions), "*/*/*/rollout-*.jsonl")
	for _, file := range files[max(0, len(files)-latest):] {
		var line struct {
			Payload struct {
				ID, Cwd string
				Source  string `json:"thread_source"`
			}
		}
		path := filepath.Join(sessions, file)
		if opening(path, &line, func() bool { return true }); line.Payload.Cwd == dir && line.Payload.Source == "user" {
			found = append(found, state.Conversation{ID: line.Payload.ID, Transcript: path})
		}
	}
	return found
}

// OwnAccount returns the state that a Claude Code process keeps on file, or "". Its hooks miss an Esc, a denial and an approval.
func OwnAccount(pid int) state.State {
	var session struct{ Status string }
	fsutil.ReadJSON(filepath.Join(claudeHome(), "sessions", strconv.Itoa(pid)+".json"), &session) // other agents keep none
	return map[string]state.State{"busy": state.Working, "waiting": state.Waiting, "idle": state.Idle, "shell": state.Idle}[session.Status]
}

// HookFile returns where an agent keeps the user's global hooks, and the events that tell of an agent started by hand.
func HookFile(kind string) (path string, events []string) {
	if kind == "claude" {
		return filepath.Join(claudeHome(), "settings.json"), append([]string{"SessionEnd"}, claudeEvents...)
	}
	for _, event := range codexEvents {
		events = append(events, event[0])
	}
	return filepath.Join(codexHome(), "hooks.json"), append(events, "SessionEnd")
}
