package hold

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"fl/lib/agent"
	"fl/lib/state"
)

type picture []string

func (p picture) Lines() []string { return p }

// AtPrompt is true of a picture that ends in a dollar sign.
func (p picture) AtPrompt() bool { return len(p) > 0 && p[len(p)-1] == "$" }

// AwaitsInput is true of every picture but the one that says otherwise.
func (p picture) AwaitsInput() bool { return !slices.Contains(p, "reading no keys") }

// play runs a story of steps, "what happens => the state after", parted by newlines.
func play(t *testing.T, kind, prompt, story string) {
	t.Helper()
	tr := newTracker(agent.Named(kind), prompt, state.Turn{}, time.Unix(0, 0))
	var shown picture
	for line := range strings.Lines(strings.TrimSpace(story)) {
		step, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		switch verb, rest, _ := strings.Cut(step, " "); verb {
		case "osc":
			body, message, _ := strings.Cut(rest, " ")
			tr.report("state=" + body + ":msg=" + base64.StdEncoding.EncodeToString([]byte(message)))
		case "title":
			tr.signal(agent.Signal{IsTitle: true, Body: rest})
		case "hook":
			event, fields, _ := strings.Cut(rest, " ")
			hook, err := agent.ReadHook(strings.NewReader(`{` + fields + `"hook_event_name":"` + event + `"}`))
			if err != nil {
				t.Fatal(err)
			}
			tr.hook(hook)
		case "errs":
			tr.hook(agent.Hook{Event: "Error", Message: rest})
		case "shows":
			shown = strings.Split(rest, "|")
			tr.output(shown, false)
		case "after":
			pause, _ := time.ParseDuration(rest)
			end := tr.now.Add(pause)
			for at := tr.deadline(); !at.IsZero() && !at.After(end); at = tr.deadline() {
				tr.now = at
				tr.tick(shown)
			}
			tr.now = end
		case "redraws":
			tr.output(shown, true)
		case "script":
			s, message, _ := strings.Cut(rest, " ")
			tr.script(state.State(s), message)
		case "enter":
			tr.submitted()
		case "prepares":
			tr.preparing = true
		case "queued":
			tr.queued = condition{state: state.Starting, message: rest}
		case "explain":
			tr.explainFailure(rest)
		case "has":
			if got := facts(tr); got != rest {
				t.Fatalf("it has %q, want %q, in:%s", got, rest, story)
			}
		case "leaves":
			var code int
			var seen bool
			var left state.State
			if _, err := fmt.Sscan(rest, &code, &seen, &left); err != nil {
				t.Fatal(err)
			}
			if got := tr.ended(code, seen).state; got != left {
				t.Fatalf("%s: got %s, in:%s", step, got, story)
			}
		case "look":
			tr.look()
		case "exit":
			code, _ := strconv.Atoi(rest)
			tr.last = tr.turnAtExit(code)
		case "turn":
			if got := describe(tr.last); got != rest {
				t.Fatalf("the last turn is %s, want %s, in:%s", got, rest, story)
			}
		default:
			t.Fatalf("no such step: %s", step)
		}
		if c := tr.current(); want != "" && strings.TrimSuffix(string(c.state)+": "+c.message, ": ") != want {
			t.Fatalf("after %q: got %s: %s, want %s", step, c.state, c.message, want)
		}
	}
}

// facts lists what the tracker holds besides the state.
func facts(tr *tracker) string {
	var all []string
	if tr.hasBeenPrompted() {
		all = append(all, "prompted")
	}
	if tr.current().dialog {
		all = append(all, "dialog")
	}
	if len(tr.shells) > 0 {
		all = append(all, fmt.Sprint("shells=", len(tr.shells)))
	}
	if len(tr.subagents) > 0 {
		all = append(all, fmt.Sprint("subagents=", len(tr.subagents)))
	}
	return cmp.Or(strings.Join(all, " "), "nothing")
}

func TestAPromptThatStartsNoTurnEndsIdle(t *testing.T) {
	play(t, "claude", "/nosuch", `
		osc idle => starting
		after 4s => idle`)
}

func TestReportsOutrankHooksAndTheScreen(t *testing.T) {
	play(t, "codex", "go", `
		osc idle => starting
		osc working => working
		hook PermissionRequest "tool_name":"Bash", => working
		shows Shall I? (y/n)
		after 1h => working
		hook Stop => working
		osc done => done
		hook UserPromptSubmit "agent_id":"child", => done
		hook PermissionRequest "agent_id":"child","tool_name":"Bash","tool_input":{"command":["rm","x"]}, => done
		osc blocked:kind=permission => waiting: allow Bash: rm x`)
}

func TestOnlyShellsLeftIsDone(t *testing.T) {
	play(t, "claude", "go", `
		osc working
		osc working:id=a
		hook Stop "background_tasks":[{"id":"a","type":"shell"},{"id":"b","type":"subagent"}],
		osc working 1 agent and 1 shell => working: 1 agent and 1 shell
		hook Stop "background_tasks":[{"id":"a","type":"shell"}],
		osc working 1 job in new words => done
		look => idle
		osc working 1 shell still running => idle
		osc working => working`)
}

func TestAnAgentWithHooksAlone(t *testing.T) {
	play(t, "claude", "", `
		hook SessionStart => starting
		after 4s => idle
		hook UserPromptSubmit => working
		hook SessionStart "source":"compact", => working
		hook PreToolUse "tool_input":{"questions":[{"question":"Which?"}]}, => waiting: answer: Which?
		hook UserPromptSubmit => waiting: answer: Which?
		hook PostToolUse => working
		hook Stop "background_tasks":[{"type":"subagent"}], => working
		hook Stop => done
		hook PostToolUse "agent_id":"late", => done
		hook UserPromptSubmit
		hook StopFailure "last_assistant_message":"API Error", => failed: API Error
		hook UserPromptSubmit
		shows interrupted, with no hook
		after 29s => working
		after 2s => idle`)
}

func TestAStartUpThatReportsNothing(t *testing.T) {
	play(t, "claude", "go", `
		after 1m => starting
		shows Bypass permissions?|❯ No, exit|enter to confirm · esc to cancel
		after 1s => waiting: Bypass permissions?
		shows Paste your code here
		after 1s => starting
		after 15s => waiting: start-up has not finished: see its screen
		osc working => working`)
}

func TestASilentProgram(t *testing.T) {
	play(t, "cmd", "", `
		shows Continue? (y/n) y|❯ => working
		after 29s => working
		after 2s => idle
		shows Thinking => working
		shows │ Allow this?|│ ● 1. Yes|│   2. No|╰──╯
		after 1s => waiting: Allow this?
		after 1h => waiting: Allow this?
		shows more => working`)
}

func describe(turn state.Turn) string {
	switch {
	case turn.Finished():
		return "finished"
	case turn.Guessed:
		return "guessed"
	case turn.ByUser:
		return "stopped"
	}
	return string(turn.Unfinished)
}

func TestAProgramThatReadsNoKeysWorksUntilItExits(t *testing.T) {
	play(t, "cmd", "", `
		shows reading no keys
		after 1h => working
		shows >
		after 31s => idle
		turn guessed
		exit 0
		turn finished`)
}

func TestCompactingBeforeAnyHookIsNoTurn(t *testing.T) {
	play(t, "codex", "", `
		osc error API Error
		osc idle => idle
		osc working
		hook PostCompact
		osc done => done
		turn error`)
}

func TestOnlyAFinishedTurnClearsAnUnfinishedOne(t *testing.T) {
	play(t, "claude", "go", `
		hook UserPromptSubmit
		osc working
		osc error API Error => failed: API Error
		turn error
		osc idle => idle
		osc working /rename
		osc done
		turn error
		osc working /compact
		hook PostCompact
		osc done => done
		turn error
		hook UserPromptSubmit
		osc working
		osc idle => idle
		turn stopped
		hook UserPromptSubmit
		osc working
		turn stopped
		hook Stop
		osc done
		turn finished
		osc working /model
		osc idle
		turn finished
		exit 137
		turn finished`)
}

func TestAnExitInMidTurn(t *testing.T) {
	for kind, endings := range map[string][3]string{"cmd": {"finished", "error", "interrupted"}, "codex": {"stopped", "error", "interrupted"}} {
		for i, code := range []string{"0", "1", "137"} {
			play(t, kind, "go", "osc working\nexit "+code+"\nturn "+endings[i])
		}
	}
}
