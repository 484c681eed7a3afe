package agent

import (
	"slices"
	"testing"

	"fl/lib/state"
)

func TestQwenScreens(t *testing.T) {
	const box = "|  ──|  >   Type your message or @path/to/file|  ── Ask permissions ──"
	checkScreens(t, "qwen", []screenTest{
		{screen: "  ┌──┐|  │ Qwen Code │|  └──┘"},
		{screen: "  > hi  █|  ◆ there|    - a list  █" + box, want: View{State: state.Done}},
		{screen: "  ◆ there|  ──|  > draft|  ──", want: View{State: state.Done}, draft: true},
		{screen: "  ◆ there" + box + "|  Enter to steer", want: View{State: state.Working}},
		{screen: "  ◆ there|  - Shell ls" + box, want: View{State: state.Idle}},
		{screen: "  > hi|  ✕ no  █|    quota" + box, want: View{State: state.Failed, Message: "no quota"}},
		{
			screen: "  > hi|  ? Shell ls ←  █|   Allow execution?|   › 1. Yes, allow once",
			want:   View{State: state.Waiting, Message: "allow Shell ls"},
		},
		{
			screen: "  > hi|  ? AskUserQuestion ←|   Which colour?  █|   ❯ 1. Red",
			want:   View{State: state.Waiting, Message: "Which colour?"},
		},
		{screen: "  > why?|    │ Enter to select │|  ──|  ❯|  ──", want: View{State: state.Waiting, Message: "choose from a menu"}},
	})
}

func TestQwenTranscript(t *testing.T) {
	path := scratchHome(t) + "/.qwen/projects/-none-a-b/chats/id.jsonl"
	putFile(t, path,
		`{"sessionId":"id","cwd":"/none/a.b","type":"user","message":{"parts":[{"text":"list them"}]}}`,
		`{"type":"system","message":{"role":"user","parts":[{"text":"<system-reminder>"}]}}`,
		`{"type":"assistant","message":{"parts":[{"text":"Hm","thought":true},{"functionCall":{"name":"sh","args":{"command":"ls"}}}]}}`,
		`{"type":"system","subtype":"custom_title","systemPayload":{"customTitle":"A list","titleSource":"auto"}}`,
		`{"type":"assistant","message":{"parts":[{"text":"None."}]},"usageMetadata":{"totalTokenCount":20}}`)
	k, c := Named("qwen"), state.Conversation{ID: "id"}
	if got := k.Refresh(c); got.Title != "A list" || got.Named || got.Tokens != 20 {
		t.Errorf("got %+v", got)
	}
	if got, _ := k.Tail(c, 9); !slices.Equal(got, []string{"> list them", "● sh: ls", "None."}) {
		t.Errorf("got %q", got)
	}
	for dir, want := range map[string]int{"/none/a.b": 1, "/none/a/b": 0} {
		if got := qwenConversations(k.homeDir(), dir); len(got) != want {
			t.Errorf("%s: got %+v", dir, got)
		}
	}
}
