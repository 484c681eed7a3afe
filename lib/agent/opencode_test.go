package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"fl/lib/state"
)

func TestOpencodeDraft(t *testing.T) {
	const frame = "┃|┃  Build · Model|╹▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀|"
	for _, test := range []struct {
		name, screen, before string
		want                 bool
	}{
		{name: "empty, below a message", screen: "┃  sent||┃|┃|" + frame, before: "┃  "},
		{name: "a placeholder", screen: "┃|┃  Ask anything… \"Fix\"|" + frame, before: "┃  "},
		{name: "a sidebar", screen: "┃|┃" + strings.Repeat(" ", 22) + "Context|" + frame, before: "┃  "},
		{name: "text before the cursor, in a theme with no frame", screen: "┃  draft", before: "┃  draft", want: true},
		{name: "text after the cursor", screen: "┃|┃  draft|" + frame, before: "┃  ", want: true},
		{name: "text on an earlier row", screen: "┃|┃  draft|┃|" + frame, before: "┃  ", want: true},
		{name: "shell mode", screen: "┃|┃|" + frame + "esc exit shell mode", before: "┃  ", want: true},
	} {
		box := InputBox{Screen: strings.Split(test.screen, "|"), Before: test.before}
		if got := Named("opencode").HasDraft(box); got != test.want {
			t.Errorf("%s: got %t", test.name, got)
		}
	}
}

func TestOpencodeLaunch(t *testing.T) {
	t.Setenv(opencodeViewVariable, "")
	recorded := state.Conversation{ID: "ses_1"}
	for _, test := range []struct {
		name               string
		launch             Launch
		args, paste, opens string
	}{
		{name: "first", launch: Launch{Prompt: "-x @y"}, args: "--prompt=-x @y ", opens: "[]"},
		{name: "by id", launch: Launch{Prompt: "go", Conversation: recorded}, paste: "go", opens: `["ses_1"]`},
		{name: "with no id", launch: Launch{Prompt: "go", Continue: true}, paste: "go", opens: "[true]"},
		{name: "the user's choice", launch: Launch{Args: []string{"-c"}, Conversation: recorded}, args: "-c", opens: "[]"},
	} {
		invocation, err := opencodeLaunch(Named("opencode"), test.launch)
		if err != nil {
			t.Fatal(err)
		}
		args := strings.Join(invocation.Argv[1:], " ")
		opens := gjson.Get(invocation.Files["fl-opencode/tui.json"], "plugin.0.1.[session,latest]").Raw
		if args != test.args || invocation.Paste != test.paste || opens != test.opens {
			t.Errorf("%s: got arguments %q, paste %q, and it opens %s", test.name, args, invocation.Paste, opens)
		}
	}
}

func TestOpencodeRunsOnlyTheUsersOwnRepository(t *testing.T) {
	for repo, want := range map[string]bool{"": true, "/repo": false} {
		invocation, err := opencodeLaunch(Named("opencode"), Launch{Repo: repo})
		if err != nil || slices.Contains(invocation.Env, opencodeDistrust) != want {
			t.Errorf("repository %q: got %q, %v", repo, invocation.Env, err)
		}
	}
}

func TestOpencodeKeepsTheUsersViewSettings(t *testing.T) {
	dir := t.TempDir()
	t.Setenv(opencodeViewVariable, "own.json")
	const ours = `["/fl",{"hook":"","transcripts":""}]`
	for own, want := range map[string]string{
		`broken`:                                    `{"plugin":[` + ours + `]}`,
		`{"theme":"x", /* c */}`:                    `{"theme":"x","plugin":[` + ours + `]}`,
		`{"plugin":["npm",["./p.js",{"a":1}]]}`:     `{"plugin":["npm",["` + dir + `/p.js",{"a":1}],` + ours + `]}`,
		`{"plugin":[["/t/fl-opencode/plugin.ts"]]}`: `{"plugin":[` + ours + `]}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, "own.json"), []byte(own), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := opencodeViewSettings("/fl", opencodeOptions{}, dir)
		if got = gjson.Get(got, "@ugly").Raw; err != nil || got != want {
			t.Errorf("%s: got %s, %v", own, got, err)
		}
	}
}

func TestOpencodeMakesNoPlanWithoutItsRules(t *testing.T) {
	t.Setenv(opencodeConfigVariable, "{broken")
	if invocation, err := opencodePlan(Named("opencode"), Launch{}); err == nil {
		t.Errorf("got %q", invocation.Env)
	}
}

func TestOpencodeTranscript(t *testing.T) {
	c := state.Conversation{ID: "ses_1", Transcript: filepath.Join(t.TempDir(), "ses_1.jsonl")}
	const content = `{"user":"do it"}
{"title":"Old"}
{"tool":"bash: ls"}
{"tokens":10}
{"title":"New"}
{"assistant":"one\ntwo"}
{"tokens":20}
{"assistant":"cut sh`
	if err := os.WriteFile(c.Transcript, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	c = Named("opencode").Refresh(c)
	lines, _ := Named("opencode").Tail(c, 9)
	if c.Title != "New" || c.Tokens != 20 || strings.Join(lines, "|") != "> do it|● bash: ls|one|two" {
		t.Errorf("got %+v, %q", c, lines)
	}
}
