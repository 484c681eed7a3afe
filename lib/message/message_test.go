package message

import (
	"slices"
	"testing"
)

func TestParse(t *testing.T) {
	stderr := `{"note":"removed a; to bring it back","undo":"fl undo"}
{"note":"two\nlines","failed":true}
{"hint":"fl ls"}

ssh: Connection refused
fl: from an earlier release
{"snapshot":"8df9"}`
	want := []Message{
		{Note: "removed a; to bring it back", Undo: "fl undo"},
		{Note: "two\nlines", Failed: true},
		{Hint: "fl ls"},
		{Note: "ssh: Connection refused"},
		{Note: "from an earlier release"},
		{Snapshot: "8df9"},
	}
	if got := Parse([]byte(stderr)); !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
