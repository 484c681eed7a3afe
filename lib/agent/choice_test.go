package agent

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"fl/lib/state"
)

// drawn is a screen whose highlight, if it has one, is on the same words in every row.
type drawn struct{ text, highlight string }

func (d drawn) Lines() []string      { return strings.Split(strings.Trim(d.text, "\n"), "\n") }
func (d drawn) Highlight(int) string { return d.highlight }

const claudeCommandDialog = `
❯ 1. an old prompt
────────
 Bash command
╌╌╌╌
 1. Yes
 2. No
╌╌╌╌
 Do you want to proceed?
   1. Yes, and
      switch to auto mode · always
 ❯ 2. Yes, and always allow access to /home/me/auto
      from this project
   3. Yes
   4. No

 tab to amend · esc to cancel`

func TestAnswersAreFoundByMeaning(t *testing.T) {
	for name, test := range map[string]struct {
		kind, message string
		screen        drawn
		asks          state.QuestionKind
		answers       map[string]string // the option's number and what is typed, or "esc", or "refused"
	}{
		"options in another order, below a list in the command": {
			kind: "claude", message: "allow Bash: x", screen: drawn{text: claudeCommandDialog}, asks: state.AsksPermission,
			answers: map[string]string{
				"yes": "3", "Y": "3", "always": "2", "no": "4", "1": "1", "5": "refused", "0": "refused", "too risky": "4 too risky",
			},
		},
		"trust, with the cursor on exit": {
			kind: "claude", message: "trust this folder", asks: state.AsksTrust,
			screen:  drawn{text: "────\n Trust?\n\n ❯ No, exit\n   Yes, I trust this repository\n\n enter to confirm · esc to cancel"},
			answers: map[string]string{"yes": "2", "always": "2", "no": "1", "maybe": "refused"},
		},
		"a plan": {
			kind: "codex", message: "Implement this plan?", asks: state.AsksPlan,
			screen: drawn{text: "› 1. Yes, clear context and implement  Fresh\n  2. Yes, implement this plan  Switch to Default\n" +
				"  3. No, stay in Plan mode  Go on\n\n  enter select · esc back"},
			answers: map[string]string{"yes": "2", "always": "refused", "shorter": "3 then shorter"},
		},
		"an edit, where always means every edit": {
			kind: "gemini", message: "allow WriteFile a.txt", asks: state.AsksPermission,
			screen: drawn{text: "╭──╮\n│ Apply this change? │\n│ ● 1. Allow once │\n│   2. Allow for this session │\n" +
				"│   3. No, suggest changes (esc) │\n╰──╯"},
			answers: map[string]string{"yes": "1", "always": "refused", "no": "esc", "why": "esc then why"},
		},
		"always for the project, not for the user": {
			kind: "qwen", message: "allow Shell touch x", asks: state.AsksPermission,
			screen: drawn{text: "  ? Shell touch x\n   › 1. Yes, allow once\n     2. Always allow run 'touch *' commands for this user\n" +
				"     3. Always allow run 'auto *' commands in this project\n     4. No, suggest changes (esc)"},
			answers: map[string]string{"always": "3"},
		},
		"buttons": {
			kind: "opencode", message: "allow bash: touch x", asks: state.AsksPermission,
			screen: drawn{
				text:      "  ┃  $ touch x\n  ┃   Allow once   Allow always   Reject     ctrl+f fullscreen  ⇆ select  enter confirm\n  ┃",
				highlight: " Reject ",
			},
			answers: map[string]string{"yes": "1", "always": "2", "no": "3"},
		},
		"a question": {
			kind: "claude", message: "answer: Which?", asks: state.AsksQuestion,
			screen:  drawn{text: "────\n  Which?\n  ❯ 1. Red\n       No warmer\n    2. Blue\n    3. Type something else\n\n  esc to cancel"},
			answers: map[string]string{"blue": "2", "yes": "refused", "no": "refused", "3": "refused", "Green": "3 Green"},
		},
		"a menu whose first yes reaches further": {
			kind: "claude", message: "Use this server?", asks: state.AsksMenu,
			screen:  drawn{text: "────\n  Use it?\n  ❯ 1. Yes, and always\n    2. Yes, this time\n    3. No\n\n  esc to cancel"},
			answers: map[string]string{"yes": "2", "always": "1"},
		},
		"a question whose only yes lasts": {
			kind: "claude", message: "answer: Keep it?", asks: state.AsksQuestion,
			screen:  drawn{text: "────\n  Keep it?\n  ❯ 1. No\n    2. Yes, remember it\n\n  esc to cancel"},
			answers: map[string]string{"yes": "2"},
		},
		"boxes": {
			kind: "claude", message: "answer: Which?", asks: state.AsksQuestion,
			screen:  drawn{text: "────\n  Which?\n  ❯ 1. [✔] S\n    2. [ ] M\n    3. [ ] L\n\n  space to toggle"},
			answers: map[string]string{"2, l": "[1 2]", "1": "[0]", "1,4": "refused", "yes": "refused"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			menu, found := Named(test.kind).ReadMenu(test.screen)
			if !found {
				t.Fatal("no menu was found")
			}
			asking := Classify(menu, test.message)
			if asking.Kind != test.asks {
				t.Errorf("it asks a %s, want a %s", asking.Kind, test.asks)
			}
			for answer, want := range test.answers {
				if got := describeChoice(asking.Choose(answer)); got != want {
					t.Errorf("%q gives %q, want %q, of %q", answer, got, want, asking.Labels())
				}
			}
		})
	}
}

func describeChoice(c Choice, err error) string {
	if err != nil {
		return "refused"
	}
	if c.Tick != nil {
		return fmt.Sprint(c.Tick)
	}
	described := strings.TrimSpace(fmt.Sprint(c.Option+1, " ", c.Words))
	if c.Option == Dismiss {
		described = "esc"
	}
	if c.Message != "" {
		described += " then " + c.Message
	}
	return described
}

func TestAListAboveTheInputBoxIsNoMenu(t *testing.T) {
	if menu, found := Named("claude").ReadMenu(drawn{text: "❯ 1. Yes\n  2. No\n────\n❯ \n────"}); found {
		t.Errorf("found %+v", menu)
	}
}

func TestTheRequestOnTheScreenIsTheOneShown(t *testing.T) {
	var requests []*Request
	for _, command := range []string{"rm a", "rm a && rm -r b", "ls"} {
		payload := fmt.Sprintf(`{"hook_event_name":"PermissionRequest","tool_name":"Bash","tool_input":{"command":%q}}`, command)
		hook, err := ReadHook(strings.NewReader(payload))
		if err != nil {
			t.Fatal(err)
		}
		requests = append(requests, hook.Request)
	}
	menu, _ := Named("claude").ReadMenu(drawn{text: "────\n rm a && rm\n -r b\n ❯ 1. Yes\n   2. No"})
	asking := Classify(menu, "allow Bash: ls")
	if got := asking.Text(requests); got != "Bash: rm a && rm -r b" {
		t.Errorf("its text is %q", got)
	}
	if got := asking.Labels(); !slices.Equal(got, []string{"Yes", "No"}) {
		t.Errorf("its options are %q", got)
	}
}
