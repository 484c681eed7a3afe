package agent

import (
	"io"
	"slices"
	"strings"
)

// Speaker is who a line of a conversation is from.
type Speaker string

// The speakers.
const (
	ByUser  Speaker = "user"
	ByAgent Speaker = "agent"
	ByTool  Speaker = "tool" // the agent's call of one
)

// Said is a line of a conversation, as the user saw it.
type Said struct {
	By   Speaker
	Text string
}

// Sieve calls keep with those of a block's lines of JSON that are worth decoding.
type Sieve func(lines []byte, keep func(line []byte))

// ReadSaid calls visit with what was said in the lines of a transcript that pass the sieve, until it returns false.
func (k Kind) ReadSaid(transcript io.Reader, sieve Sieve, visit func(Said) bool) error {
	format := k.profile.transcripts
	var previous []Said
	goOn := true
	keep := func(line []byte) {
		if !goOn || !format.maySpeak(line) {
			return
		}
		said := format.entry(line).spoken()
		if format.repeats && slices.Equal(said, previous) {
			return
		}
		previous = said
		for _, one := range said {
			goOn = goOn && visit(one)
		}
	}
	_, err := readForward(transcript, func(lines []byte) bool {
		sieve(lines, keep)
		return goOn
	})
	return err
}

func (f transcriptFormat) maySpeak(line []byte) bool {
	if f.isSilent != nil && f.isSilent(line) {
		return false
	}
	return hasMarker(line, f.markers)
}

// spoken returns an entry's lines without their marks.
func (e entry) spoken() (said []Said) {
	lines := e.lines()
	isQuoted := len(lines) > 1 && lines[0] == "" && strings.HasPrefix(lines[1], userMark)
	by := ByAgent
	for _, line := range lines {
		switch {
		case isQuoted:
			by, line = ByUser, strings.TrimPrefix(line, userMark)
		case strings.HasPrefix(line, toolMark): // a command may go on for more lines
			by, line = ByTool, strings.TrimPrefix(line, toolMark)
		}
		if line != "" {
			said = append(said, Said{By: by, Text: line})
		}
	}
	return said
}
