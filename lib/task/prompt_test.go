package task

import (
	"strings"
	"testing"
)

func TestCleanPrompt(t *testing.T) {
	longest := strings.Repeat("a", MaxPrompt)
	tests := []struct{ text, want, wantErr string }{
		{text: "\ufeffone\r\ntwo\r\n", want: "one\ntwo"},
		{text: "\n\n  indented\n\nmore \n", want: "  indented\n\nmore "},
		{text: "\ufeff \t\r\n", want: ""},
		{text: longest, want: longest},
		{text: longest + "a", wantErr: "the text is over the limit of 1 MiB"},
		{text: "caf\xe9", wantErr: "the text is not UTF-8"},
		{text: "h\x00i\x00", wantErr: "the text is not UTF-8"},
	}
	for _, test := range tests {
		got, err := CleanPrompt(test.text)
		gotErr := ""
		if err != nil {
			gotErr = err.Error()
		}
		if got != test.want || gotErr != test.wantErr {
			t.Errorf("%.30q: got %.30q and error %q, want %.30q and %q", test.text, got, gotErr, test.want, test.wantErr)
		}
	}
}
