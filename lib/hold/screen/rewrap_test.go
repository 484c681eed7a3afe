package screen

import (
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"fl/lib/dev/testkit"
)

func TestANarrowSizeWrapsLinesAndAWideOneJoinsThem(t *testing.T) {
	s := drawn(20, 5, "\x1b[31mShall I drop it?\x1b[m [y] ")
	s.Resize(8, 5)
	s.Write([]byte("yes\r\nwritten narrow"))
	if want := []string{"Shall I ", "drop it?", " [y] yes", "written ", "narrow"}; !slices.Equal(s.Lines(), want) {
		t.Errorf("narrow: got %q", s.Lines())
	}
	s.Resize(30, 5)
	s.Write([]byte("!"))
	if want := []string{"Shall I drop it? [y] yes", "written narrow!"}; !slices.Equal(s.Lines(), want) {
		t.Errorf("wide: got %q", s.Lines())
	}
}

func TestTheLastLineIsWholeThoughItWraps(t *testing.T) {
	for written, want := range map[string]string{
		"":                       "",
		"first\r\nlast\r\n\r\n":  "last",
		"0123456789\r\nlast\r\n": "last",
		"first\r\n\x1b[31mno such flag: --colour\x1b[m\r\n": "no such flag: --colour",
		"a space a t the edge\r\n":                          "a space a t the edge",
	} {
		if got := drawn(10, 6, written).LastLine(); got != want {
			t.Errorf("after %q: got %q, want %q", written, got, want)
		}
	}
}

func TestTheMainScreenSurvivesAResizeBehindTheAlternateOne(t *testing.T) {
	s := drawn(20, 4, "a line of some width\r\n$ \x1b[?1049heditor")
	s.Resize(6, 4)
	s.Resize(20, 4)
	s.Write([]byte("\x1b[?1049lls"))
	if want := []string{"a line of some width", "$ ls"}; !slices.Equal(s.Lines(), want) {
		t.Errorf("got %q", s.Lines())
	}
}

func TestALineThatScrolledAwayWhileNarrowIsWhole(t *testing.T) {
	s := drawn(5, 2, "one long line\r\nb\r\nc")
	if got := s.Styled(10); !slices.Equal(got, []string{"one long line", "b", "c"}) {
		t.Errorf("got %q", got)
	}
}

func TestAfterAnyResizesTheScreenComesBack(t *testing.T) {
	testkit.Seed(200)
	words := rapid.SliceOfN(rapid.SampledFrom([]string{"word", " ", "漢字", "\x1b[1;32mgreen\x1b[m"}), 0, 6)
	rapid.Check(t, func(t *rapid.T) {
		s := New(40, 8)
		for range rapid.IntRange(1, 12).Draw(t, "lines") {
			s.Write([]byte("\r\n" + strings.Join(words.Draw(t, "line"), "")))
		}
		text := func() string { return ansi.Strip(strings.Join(s.Styled(HistoryLines), "\n")) }
		before, cursor := text(), s.emu.CursorPosition()
		for range rapid.IntRange(1, 3).Draw(t, "resizes") {
			s.Resize(rapid.IntRange(4, 60).Draw(t, "cols"), rapid.IntRange(2, 8).Draw(t, "rows"))
		}
		s.Resize(40, 8)
		if text() != before || s.emu.CursorPosition() != cursor {
			t.Fatalf("got %q at %v, want %q at %v", text(), s.emu.CursorPosition(), before, cursor)
		}
	})
}

func TestWideCharactersThatWereWrittenNarrowComeBack(t *testing.T) {
	const line = "一二三四五六七八九十"
	for _, cols := range []int{7, 10, 11} {
		s := drawn(cols, 5, line+"\r\n")
		s.Resize(40, 5)
		if got := s.Lines(); !slices.Equal(got, []string{line}) {
			t.Errorf("at %d columns: got %q", cols, got)
		}
	}
}
