package screen

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fl/lib/dev/testkit"
)

// twins are two screens that get the same output. The slow one has x/vt emulate every byte, line feeds too, at once.
type twins struct {
	fast, slow         *Screen
	fastSaid, slowSaid []string
	owed               []byte // to the slow one
}

type failer interface {
	Fatalf(format string, args ...any)
}

func newTwins(cols, rows, backlogLimit int) *twins {
	w := &twins{fast: New(cols, rows), slow: New(cols, rows)}
	w.fast.backlogLimit = backlogLimit
	listen(w.fast, &w.fastSaid)
	listen(w.slow, &w.slowSaid)
	return w
}

func listen(s *Screen, said *[]string) {
	s.Reply = func(answer string) { *said = append(*said, answer) }
	s.Retitled = s.Reply
	s.Report = func(body string) {
		s.Reply(body)
		if body == "state=done" { // as the holder does
			s.Reply(strings.Join(s.Lines(), "\n"))
		}
	}
}

// write cuts the slow screen's output only where the fast one has drawn all, since x/vt loses a combining mark at a cut.
func (w *twins) write(output []byte) {
	w.fast.Write(output)
	w.owed = append(w.owed, output...)
	if len(w.fast.backlog) == 0 {
		w.feedSlow()
	}
}

func (w *twins) feedSlow() {
	s := w.slow
	text := func(text []byte) {
		for line := range bytes.Lines(text) {
			s.drawLine(line)
		}
	}
	s.filter.feed(w.owed, text, func(body string) {
		s.osc(body)
		s.emulate(s.backlog) // a link
		s.backlog = nil
	})
	w.owed = nil
}

// compare reads both screens in one way. All that they have to say must have been said before that.
func (w *twins) compare(t failer, read func(*Screen) any) {
	w.feedSlow()
	if !slices.Equal(w.fastSaid, w.slowSaid) {
		t.Fatalf("said %q\nwant %q", w.fastSaid, w.slowSaid)
	}
	if got, want := read(w.fast), read(w.slow); !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %#v\nwant %#v", got, want)
	}
}

func (w *twins) compareAll(t failer) {
	w.compare(t, func(s *Screen) any {
		repaint := string(s.Repaint(true))
		repeated := *field[rune](s.emu, "lastChar")
		return append(picture(s), repaint, strings.Join(s.history, "\n"), s.markedRows(), *s.showing().cursor, s.wrapIsPending(), repeated, s.displaced)
	})
}

var (
	plainPieces = []string{
		"\r\n", "\r\n", "\r\n", "\r\n", "\r\n", "\r\n", "\n", "\r", "\t", "\b", "\a", "a", "word ", "just ten..", "and then a line that wraps more than once",
		"é", "e\u0301", "\u0301", "漢字", "✅", "👩‍💻", "1️⃣", "│─", "\u0085", "[?6", "50%\r99%\r",
		"\x1b[m", "\x1b[0m", "\x1b[1;31m", "\x1b[44m", "\x1b[49m", "\x1b[22;39m", "\x1b[4:3m", "\x1b[38;5;208m", "\x1b[48;2;1;2;3m", "\x1b[38;2m",
		"\x1b[K", "\x1b[1K", "\x1b[2K", "\x1b[G", "\x1b[99G", "\x1b[3C", "\x1b[8D",
		"\x1b]8;;http://a/é\a", "\x1b]8;id=1;b\x1b\\", "\x1b]8;;\a", "\x1b]7501;state=working\a", "\x1b]2;one\a", "\x1b]2;two\a", "\x1b]9;note\a",
	}
	otherPieces = []string{
		"\x1b[H", "\x1b[2;3H", "\x1b[99H", "\x1b[A", "\x1bM", "\x1b[2J", "\x1b[3J", "\x1b[2S", "\x1b[L", "\x1b[3b", "\x1bc", "\v", "\x7f",
		"\x1b[2;3r", "\x1b[1;2r\x1b[99H", "\x1b[r", "\x1b[?1049h", "\x1b[?1049l", "\x1b[?1048h", "\x1b[?1048l", "\x1b7", "\x1b8", "\x1b[u",
		"\x1b[?6h", "\x1b[?6l", "\x1b[?7l", "\x1b[?7h", "\x1b[4h", "\x1b[4l", "\x1b[20h", "\x1b[20l", "\x1b[?2004h", "\x1b[>4;2m",
		"\x1b(0", "\x1b(B", "\x1b)0\x0e", "\x0f", "\x1b*0\x1bn", "\x1b*0\x8e", "\x1b[3g", "\x1b[3G\x1bH", "\x88",
		"\x1b[6n", "\x1b[c", "\x1b]11;?\a", "\x1b]7501;state=done\a", "\x1b]8;x\a", "\x1bP+q\x1b\\",
		"\xff", "\xe2", "\xf0\x9f", "\x9b", "\x9b6", "n", "\x1b[3", "\x1b",
	}
	readers = []func(*Screen) any{
		func(s *Screen) any { return s.Lines() },
		func(s *Screen) any { return s.Styled(0) },
		func(s *Screen) any { return s.Styled(7) },
		func(s *Screen) any { return s.Styled(HistoryLines) },
		func(s *Screen) any { return string(s.Repaint(false)) },
		func(s *Screen) any { return string(s.Overlay("")) },
		func(s *Screen) any { return fmt.Sprint(s.AroundCursor()) },
		func(s *Screen) any { return s.Pastes() },
	}
)

func some(t *rapid.T, pieces []string, most int) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, most).Draw(t, "pieces"), "")
}

// logOf returns plain lines: a few, some screenfuls or, now and then, more than the history holds.
func logOf(t *rapid.T) string {
	times := rapid.SampledFrom([]int{1, 1, 2, 3, 5, 8, 8, 20, 20, 40, HistoryLines / 2}).Draw(t, "times")
	log := some(t, plainPieces, 20)
	log += strings.Repeat(some(t, plainPieces, 10)+"\r\n", times)
	for range rapid.IntRange(0, 8).Draw(t, "last lines") {
		log += some(t, plainPieces, 3) + "\r\n"
	}
	return log + some(t, plainPieces, 3)
}

func TestAFloodDrawsAsATrickleDoes(t *testing.T) {
	testkit.Seed(400)
	rapid.Check(t, func(t *rapid.T) {
		width, height := rapid.IntRange(2, 14), rapid.IntRange(1, 6)
		limit := rapid.SampledFrom([]int{300, 2000, 60, maxBacklog}).Draw(t, "backlog")
		w := newTwins(width.Draw(t, "cols"), height.Draw(t, "rows"), limit)
		for range rapid.IntRange(1, 5).Draw(t, "rounds") {
			output := some(t, otherPieces, 3) + logOf(t)
			for piece := range slices.Chunk([]byte(output), rapid.IntRange(1, 500).Draw(t, "read size")) {
				w.write(piece)
			}
			switch rapid.IntRange(0, 4).Draw(t, "then") {
			case 1, 2:
				w.compare(t, rapid.SampledFrom(readers).Draw(t, "reader"))
			case 3:
				cols, rows := width.Draw(t, "cols"), height.Draw(t, "rows")
				w.feedSlow()
				w.fast.Resize(cols, rows)
				w.slow.Resize(cols, rows)
			}
		}
		w.compareAll(t)
	})
}

// Each of these changes how plain lines are drawn, which the random streams hit too seldom.
func TestAFloodAfterEachSequence(t *testing.T) {
	log := strings.Repeat("q\tq\nq 漢 a line that wraps\r\n\x1b[1m", 12)
	for _, sequence := range otherPieces {
		for _, ending := range []string{"", strings.Repeat("漢\r\n", 6) + "\x1b[3b"} {
			w := newTwins(12, 4, 200)
			w.write([]byte("\x1b[31mone\r\ntwo\r\nthree\r\nfour\x1b[2H" + sequence))
			w.write([]byte(log + ending))
			t.Run(fmt.Sprintf("%q", sequence), func(t *testing.T) { w.compareAll(t) })
		}
	}
}

func TestAFloodIsSkippedAndLittleIsKept(t *testing.T) {
	for name, c := range map[string]struct {
		line        string
		mostUndrawn int
	}{
		"coloured":   {line: "\x1b[32mok\x1b[39m é 漢 \x1b]8;;x\alink\x1b]8;;\a\x1b[K\x1b]7501;state=working\a\r\n", mostUndrawn: 300 << 10},
		"long lines": {line: strings.Repeat("a long line\t", 500) + "\r\n", mostUndrawn: 300 << 10},
		"progress":   {line: strings.Repeat("\r"+strings.Repeat("\a", 100)+"50%", 20) + "\r\n", mostUndrawn: maxUndrawn},
	} {
		s := New(80, 24)
		for i := range 3 * maxUndrawn / 2 / len(c.line) {
			s.Write([]byte(c.line))
			if i%100 == 0 && i < 1000 {
				s.Lines()
			}
		}
		s.Lines()
		if undrawn := s.earlier.undrawn; undrawn == 0 || undrawn > c.mostUndrawn || cap(s.backlog) > 2*maxBacklog {
			t.Errorf("%s: %d bytes of history are undrawn, and the backlog has room for %d", name, undrawn, cap(s.backlog))
		}
		s.recall(HistoryLines)
		if want := min(HistoryLines, 3*maxUndrawn/2/len(c.line)-23); name != "long lines" && len(s.history) != want {
			t.Errorf("%s: %d rows of history, want %d", name, len(s.history), want)
		}
	}
}

// x/vt restores a cursor to where it was saved, even if the screen has shrunk since.
func TestALongLineFromACursorBeyondTheEdge(t *testing.T) {
	for _, mode := range []string{"1048", "1049"} {
		for _, column := range []int{10, 11, 30} {
			w := newTwins(40, 4, maxBacklog)
			w.write(fmt.Appendf(nil, "\x1b[%dG\x1b[?%[2]sh\x1b[?%[2]sl\n", column, mode))
			w.compareAll(t)
			w.fast.Resize(10, 4)
			w.slow.Resize(10, 4)
			w.write([]byte("\x1b[?" + mode + "l"))
			w.write([]byte("a line that is longer than the screen is wide"))
			w.compareAll(t)
		}
	}
}
