package screen

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fl/lib/dev/testkit"
)

func drawn(cols, rows int, output ...string) *Screen {
	s := New(cols, rows)
	for _, piece := range output {
		s.Write([]byte(piece))
	}
	return s
}

func TestText(t *testing.T) {
	for name, c := range map[string]struct{ output, want string }{
		"0x9C in a title":      {"\x1b]0;✳ Claude Code\a> ", ">"},
		"0x9C in a link":       {"\x1b]8;;file:///✳;x\x1b\\link\x1b]8;;\x1b\\", "link"},
		"region over the edge": {"\x1b[2;99r\x1b[4Ha\nb\x1b[L", "\n\na"},
		"side margins":         {"\x1b[?69h\x1b[2;99sa\n\n\n\n\rb", "\n\n\nb"},
		"wide at the edge":     {"一二三四五六七八九十", "一二三四五\n六七八九十"},
		"wide over the edge":   {"a一二三四五六", "a一二三四\n五六"},
		"CSI u restores":       {"a\x1b[sbc\x1b[uX", "aXc"},
		"CSI 3 J keeps screen": {"a\x1b[3J", "a"},
		"huge repeat":          {"a\x1b[2000000000b\x1b[2J\x1b[Hb", "b"},
		"endless string":       {"\x1b_G" + strings.Repeat("x", 3*maxSequence) + "\x1b\\a", "a"},
		"unread query":         {"\x1b[c\x1b[6n\x1b[?2048ha", "a"},
	} {
		var pieces []string
		for piece := range slices.Chunk([]byte(c.output), 1000) {
			pieces = append(pieces, string(piece))
		}
		if got := strings.Join(drawn(10, 4, pieces...).Lines(), "\n"); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestQueriesAreAnsweredInOrder(t *testing.T) {
	s := New(80, 24)
	s.Colours = LightColours()
	var got []string
	s.Reply = func(answer string) { got = append(got, answer) }
	s.Report = s.Reply
	s.Write([]byte("\x1b[>5u\x1b[?u\x1b]7501;?\a\x1b[c\x1b[5nab\x1b[6n\x1b[18t\x1b[?2026$p\x1b]11;?\x1b\\"))
	want := []string{"\x1b[?5u", "?", "\x1b[?62;22c", "\x1b[0n", "\x1b[1;3R", "\x1b[8;24;80t", "\x1b[?2026;2$y", "\x1b]11;rgb:ffff/ffff/ffff\x1b\\"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHistoryIsBoundedAndAShrinkKeepsThePrompt(t *testing.T) {
	s := New(20, 10)
	for i := range 3000 {
		s.Write(fmt.Appendf(nil, "%d\r\n", i))
	}
	s.Write([]byte("$ "))
	s.Resize(20, 3)
	if got := s.Styled(1 << 20); len(got) != HistoryLines+3 || !slices.Equal(got[len(got)-5:], []string{"2996", "2997", "2998", "2999", "$"}) {
		t.Errorf("%d lines, ending %q", len(got), got[len(got)-5:])
	}
}

var pieces = rapid.SliceOfN(rapid.SampledFrom([]string{
	"text ", "漢✅", "\r\n", "\r\n\r\n\r\n", "\x1b[1;31m", "\x1b[44m", "\x1b[m", "\x1b[3;2H", "\x1b[K", "\x1b[2J\x1b[H", "\x1b[2;4r", "\x1b[r",
	"\x1b[?1049h", "\x1b[?1049l", "\x1b[?1000;1006h", "\x1b[?1000l", "\x1b[?25l", "\x1b[?2004h", "\x1b=", "\x1b[>7u", "\x1b[<u", "\x1b[>4;2m",
	"\x1b]0;✳ a;b\a", "\x1b[5 q", "\x1bP+q544e\x1b\\",
	"\x1b7", "\x1b8", "\x1b(0", "\x1b(B", "\x1b)0", "\x0e", "\x0f", "\x1b[?6h\x1b[2H", "\x1b[?6l", "\x1b[1;200Hz", "\x1b[1;199H漢",
}), 0, 30)

func picture(s *Screen) []any {
	s.catchUp()
	return []any{s.rows(), s.emu.CursorPosition(), s.emu.IsAltScreen(), s.modes, fmt.Sprint(*s.kittyStack()), s.otherKeys, s.pen.String(), s.shape, s.title, s.manner}
}

// A viewer that attaches at any byte, even in the middle of a sequence, ends up with what one that saw it all has.
func TestARepaintEqualsAReplay(t *testing.T) {
	testkit.Seed(200)
	rapid.Check(t, func(t *rapid.T) {
		output := strings.Join(pieces.Draw(t, "output"), "")
		at := rapid.IntRange(0, len(output)).Draw(t, "attach at")
		repaint := string(drawn(200, 6, output[:at]).Repaint(true))
		if got, want := picture(drawn(200, 6, repaint, output[at:])), picture(drawn(200, 6, output)); !reflect.DeepEqual(got, want) {
			t.Fatalf("got  %#v\nwant %#v", got, want)
		}
	})
}

func TestUndoLeavesDefaultModes(t *testing.T) {
	testkit.Seed(200)
	rapid.Check(t, func(t *rapid.T) {
		output := strings.Join(pieces.Draw(t, "output"), "")
		output = output[:rapid.IntRange(0, len(output)).Draw(t, "detach at")]
		modes := NewModes()
		modes.Write([]byte(output))
		s := drawn(200, 6, output, string(modes.Undo()))
		if s.emu.IsAltScreen() || len(s.modes)+len(s.kitty[0])+s.otherKeys+s.shape > 0 || !s.pen.IsZero() || s.top > 1 || s.manner != (manner{}) {
			t.Fatalf("left as %+v", s.settings)
		}
	})
}

func FuzzWrite(f *testing.F) {
	f.Add([]byte("\x1b]7501;state=idle\a\x1b[1;99r\x1bM\xe2\x9c"), 3)
	f.Add([]byte(strings.Repeat("\x1b[44ma\t漢\r\n\x1b[1m\x1b]8;;x\aa line that wraps\x1b[m\r\n", 20)+"\x1b[3b\x1b[6n"), 200)
	f.Fuzz(func(t *testing.T, output []byte, cut int) {
		var whole, parts []string
		a, b := New(8, 4), New(8, 4)
		a.Report, b.Report = func(r string) { whole = append(whole, r) }, func(r string) { parts = append(parts, r) }
		a.Write(output)
		cut = min(max(cut, 0), len(output))
		b.Write(output[:cut])
		b.Write(output[cut:])
		if b.Repaint(true); len(output) < maxSequence && !slices.Equal(whole, parts) {
			t.Errorf("reports %q, but %q when cut", whole, parts)
		}
		both := newTwins(8, 4, 100)
		both.write(output[:cut])
		both.write(output[cut:])
		both.compareAll(t)
	})
}
