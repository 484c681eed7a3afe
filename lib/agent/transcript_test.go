package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"fl/lib/state"
)

func answer(model, text string, tokens int) string {
	return fmt.Sprintf(`{"message":{"content":[{"type":"text","text":%q}],"model":%q,"usage":{"input_tokens":%d,"cache_read_input_tokens":1}},"type":"assistant"}`+"\n", text, model, tokens-1)
}

func TestRefreshFollowsAGrowingTranscript(t *testing.T) {
	c := state.Conversation{ID: "id", Transcript: filepath.Join(t.TempDir(), "id.jsonl")}
	var content string
	for _, step := range []struct{ adds, want string }{
		{`{"type":"ai-title","aiTitle":"Old"}` + "\n" + `{"type":"ai-title","aiTitle":"New\u001b"}` + "\n" + answer("m", "a", 10), "New 10"},
		{answer("m", strings.Repeat("long ", chunk), 20) + `{"type":"unknown","assistant":[` + "\n", "New 20"},
		{answer("<synthetic>", "API Error", 1), "New 20"},
		{`{"type":"custom-title","customTitle":"Mine"}` + "\n" + `{"type":"ai-title","aiTitle":"Later"}` + "\n", "Mine 20"},
		{`{"type":"ai-title","aiTitle":"Later still"}` + "\n" + `{"type":"system","subtype":"compact_boundary","compactMeta`, "Mine 20"},
		{`data":{"postTokens":5}}` + "\n", "Mine 5"},
	} {
		content += step.adds
		if err := os.WriteFile(c.Transcript, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if c = Named("claude").Refresh(c); fmt.Sprint(c.Title, " ", c.Tokens) != step.want {
			t.Fatalf("got %+v, want %s", c, step.want)
		}
	}
}

func TestAHugeTranscriptIsReadFromItsTail(t *testing.T) {
	c := state.Conversation{ID: "id", Transcript: filepath.Join(t.TempDir(), "id.jsonl")}
	f, _ := os.Create(c.Transcript)
	defer f.Close()
	if _, err := f.WriteAt([]byte("\n"+answer("m", "one\ntwo", 7)), 500<<20); err != nil {
		t.Fatal(err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	c = Named("claude").Refresh(c)
	lines, _ := Named("claude").Tail(c, 200)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; c.Tokens != 7 || !slices.Equal(lines, []string{"one", "two"}) || used > 1<<20 {
		t.Errorf("tokens %d, lines %q, %d bytes used", c.Tokens, lines, used)
	}
}

func FuzzEntry(f *testing.F) {
	f.Add(answer("m", "\x1b[31m", 2))
	f.Add(`{"type":"event_msg","payload":{"type":"item_completed","item":{"command":["ls"]}}}`)
	f.Fuzz(func(t *testing.T, content string) {
		c := state.Conversation{ID: "id", Transcript: filepath.Join(t.TempDir(), "id.jsonl")}
		_ = os.WriteFile(c.Transcript, []byte(content), 0o600)
		for _, kind := range []Kind{Named("claude"), Named("codex")} {
			lines, _ := kind.Tail(c, 5)
			if shown := strings.Join(lines, "") + kind.Refresh(c).Title; strings.Contains(shown, "\x1b") || len(lines) > 5 {
				t.Errorf("shown: %q", shown)
			}
		}
	})
}

func TestATitleHasNoTerminalCodes(t *testing.T) {
	const pasted = `"\u001b[?25l\u001b[1G\u001b]8;;http://x/y\u0007FAIL\u001b]8;;\u0007\u001b(B\u001b[m in login"`
	for kind, line := range map[string]string{
		"claude": `{"type":"ai-title","aiTitle":` + pasted + `}`,
		"pi":     `{"type":"message","message":{"role":"user","content":` + pasted + `}}`,
	} {
		c := state.Conversation{ID: "id", Transcript: filepath.Join(t.TempDir(), "id.jsonl")}
		if err := os.WriteFile(c.Transcript, []byte(line+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := Named(kind).Refresh(c).Title; got != "FAIL in login" {
			t.Errorf("%s: got %q", kind, got)
		}
	}
}
