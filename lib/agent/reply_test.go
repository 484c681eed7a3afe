package agent

import (
	"os"
	"path/filepath"
	"testing"

	"fl/lib/state"
)

func TestReplyAfterIsNeverAnEarlierTurns(t *testing.T) {
	c := state.Conversation{ID: "id", Transcript: filepath.Join(t.TempDir(), "id.jsonl")}
	var transcript string
	var taken Bookmark
	for _, step := range []struct{ added, want string }{
		{added: `{"user":"one"}` + "\n"},
		{added: `{"assistant":"I will look"}` + "\n" + `{"tool":"bash: ls"}` + "\n"},
		{added: `{"assistant":"\u001b[32mfirst\u001b[0m\n\n> quoted"}` + "\n" + `{"tokens":5}` + "\n", want: "first\n\n> quoted"},
		{added: `{"title":"the next turn is not written yet"}` + "\n"},
		{added: `{"user":"two"}` + "\n" + `{"assistant":"sec`},
		{added: `ond"}` + "\n", want: "second"},
	} {
		transcript += step.added
		if err := os.WriteFile(c.Transcript, []byte(transcript), 0o600); err != nil {
			t.Fatal(err)
		}
		got, end := Named(opencode.name).ReplyAfter(c, taken)
		if got != step.want {
			t.Errorf("after %q: got %q, want %q", step.added, got, step.want)
		}
		if got != "" {
			taken = end
		}
	}
}
