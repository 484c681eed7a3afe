package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"fl/lib/state"
)

// scratchHome returns an empty HOME, with none of the variables that move the settings of Gemini CLI or Qwen Code.
func scratchHome(t *testing.T) string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, name := range []string{
		"GEMINI_CLI_HOME", "GEMINI_CLI_TRUSTED_FOLDERS_PATH", "GEMINI_RESTRICTED_MODE", "QWEN_HOME", "QWEN_CODE_TRUSTED_FOLDERS_PATH",
	} {
		t.Setenv(name, "")
	}
	return home
}

func putFile(t *testing.T, path string, lines ...string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
}

// screenTest is a screen, with its rows parted by "|", and what is read from it.
type screenTest struct {
	screen string
	want   View
	draft  bool
}

func checkScreens(t *testing.T, kind string, tests []screenTest) {
	t.Helper()
	for _, test := range tests {
		screen := strings.Split(test.screen, "|")
		if got := Named(kind).View(screen); got != test.want {
			t.Errorf("%s: got %+v, want %+v", test.screen, got, test.want)
		}
		if got := Named(kind).HasDraft(InputBox{Screen: screen}); got != test.draft {
			t.Errorf("%s: has a draft: %t", test.screen, got)
		}
	}
}

func TestGeminiScreens(t *testing.T) {
	const box = "|──| >   Type your message or @path/to/file| workspace"
	done := View{State: state.Done}
	checkScreens(t, "gemini", []screenTest{
		{screen: "Loading"},
		{screen: box, want: View{State: state.Done, Blank: true}},
		{screen: " Gemini CLI v1" + box, want: View{State: state.Done, Blank: true}},
		{screen: " > hi|✦ there"},
		{screen: "✕ old| > hi|✦ there|  1. Allow once" + box, want: done},
		{screen: strings.Repeat("  a long answer|", 20) + box, want: done},
		{screen: " > /review|✦ fine" + box, want: done},
		{screen: "✦ there|──| * draft", want: done, draft: true},
		{screen: "✦ there|──| !   Type your shell command", want: done, draft: true},
		{screen: "✦ there| ⠴ Thinking... (esc to cancel, 1s)" + box, want: View{State: state.Working}},
		{screen: "✦ there|ℹ Request cancelled." + box, want: View{State: state.Idle}},
		{screen: "✦ there| > /nosuch|✕ Unknown" + box, want: View{State: state.Idle, Local: true}},
		{screen: strings.Repeat("  a long error|", 20) + "ℹ This request failed." + box, want: View{State: state.Failed}},
		{
			screen: ` > hi|✕ [API Error: {"error":{"message":"no|  quota"}}]|ℹ This request failed.` + box,
			want:   View{State: state.Failed, Message: "API error: no quota"},
		},
		{
			screen: " > why?|╭──|│ ? Shell  ls -l │|│ ╭──╮ │|│ ╰──╯ │|│ Allow execution? │|│ ● 1. Allow once │|╰──",
			want:   View{State: state.Waiting, Message: "allow Shell ls -l"},
		},
		{screen: " ╭──| │ Do you trust it? │| ╰──", want: View{State: state.Waiting, Message: "Do you trust it?"}},
		{screen: " > why?|╭──|│ > Select Model │|╰──", want: View{State: state.Waiting, Message: "choose from a menu"}},
	})
}

func TestGeminiConversations(t *testing.T) {
	home := scratchHome(t)
	session := func(project, id string, lines ...string) {
		folder := home + "/.gemini/tmp/" + project
		putFile(t, folder+"/.project_root", "/none/"+project)
		path := folder + "/chats/session-2027-" + id[:8] + ".jsonl"
		opening := []string{`{"sessionId":"` + id + `"}`, `{"type":"user","content":[{"text":"<session_context>"}]}`}
		putFile(t, path, append(opening, lines...)...)
	}
	const prompt = `{"type":"user","content":[{"text":"list them"}]}`
	session("a", "aaaaaaaa-1", prompt,
		`{"type":"gemini","content":"Looking.","tokens":{"total":10}}`,
		`{"type":"gemini","content":"Looking.","toolCalls":[{"name":"sh","args":{"command":"ls"},"status":"scheduled"}]}`,
		`{"type":"gemini","content":"Looking.","toolCalls":[{"name":"sh","args":{"command":"ls"},"status":"success"}]}`,
		`{"type":"user","content":[{"functionResponse":{}}]}`,
		`{"type":"gemini","content":"None.","tokens":{"total":20}}`)
	session("a", "eeeeeeee-1")
	session("b", "bbbbbbbb-1", prompt, `{"$set":{"summary":"A list"}}`)

	k := Named("gemini")
	a, b := state.Conversation{ID: "aaaaaaaa-1"}, state.Conversation{ID: "bbbbbbbb-1"}
	if got := k.Refresh(a); got.Title != "list them" || got.Tokens != 20 {
		t.Errorf("got %+v", got)
	}
	if got := k.Refresh(b); got.Title != "A list" {
		t.Errorf("got %+v", got)
	}
	if got, _ := k.Tail(a, 9); !slices.Equal(got, []string{"> list them", "Looking.", "● sh: ls", "None."}) {
		t.Errorf("got %q", got)
	}
	if got, isKnown := k.Follow(b, "/none/a", time.Now().Add(time.Hour)); got != b || isKnown {
		t.Errorf("it follows a conversation from before the turn: %+v", got)
	}

	for _, test := range []struct {
		name   string
		launch Launch
		want   string
	}{
		{"its own", Launch{Conversation: a}, "--resume " + a.ID},
		{"no id", Launch{Continue: true}, "--resume " + a.ID},
		{"a first launch", Launch{}, "--session-id"},
		{"another directory's", Launch{Conversation: b, Continue: true}, "--session-id"},
		{"one with no prompt", Launch{Conversation: state.Conversation{ID: "eeeeeeee-1"}}, "--session-id"},
	} {
		test.launch.Dir = "/none/a"
		if args, _ := k.openInDirectory(test.launch); !strings.HasPrefix(strings.Join(args, " "), test.want) {
			t.Errorf("%s: got %q, want %s", test.name, args, test.want)
		}
	}
}
