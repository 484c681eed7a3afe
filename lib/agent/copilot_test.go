package agent

import (
	"strings"
	"testing"

	"fl/lib/state"
)

func TestCopilotHooks(t *testing.T) {
	for _, c := range []struct {
		fields  string
		state   state.State
		message string
	}{
		{`"Notification","notification_type":"permission_prompt","message":"Run command: ls"`, state.Waiting, "allow Run command: ls"},
		{`"Notification","notification_type":"elicitation_dialog","message":"Information requested"`, state.Waiting, ""},
		{`"Notification","notification_type":"agent_idle","message":"Agent m has finished"`, "", ""},
		{`"ErrorOccurred","error":{"message":"{\"message\":\"overloaded\"}"}`, "", "overloaded"},
		{`"ErrorOccurred","error":{"message":"no route {to host"}`, "", "no route {to host"},
		{`"Stop"`, state.Done, ""},
	} {
		h, err := copilotHook(strings.NewReader(`{"hook_event_name":` + c.fields + `}`))
		if err != nil || h.State() != c.state || h.Message != c.message {
			t.Errorf("%s: got %+v, %v", c.fields, h, err)
		}
	}
}

func TestCopilotScreens(t *testing.T) {
	for _, c := range []struct {
		screen  string
		state   state.State
		dialog  string
		refuses bool
	}{
		{"Why?|───|❯|───| Interactive · / commands", state.Idle, "", false},
		{"───|❯ one|  two|───| Interactive", state.Idle, "", true},
		{"───|❯|───| ◎ Working esc esc edit prompt", state.Working, "", false},
		{"───|❯|───| ◎ Working esc again to interrupt", state.Working, "", false},
		{"╻▄▄▄|┃|╹▀▀▀| Interactive", state.Idle, "", false},
		{"╻▄▄▄|┃ one|╹▀▀▀| Interactive", state.Idle, "", true},
		{"╻▄▄▄|┃ a placeholder|╹▀▀▀| Interactive · ? help", state.Idle, "", false},
		{"╻▄▄▄|┃ Execute shell command|╹▀▀▀| Shell · ? help · esc exit shell mode", state.Waiting, "choose from a menu", true},
		{" other │╻▄▄▄|       │┃|       │╹▀▀▀|       │ ← use sidebar", state.Idle, "", false},
		{" other │╻▄▄▄|       │┃|       │╹▀▀▀| n new │ → focus timeline", state.Waiting, "choose from a menu", true},
		{"───|❯|───| ◎ Loading: 1 plugin", state.Starting, "", false},
		{"╭──╮|│ Run this command? │|│ ❯ 1. Yes │|│ enter to select │|╰──╯", state.Waiting, "Run this command?", true},
		{"───| Copilot needs information.|| Which?| ❯ Red| enter accept · esc cancel|───", state.Waiting, "answer: Which?", true},
		{"Why?| ───| ❯ Search models…| ───| enter to select · esc to cancel", state.Waiting, "choose from a menu", true},
		{"a page that fl does not know", "", "", true},
	} {
		screen := strings.Split(c.screen, "|")
		shown, dialog, refuses := copilotView(screen).State, Named("copilot").Dialog(screen), copilotHasDraft(InputBox{Screen: screen})
		if shown != c.state || dialog != c.dialog || refuses != c.refuses {
			t.Errorf("%s: got %q, dialog %q and refusal %t", c.screen, shown, dialog, refuses)
		}
	}
}

func TestCopilotTrusts(t *testing.T) {
	t.Setenv("COPILOT_ALLOW_ALL", "")
	k := inScratchHome(t, "copilot", map[string]string{"config.json": "// One.\n// Two.\n" + `{"trustedFolders": ["/src/r", ""]}`})
	for repo, want := range map[string]bool{"/src/r": true, "/src/r/inner": true, "/src/r2": false, "/src": false} {
		if got := k.Trusts(repo); got != want {
			t.Errorf("%s: got %t", repo, got)
		}
	}
}

func TestCopilotOpensTheTasksOwnConversation(t *testing.T) {
	k := inScratchHome(t, "copilot", map[string]string{
		"session-state/of-a/events.jsonl": "", "session-state/of-a/workspace.yaml": "cwd: /a\n",
		"session-state/of-b/events.jsonl": "", "session-state/of-b/workspace.yaml": "cwd: '/it''s b'\n",
	})
	for _, c := range []struct {
		launch Launch
		want   string // "" for a new one
	}{
		{Launch{Dir: "/a", Continue: true, Conversation: state.Conversation{ID: "gone"}}, "gone"},
		{Launch{Dir: "/a", Continue: true}, "of-a"},
		{Launch{Dir: "/it's b", Continue: true}, "of-b"},
		{Launch{Dir: "/c", Continue: true}, ""},
		{Launch{Dir: "/a"}, ""},
	} {
		_, opened := copilotOpen(k, c.launch)
		isNew := opened.ID != "" && !strings.HasPrefix(opened.ID, "of-")
		wantedNew := c.want == "" && isNew
		if opened.ID != c.want && !wantedNew {
			t.Errorf("%+v: got %q, want %q", c.launch, opened.ID, c.want)
		}
	}
}

func TestCopilotTranscript(t *testing.T) {
	k := inScratchHome(t, "copilot", map[string]string{
		"session-state/one/workspace.yaml": "name: |-\n  list them\n  all\nuser_named: false\n",
		"session-state/one/events.jsonl": `{"type":"user.message","data":{"content":"list them"}}
{"type":"assistant.message","data":{"content":"","toolRequests":[{"name":"bash","arguments":{"command":"ls"}}]}}
{"type":"session.usage_record","data":{"usage":{"inputTokens":100,"outputTokens":20,"cacheReadTokens":70}}}
{"type":"assistant.message","data":{"content":"One."}}
{"type":"session.usage_record","agentId":"sub","data":{"usage":{"inputTokens":7}}}
{"type":"assistant.message","agentId":"sub","data":{"content":"aside"}}
`,
	})
	c := k.Refresh(state.Conversation{ID: "one"})
	lines, _ := k.Tail(c, 9)
	if c.Title != "list them" || c.Tokens != 120 || strings.Join(lines, "|") != "> list them|● bash: ls|One." {
		t.Errorf("got %+v and %q", c, lines)
	}
}
