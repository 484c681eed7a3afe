package agent

import (
	"bytes"
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"fl/lib/fsutil"
	"fl/lib/proc"
	"fl/lib/state"
	"fl/lib/text"
)

// entry is what one line of a transcript says.
type entry struct {
	tokens   int
	title    string
	named    bool
	endsTurn bool
	failure  string
	said     func() string
}

const toolMark = "● "

func quoted(text string) string {
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	return "\n> " + strings.ReplaceAll(text, "\n", "\n> ")
}

// locate returns the conversation's transcript, or "" if it has none yet.
// A hook can name the wrong file after a directory has moved, so the path is checked.
func locate(d dialect, c state.Conversation) string {
	switch {
	case c.ID == "" || strings.ContainsAny(c.ID, `/*?[\`):
		return ""
	case fsutil.Exists(c.Transcript):
		return c.Transcript
	}
	return d.transcript(c.ID)
}

// Refresh brings a conversation's title and tokens up to date. It reads only what the transcript has gained,
// from the end, and only as much of that as it needs.
func (k Kind) Refresh(c state.Conversation) state.Conversation {
	if k.dialect == nil {
		return c
	}
	path := locate(k.dialect, c)
	if path == "" {
		return c
	}
	if path != c.Transcript {
		c.Transcript, c.Read = path, 0
	}
	// Titles are written again from time to time, so one is looked for only this far from the end.
	const titleReach = 4 << 20
	var counted, titled, named bool
	c.Read, _ = readBackward(path, c.Read, k.dialect.markers(), func(line []byte, depth int64) bool {
		if counted && !bytes.Contains(line, []byte(`-title"`)) {
			return depth < titleReach
		}
		e := k.dialect.entry(line)
		if e.tokens > 0 && !counted {
			c.Tokens, counted = e.tokens, true
		}
		if e.title != "" && (e.named && !named || !titled && !c.Named) {
			c.Title, c.Named, titled, named = e.title, e.named, true, e.named
		}
		return !counted || !named
	})
	k.dialect.retitle(&c)
	c.Title = text.Headline(c.Title, text.MaxMessage)
	return c
}

// Failure returns the error with which the conversation's last turn ended, if the transcript gives one.
func (k Kind) Failure(c state.Conversation) (failure string) {
	if k.dialect != nil {
		_, _ = readBackward(c.Transcript, 0, k.dialect.markers(), func(line []byte, depth int64) bool {
			e := k.dialect.entry(line)
			failure = e.failure
			return !e.endsTurn && depth < chunk
		})
	}
	return text.Headline(failure, text.MaxMessage)
}

// Tail returns the last n lines of a conversation, and whether it has a transcript.
func (k Kind) Tail(c state.Conversation, n int) (lines []string, found bool) {
	if k.dialect == nil {
		return nil, false
	}
	_, err := readBackward(locate(k.dialect, c), 0, k.dialect.markers(), func(line []byte, _ int64) bool {
		if e := k.dialect.entry(line); e.said != nil {
			if said := strings.TrimRight(text.Printable(e.said()), "\n"); said != "" {
				for _, text := range slices.Backward(strings.Split(said, "\n")) {
					lines = append(lines, text)
				}
			}
		}
		return len(lines) < n
	})
	lines = lines[:min(n, len(lines))]
	if slices.Reverse(lines); len(lines) > 0 && lines[0] == "" {
		lines = lines[1:]
	}
	return lines, err == nil
}

// Outcome is Tail for an agent whose turn may only just have ended: Claude writes its last words a moment after it says so.
func (k Kind) Outcome(ctx context.Context, status state.Status, n int) (lines []string, found bool) {
	proc.Await(ctx, max(0, time.Until(status.TurnEnded.Add(500*time.Millisecond))), func() bool {
		last, _ := k.Tail(status.Conversation, 1)
		return len(last) == 0 || !strings.HasPrefix(last[0], toolMark) && !strings.HasPrefix(last[0], "> ")
	})
	return k.Tail(status.Conversation, n)
}

const chunk = 64 << 10

// readBackward calls visit with the lines that start at or after from, last first, until it returns false.
// Depth is how far a line ends from the end of the file. A line without a marker near either end is passed
// over unread, however long. The result is the offset after the last whole line.
func readBackward(path string, from int64, markers []string, visit func(line []byte, depth int64) bool) (int64, error) {
	info, err := os.Stat(path)
	if err != nil || info.Size() == from {
		return from, err
	}
	f, err := os.Open(path)
	if err != nil {
		return from, err
	}
	defer f.Close()
	size := info.Size()
	if from > size { // it was rewritten
		from = 0
	}
	w := window{file: f, buf: make([]byte, 0, min(chunk, size-from))}
	next := int64(-1)
	for end := size; end >= from; {
		start, err := w.lineStart(from, end)
		if err != nil {
			return from, err
		}
		if next < 0 {
			next = start
		}
		if w.marked(start, end, markers) && !visit(w.read(start, end), size-end) {
			break
		}
		end = start - 1
	}
	return next, nil
}

// window is the part of a file that was last read.
type window struct {
	file   io.ReaderAt
	buf    []byte
	offset int64
}

// lineStart returns the start of the line that ends at end, looking no further back than from.
func (w *window) lineStart(from, end int64) (int64, error) {
	for end > from {
		if end <= w.offset || end > w.offset+int64(len(w.buf)) {
			w.offset = max(from, end-chunk)
			w.buf = w.buf[:end-w.offset]
			if _, err := w.file.ReadAt(w.buf, w.offset); err != nil {
				return 0, err
			}
		}
		// IndexByte is vectorised and LastIndexByte is not, which tells on a line of many megabytes.
		if part := w.buf[:end-w.offset]; bytes.IndexByte(part, '\n') >= 0 {
			return w.offset + int64(bytes.LastIndexByte(part, '\n')) + 1, nil
		}
		end = w.offset
	}
	return from, nil
}

func (w *window) read(start, end int64) []byte {
	if start >= w.offset && end <= w.offset+int64(len(w.buf)) {
		return w.buf[start-w.offset : end-w.offset]
	}
	line := make([]byte, end-start)
	n, _ := w.file.ReadAt(line, start) // a short line fails to parse, and is skipped
	return line[:n]
}

func (w *window) marked(start, end int64, markers []string) bool {
	const edge = 4 << 10
	head, tail := w.read(start, min(end, start+edge)), w.read(max(start, end-edge), end)
	return slices.ContainsFunc(markers, func(marker string) bool {
		return bytes.Contains(head, []byte(marker)) || bytes.Contains(tail, []byte(marker))
	})
}
