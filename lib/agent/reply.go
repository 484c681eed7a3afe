package agent

import (
	"strings"

	"fl/lib/state"
	"fl/lib/text"
)

// maxReply is the most bytes of a reply that are kept.
const maxReply = 1 << 20

// cleanReply makes an agent's words safe to print.
func cleanReply(said string) string {
	return strings.TrimSpace(text.Printable(state.Abridge(said, maxReply)))
}

// MarksTurn reports whether a hook begins or ends a turn of the agent itself, so that its Reply replaces the last.
func (h Hook) MarksTurn() bool {
	if h.Subagent != "" {
		return false
	}
	return h.Event == "UserPromptSubmit" || h.Event == "Stop"
}

// MakesTranscriptLate reports whether a conversation that has had a turn, and has no transcript, may be about to get one.
func (k Kind) MakesTranscriptLate() bool { return k.profile.transcripts.late }

// Bookmark is a place in a transcript.
type Bookmark struct {
	Transcript string
	Offset     int64
}

// ReplyAfter returns the agent's words with which the transcript ends, if those were written after the bookmark, and
// the end of the transcript. That is the zero Bookmark if the conversation has none.
func (k Kind) ReplyAfter(c state.Conversation, after Bookmark) (reply string, end Bookmark) {
	end.Transcript = k.locate(c)
	if end.Transcript == "" {
		return "", Bookmark{}
	}
	if after.Transcript != end.Transcript {
		after.Offset = 0
	}
	format := k.profile.transcripts
	var last []string
	end.Offset, _ = readBackward(end.Transcript, after.Offset, format.markers, func(line []byte, _ int64) bool { // unread, it gives none
		last = format.entry(line).lines()
		return len(last) == 0
	})
	if len(last) == 0 {
		return "", end
	}
	isUsers := len(last) > 1 && last[0] == "" && strings.HasPrefix(last[1], userMark)
	if isUsers || strings.HasPrefix(last[len(last)-1], toolMark) {
		return "", end
	}
	return cleanReply(strings.Join(last, "\n")), end
}
