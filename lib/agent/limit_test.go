package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fl/lib/state"
)

func TestLastFailure(t *testing.T) {
	const (
		at          = `{"timestamp":"2027-01-04T16:43:01Z",`
		claudeError = at + `"type":"assistant","isApiErrorMessage":true,"error":"rate_limit"`
		claudeLimit = claudeError + `,"apiError":"usage_limit_reached"`
		codexLine   = at + `"type":"event_msg","payload":{"type":`
		codexStart  = codexLine + `"task_started"}}`
		codexLimit  = codexLine + `"task_complete","error":{"message":"m","codex_error_info":"usage_limit_exceeded"}}}`
		codexOther  = codexLine + `"task_complete","error":{"message":"m","codex_error_info":{"too_many":{"status":429}}}}}`
	)
	codexWindows := func(primary, secondary string) string {
		return codexLine + `"token_count","rate_limits":{"primary":{"resets_at":10,"used_percent":` + primary +
			`},"secondary":{"resets_at":20,"used_percent":` + secondary + `}}}}`
	}
	for _, test := range []struct {
		name, kind      string
		lines           []string
		failed, isLimit bool
		resets          int64
	}{
		{name: "a limit", kind: "claude", lines: []string{claudeLimit + `,"quotaLimits":{"resetsAt":10}}`}, failed: true, isLimit: true, resets: 10},
		{name: "no reset", kind: "claude", lines: []string{claudeLimit + `}`}, failed: true, isLimit: true},
		{name: "a plain 429", kind: "claude", lines: []string{claudeLimit + `}`, claudeError + `}`}, failed: true},
		{name: "answered since", kind: "claude", lines: []string{claudeLimit + `}`, at + `"type":"assistant"}`}},
		{name: "the short window", kind: "codex", lines: []string{codexWindows("100", "40"), codexLimit}, failed: true, isLimit: true, resets: 10},
		{name: "both windows", kind: "codex", lines: []string{codexWindows("100", "100"), codexLimit}, failed: true, isLimit: true, resets: 20},
		{name: "an earlier turn's windows", kind: "codex", lines: []string{codexWindows("100", "0"), codexStart, codexLimit}, failed: true, isLimit: true},
		{name: "a plain 429", kind: "codex", lines: []string{codexWindows("100", "0"), codexOther}, failed: true},
		{name: "a turn since", kind: "codex", lines: []string{codexLimit, codexStart}},
	} {
		t.Run(test.kind+" "+test.name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "transcript")
			if err := os.WriteFile(path, []byte(strings.Join(test.lines, "\n")+"\n"), 0o600); err != nil {
				t.Fatal(err)
			}
			got := Named(test.kind).LastFailure(state.Conversation{ID: "id", Transcript: path})
			if got.Time.IsZero() == test.failed || got.IsLimit != test.isLimit || !got.Resets.Equal(fromEpoch(test.resets)) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestAccount(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	account := func(task state.Task) string { return Of(&task).Account() }
	usual := account(state.Task{Agent: "claude", AgentHomeValue: new("")})
	for _, test := range []struct {
		task   state.Task
		shares bool
	}{
		{task: state.Task{Agent: "claude", AgentHomeValue: new("/home/u/.claude/")}, shares: true},
		{task: state.Task{Agent: "opus", AgentLike: "claude", AgentHome: "/home/u/.claude"}, shares: true},
		{task: state.Task{Agent: "claude", AgentHomeValue: new("/work")}},
		{task: state.Task{Agent: "work", AgentLike: "claude", AgentHome: "/work"}},
		{task: state.Task{Agent: "wrapper", AgentLike: "claude", AgentHomeValue: new("")}},
		{task: state.Task{Agent: "codex", AgentHomeValue: new("")}},
	} {
		if got := account(test.task); (got == usual) != test.shares {
			t.Errorf("%s has the account %q, and the usual one is %q", test.task.Agent, got, usual)
		}
	}
}
