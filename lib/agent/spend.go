package agent

import (
	"bytes"
	"io"
	"time"

	"github.com/tidwall/gjson"

	"fl/lib/state"
)

// Spend is what a line of a transcript, or a status line, says of usage. Most give only a part.
type Spend struct {
	Response string      `json:"response,omitempty"` // an id. Lines that share one tell of the same response
	Time     time.Time   `json:"time,omitzero"`
	Usage    state.Usage `json:"usage,omitzero"` // of that response

	// Total is the conversation's cost so far in dollars, if HasTotal. A resume or a fork goes on from the last in the transcript.
	Total    float64 `json:"total,omitempty"`
	HasTotal bool    `json:"has_total,omitempty"`

	Windows   state.Windows `json:"windows,omitzero"`
	Subagents []string      `json:"subagents,omitempty"` // the ids of conversations that it has started
}

// spendFormat is how a kind's transcripts tell of usage.
type spendFormat struct {
	markers []string // any line that read cares for has one of these near its start or end
	read    func(line gjson.Result) Spend

	// These are optional.
	totalMarker    string                         // every line with a total has it
	subagentFolder func(transcript string) string // holds the transcripts of a conversation's subagents
}

// Format returns the name of the built-in kind whose transcripts the kind writes, or "" if it writes none.
func (k Kind) Format() string {
	if k.profile.transcripts.entry == nil {
		return ""
	}
	return k.profile.name
}

// Transcript returns the path of a conversation's transcript, or "" if it has none.
func (k Kind) Transcript(c state.Conversation) string { return k.locate(c) }

// SubagentTranscripts returns the transcripts that the kind keeps beside a conversation's own.
func (k Kind) SubagentTranscripts(transcript string) []string {
	folder := k.profile.transcripts.spend.subagentFolder
	if folder == nil {
		return nil
	}
	return filesBelow(folder(transcript), ".jsonl")
}

// ReadSpends calls visit with each whole line of a transcript that may tell of usage, and returns how many bytes it got through.
// It stops soon after most bytes.
func (k Kind) ReadSpends(transcript io.Reader, most int64, visit func(Spend)) (int64, error) {
	format := k.profile.transcripts.spend
	return readForward(transcript, func(lines []byte) bool {
		for line := range bytes.Lines(lines) {
			if !hasMarker(line, format.markers) || !gjson.ValidBytes(line) {
				continue
			}
			spend := format.read(gjson.ParseBytes(line))
			if spend.Response == "" {
				spend.Response = string(line)
			}
			visit(spend)
		}
		most -= int64(len(lines))
		return most > 0
	})
}

// SavedTotal returns the cost from which a resume or a fork of a transcript would go on.
func (k Kind) SavedTotal(transcript string) float64 {
	format := k.profile.transcripts.spend
	if format.totalMarker == "" {
		return 0
	}
	var last Spend
	_, _ = readBackward(transcript, 0, []string{format.totalMarker}, func(line []byte, _ int64) bool { // unread, it has saved none
		last = format.read(gjson.ParseBytes(line))
		return !last.HasTotal
	})
	return last.Total
}

// usageOfWhole returns a usage whose input was given with the cached tokens in it.
func usageOfWhole(input, cached, output int64) state.Usage {
	return state.Usage{Input: max(0, input-cached), Cached: cached, Output: output}
}
