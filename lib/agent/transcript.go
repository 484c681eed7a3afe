package agent

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fl/lib/fsutil"
	"fl/lib/proc"
	"fl/lib/state"
	"fl/lib/text"
)

// transcriptFormat is how a kind keeps each conversation in a file of lines. A kind that keeps none leaves it empty.
type transcriptFormat struct {
	pattern func(id string) string // matches a conversation's file, from the kind's home
	markers []string               // any line that entry cares for has one of these near its start or end
	entry   func(line []byte) entry
	spend   spendFormat

	// These are optional.
	isSilent    func(line []byte) bool                      // tells without decoding that nothing is said in a line
	repeats     bool                                        // a message may be written again
	titleMarker string                                      // every line with a title has it
	retitle     func(c *state.Conversation)                 // reads a title that is kept outside the transcript
	promptTitle bool                                        // until it has a title, the agent's own list shows its first prompt
	list        func(home, dir string) []state.Conversation // the conversations that were had in a directory
	late        bool                                        // a short first turn may end before the file is made
	unannounced bool                                        // the agent never says which conversation it has: see Follow
}

// entry is what one line of a transcript says.
type entry struct {
	tokens   int
	title    string
	named    bool // the user chose the title
	endsTurn bool
	failure  string
	said     func() string // renders the line, which few readers need
}

// The marks of a tool call and of the user's words in a rendered conversation.
const (
	toolMark = "● "
	userMark = "> "
)

func quoted(text string) string {
	text = strings.TrimSpace(text)
	if text == "" {
		return ""
	}
	return "\n" + userMark + strings.ReplaceAll(text, "\n", "\n"+userMark)
}

// locate returns the conversation's transcript, or "" if it has none yet.
func (k Kind) locate(c state.Conversation) string {
	isPlainID := c.ID != "" && !strings.ContainsAny(c.ID, `/*?[\`)
	if k.profile.transcripts.pattern == nil || !isPlainID {
		return ""
	}
	// An account cannot open a conversation from another's home.
	reachable := k.Home == "" || fsutil.Within(c.Transcript, k.Home)
	if reachable && isRegular(c.Transcript) {
		return c.Transcript
	}
	pattern := k.profile.transcripts.pattern(c.ID)
	found := glob(k.homeDir(), pattern)
	homeUnknown := k.Like != "" && k.Home == ""
	if len(found) == 0 && homeUnknown && c.Transcript != "" {
		// A hook can name the wrong file after a directory has moved, but that still tells which home a wrapper chose.
		found = glob(homeAbove(c.Transcript, pattern), pattern)
	}
	if len(found) == 0 || !isRegular(found[0]) {
		return ""
	}
	return found[0]
}

// homeAbove returns the folder from which a transcript is as deep as the pattern.
func homeAbove(transcript, pattern string) string {
	for range strings.Count(pattern, "/") + 1 {
		transcript = filepath.Dir(transcript)
	}
	return transcript
}

// Refresh brings a conversation's title and tokens up to date. It reads only what the transcript has gained,
// from the end, and only as much of that as it needs.
func (k Kind) Refresh(c state.Conversation) state.Conversation {
	path := k.locate(c)
	if path == "" {
		return c
	}
	if path != c.Transcript {
		c.Transcript, c.Read = path, 0
	}
	format := k.profile.transcripts
	scan := latestScan{format: format, conversation: c}
	read, _ := readBackward(path, c.Read, format.markers, scan.visit) // what cannot be read now is read the next time
	c = scan.conversation
	c.Read = read
	if format.retitle != nil {
		format.retitle(&c)
	}
	if format.promptTitle && c.Title == "" {
		c.Title = firstPrompt(path, format.entry)
	}
	c.Title = text.Headline(text.Plain(c.Title), text.MaxMessage)
	return c
}

// latestScan looks for the latest count of tokens and the latest title in lines that come last first.
type latestScan struct {
	format       transcriptFormat
	conversation state.Conversation
	counted      bool // it has found the tokens
	titled       bool // it has found a title
	named        bool // that title is the user's, which no other replaces
}

func (s *latestScan) visit(line []byte, depth int64) (goOn bool) {
	// Titles are written again from time to time, so one is looked for only this far from the end.
	const titleReach = 4 << 20
	if s.counted && s.format.titleMarker == "" {
		return false
	}
	if s.counted && !bytes.Contains(line, []byte(s.format.titleMarker)) {
		return depth < titleReach
	}
	e := s.format.entry(line)
	if e.tokens > 0 && !s.counted {
		s.conversation.Tokens, s.counted = e.tokens, true
	}
	if e.title != "" && s.prefers(e) {
		s.conversation.Title, s.conversation.Named = e.title, e.named
		s.titled, s.named = true, e.named
	}
	return !s.counted || !s.named
}

// prefers reports whether an entry's title is better than the one that the conversation has.
func (s *latestScan) prefers(e entry) bool {
	if e.named {
		return !s.named
	}
	return !s.titled && !s.conversation.Named
}

// Failure returns the error with which the conversation's last turn ended, if the transcript gives one.
func (k Kind) Failure(c state.Conversation) string {
	format := k.profile.transcripts
	if format.entry == nil {
		return ""
	}
	var last entry
	_, _ = readBackward(c.Transcript, 0, format.markers, func(line []byte, depth int64) bool { // unread, it gives none
		last = format.entry(line)
		return !last.endsTurn && depth < chunk
	})
	return text.Headline(last.failure, text.MaxMessage)
}

// Tail returns the last n lines of a conversation, and whether it has a transcript.
func (k Kind) Tail(c state.Conversation, n int) (lines []string, found bool) {
	path := k.locate(c)
	if path == "" {
		return nil, false
	}
	format := k.profile.transcripts
	_, err := readBackward(path, 0, format.markers, func(line []byte, _ int64) bool {
		for _, said := range slices.Backward(format.entry(line).lines()) {
			lines = append(lines, said)
		}
		return len(lines) < n
	})
	lines = lines[:min(n, len(lines))]
	slices.Reverse(lines)
	if len(lines) > 0 && lines[0] == "" {
		lines = lines[1:]
	}
	return lines, err == nil
}

// lines renders an entry, safe to print.
func (e entry) lines() []string {
	if e.said == nil {
		return nil
	}
	said := strings.TrimRight(text.Printable(e.said()), "\n")
	if said == "" {
		return nil
	}
	return strings.Split(said, "\n")
}

// Outcome is Tail for an agent whose turn may only just have ended. Some write their last words a moment after they say so.
func (k Kind) Outcome(ctx context.Context, status state.Status, n int) (lines []string, found bool) {
	patience := time.Until(status.TurnEnded.Add(500 * time.Millisecond))
	proc.Await(ctx, max(0, patience), func() bool {
		last, _ := k.Tail(status.Conversation, 1)
		if len(last) == 0 {
			return true
		}
		return !strings.HasPrefix(last[0], toolMark) && !strings.HasPrefix(last[0], userMark)
	})
	return k.Tail(status.Conversation, n)
}
