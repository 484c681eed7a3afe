package agent

import (
	"bufio"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"fl/lib/state"
	"fl/lib/text"
)

// An agent that runs no hook of fl's never says which conversation it has. So fl chooses the id, and finds any other
// conversation that the agent turns to among those of its directory.

// openInDirectory returns the arguments that open the launch's conversation, and that conversation unless the user chooses it.
func (k Kind) openInDirectory(l Launch) (args []string, opened state.Conversation) {
	if k.isGiven(l, "--resume", "-r", "--continue", "-c", "--session-id", "--session-file") {
		return nil, state.Conversation{}
	}
	own := k.profile.transcripts.list(k.homeDir(), resolved(l.Dir))
	if slices.ContainsFunc(own, func(c state.Conversation) bool { return c.ID == l.Conversation.ID }) {
		return []string{"--resume", l.Conversation.ID}, l.Conversation
	}
	if l.Continue && l.Conversation.ID == "" {
		if latest, found := lastWritten(own, time.Time{}); found {
			return []string{"--resume", latest.ID}, latest
		}
	}
	opened.ID = uuid.NewString()
	return []string{"--session-id", opened.ID}, opened
}

// Follow returns the conversation of a turn that began at the given time, in a directory that is the agent's alone.
// It is not known until the agent has written some of the turn.
func (k Kind) Follow(c state.Conversation, dir string, began time.Time) (followed state.Conversation, isKnown bool) {
	if !k.profile.transcripts.unannounced {
		return c, true
	}
	latest, found := lastWritten(k.profile.transcripts.list(k.homeDir(), resolved(dir)), began)
	if !found || latest.ID == c.ID {
		return c, found
	}
	return latest, true
}

// lastWritten returns the conversation that was written last, if that was after the given time.
func lastWritten(conversations []state.Conversation, after time.Time) (latest state.Conversation, found bool) {
	for _, c := range conversations {
		info, err := os.Stat(c.Transcript)
		if err == nil && info.ModTime().After(after) {
			latest, after, found = c, info.ModTime(), true
		}
	}
	return latest, found
}

// firstPrompt returns the first line that the user wrote in a transcript, or "".
func firstPrompt(path string, read func(line []byte) entry) string {
	const mostLines = 20
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	lines := bufio.NewReader(f)
	for range mostLines {
		line, _ := lines.ReadBytes('\n') // at the end it is empty
		e := read(line)
		if e.said == nil {
			continue
		}
		for said := range strings.SplitSeq(text.Plain(e.said()), "\n") {
			if prompt, found := strings.CutPrefix(said, userMark); found {
				return prompt
			}
		}
	}
	return ""
}
