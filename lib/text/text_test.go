package text_test

import (
	"strings"
	"testing"

	"fl/lib/text"
)

func TestHeadline(t *testing.T) {
	const limit = 8
	tests := []struct{ text, want string }{
		{text: "", want: ""},
		{text: "  a \t\r\n b ", want: "a b"},
		{text: "a\x1b[2J\u009bb", want: "a [2J b"},
		{text: "\x1b[1;32m\x1b[Kok\x1b[m a", want: "ok a"},
		{text: "\x1b[32mok\x1b(B\x1b[m a", want: "ok a"},
		{text: "12345678", want: "12345678"},
		{text: "123456789", want: "1234567…"},
		{text: "123456 89", want: "123456…"},
		{text: "日本語日本語日本", want: "日本語日本語日本"},
		{text: strings.Repeat("語", 1000), want: "語語語語語語語…"},
		{text: "a\xffb", want: "a\ufffdb"},
	}
	for _, test := range tests {
		if got := text.Headline(test.text, limit); got != test.want {
			t.Errorf("%.20q: got %q, want %q", test.text, got, test.want)
		}
	}
}

func TestPrintable(t *testing.T) {
	tests := []struct{ text, want string }{
		{text: "é\t語\n", want: "é\t語\n"},
		{text: "a\r\nb\rc", want: "a\nb\nc"},
		{text: "a\x1b[201~b", want: "a[201~b"},
		{text: "a\x00\x03\x7f\u009bb", want: "ab"},
	}
	for _, test := range tests {
		if got := text.Printable(test.text); got != test.want {
			t.Errorf("%q: got %q, want %q", test.text, got, test.want)
		}
	}
}
