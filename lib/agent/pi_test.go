package agent

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fl/lib/fsutil"
	"fl/lib/state"
)

// inScratchHome returns a built-in kind whose folder of settings holds only the given files.
func inScratchHome(t *testing.T, name string, files map[string]string) Kind {
	t.Helper()
	k := Named(name)
	k.Home = t.TempDir()
	for path, content := range files {
		if err := fsutil.Replace(filepath.Join(k.Home, path), []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	return k
}

func TestPiTrustsAWorktreeAsItDoesTheRepository(t *testing.T) {
	for _, c := range []struct{ answers, repo, want string }{
		{`{}`, "/src/r", ""},
		{`{"/src/r": true}`, "/src/r", "--approve"},
		{`{"/": true}`, "/src/r", "--approve"},
		{`{"/src/r": null}`, "/src/r", ""},
		{`{"/src/r2": true}`, "/src/r", ""},
		{`{"/src": true, "/src/r": false}`, "/src/r", "--no-approve"},
		{`{"/src": false, "/src/r": true}`, "/src/r", "--approve"},
		{`{"/src/r": true, "/src/r.worktrees": false}`, "/src/r", ""},
		{`{"/src/r": true}`, "", ""},
		{`{"/src": true}`, "", "--no-approve"},
		{`{"/src/r.worktrees/a": true}`, "", ""},
	} {
		k := inScratchHome(t, "pi", map[string]string{"trust.json": c.answers})
		got := strings.Join(piTrustArgs(k, Launch{Dir: "/src/r.worktrees/a", Repo: c.repo}), " ")
		if got != c.want {
			t.Errorf("with %s and repository %q: got %q, want %q", c.answers, c.repo, got, c.want)
		}
	}
}

func TestPiTrustsAFolderOfAWorktreeAsItDoesThatOfTheRepository(t *testing.T) {
	k := inScratchHome(t, "pi", map[string]string{"trust.json": `{"/src/r": true, "/src/r/vendor": false}`})
	got := piTrustArgs(k, Launch{Dir: "/src/r.worktrees/a/vendor", Subdir: "vendor", Repo: "/src/r"})
	if !slices.Equal(got, []string{"--no-approve"}) {
		t.Errorf("got %q", got)
	}
}

func TestPiAsksOnlyAboutWhatItWouldLoad(t *testing.T) {
	plain := t.TempDir()
	loaded := inScratchHome(t, "pi", map[string]string{".pi/settings.json": "{}"}).Home
	for _, c := range []struct {
		repo, file, content string
		want                bool
	}{
		{plain, "trust.json", `{}`, true},
		{loaded, "trust.json", `{}`, false},
		{loaded, "trust.json", fmt.Sprintf(`{%q: false}`, resolved(loaded)), true},
		{loaded, "settings.json", `{"defaultProjectTrust": "never"}`, true},
	} {
		if got := inScratchHome(t, "pi", map[string]string{c.file: c.content}).Trusts(c.repo); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestPiOpensTheTasksOwnConversation(t *testing.T) {
	const file = "sessions/--a--/2027_one.jsonl"
	k := inScratchHome(t, "pi", map[string]string{file: `{"type":"session","cwd":"/a"}` + "\n"})
	one := state.Conversation{ID: "one"}
	for _, c := range []struct {
		launch Launch
		want   string // its start
	}{
		{Launch{Dir: "/a", Continue: true, Conversation: one}, "--session-id one."},
		{Launch{Dir: "/a", Continue: true, Conversation: state.Conversation{ID: "gone"}}, "--session-id gone."},
		{Launch{Dir: "/moved", Continue: true, Conversation: one}, "--fork " + filepath.Join(k.Home, file) + " --session-id "},
		{Launch{Dir: "/a", Continue: true}, "--continue."},
		{Launch{Dir: "/a", Args: []string{"--no-session"}}, "."},
	} {
		args, _ := piOpen(k, c.launch)
		if got := strings.Join(args, " ") + "."; !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v: got %q, want %q", c.launch, got, c.want)
		}
	}
}

func TestPiGetsNoExtensionThatItMayNotSee(t *testing.T) {
	k := inScratchHome(t, "pi", nil)
	k.Command = []string{"docker", "run", "image", "pi"}
	invocation, err := piLaunch(k, Launch{Folder: "/task"})
	if err != nil || slices.Contains(invocation.Argv, "--extension") {
		t.Errorf("got %q, %v", invocation.Argv, err)
	}
}

func TestPiScreens(t *testing.T) {
	for _, c := range []struct {
		screen, dialog string
		draft          bool
	}{
		{"Why?|───||───|/a (main)", "", false},
		{"── ⠸ Working ───||───|/a (main)", "", false},
		{"───|one|two|───|/a (main)", "", true},
		{"───|| Trust project folder?| → Trust|   Do not trust|───", "Trust project folder?", true},
		{"Why?|───|Resume Session|› hello|───|/a (main)", "choose from a menu", true},
	} {
		screen := strings.Split(c.screen, "|")
		dialog, draft := piDialog(screen), piHasDraft(InputBox{Screen: screen})
		if dialog != c.dialog || draft != c.draft {
			t.Errorf("%s: got dialog %q and draft %t", c.screen, dialog, draft)
		}
	}
}

func TestPiTranscript(t *testing.T) {
	k := inScratchHome(t, "pi", map[string]string{"sessions/--a--/2027_one.jsonl": `{"type":"session","cwd":"/a"}
{"type":"message","message":{"role":"system","content":"rules"}}
{"type":"message","message":{"role":"user","content":[{"type":"text","text":"list them"}]}}
{"type":"message","message":{"role":"assistant","content":[{"type":"toolCall","name":"bash","arguments":{"command":"ls"}}]}}
{"type":"message","message":{"role":"toolResult","content":"f"}}
{"type":"message","message":{"role":"assistant","content":[{"type":"text","text":"One."}],"usage":{"totalTokens":120}}}
`})
	c := k.Refresh(state.Conversation{ID: "one"})
	lines, _ := k.Tail(c, 9)
	if c.Title != "list them" || c.Tokens != 120 || strings.Join(lines, "|") != "> list them|● bash: ls|One." {
		t.Errorf("got %+v and %q", c, lines)
	}
}
