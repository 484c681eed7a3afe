package agent

import (
	"bufio"
	"encoding/json"
	"os"
	"slices"
	"time"

	"fl/lib/config"
	"fl/lib/state"
)

// Past is a conversation that an agent has had.
type Past struct {
	Kind Kind
	state.Conversation
	When time.Time
}

// PastIn returns the conversations that agents have had in a directory, latest first.
func PastIn(c config.Config, dir string) (found []Past) {
	const most = 30
	for _, kind := range accounts(c) {
		list := kind.profile.transcripts.list
		if list == nil {
			continue
		}
		for _, conversation := range list(kind.homeDir(), dir) {
			if info, err := os.Stat(conversation.Transcript); err == nil {
				found = append(found, Past{Kind: kind, Conversation: conversation, When: info.ModTime()})
			}
		}
	}
	slices.SortFunc(found, func(a, b Past) int { return b.When.Compare(a.When) })
	found = found[:min(len(found), most)]
	for i, p := range found {
		found[i].Conversation = p.Kind.Refresh(p.Conversation)
	}
	return found
}

// Whose returns the name of the built-in kind that had a conversation, or "".
func Whose(c state.Conversation) string {
	for _, p := range builtIn {
		if Named(p.name).locate(state.Conversation{ID: c.ID}) != "" {
			return p.name
		}
	}
	return ""
}

// decodeOpening decodes the first lines of a transcript into v, until done reports true.
func decodeOpening(path string, v any, done func() bool) {
	const mostLines = 20
	f, err := os.Open(path)
	if err != nil {
		return
	}
	defer f.Close()
	lines := json.NewDecoder(bufio.NewReader(f))
	for range mostLines {
		if lines.Decode(v) != nil || done() {
			return
		}
	}
}
