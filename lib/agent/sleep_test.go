package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fl/lib/state"
)

// wakeupOf returns the arguments with which an agent would wake, or why it would not sleep. Its task has yolo.
func wakeupOf(t *testing.T, name, transcript string, r Resting) string {
	t.Helper()
	k := Named(name)
	r.Dir = t.TempDir()
	r.Table.Home = r.Dir
	r.Conversation = state.Conversation{ID: "id", Transcript: filepath.Join(r.Dir, "id.jsonl")}
	if transcript != "" {
		if err := os.WriteFile(r.Conversation.Transcript, []byte(transcript+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const account = `{"projects":{"/trusted":{"hasTrustDialogAccepted":true}}}`
	if err := os.WriteFile(filepath.Join(r.Table.Home, ".claude.json"), []byte(account), 0o600); err != nil {
		t.Fatal(err)
	}
	r.Table.Yolo = k.Yolo
	if r.Table.Command == nil {
		r.Table.Command = k.Command
	}
	wakeup, err := k.Wakeup(r)
	if err != nil {
		return err.Error()
	}
	return strings.Join(slices.Concat(wakeup.Table.Command[1:], wakeup.Table.Yolo, wakeup.Args), " ")
}

func claudeBox(above, input, footer string) InputBox {
	rows := slices.Concat([]string{above, "────"}, strings.Split(input, "\n"), []string{"────", "  task", "  " + footer})
	return InputBox{Screen: rows, Before: rows[2]}
}

func TestClaudeWakesAsItWas(t *testing.T) {
	const (
		talk      = `{"type":"assistant","message":{"content":[{"type":"text","text":"CronCreate"}]}}`
		scheduled = `{"type":"assistant","message":{"content":[{"type":"tool_use","name":"CronCreate"}]}}`
		plan      = "⏸ plan mode on"
		inPlan    = "--allow-dangerously-skip-permissions --permission-mode=plan --effort=low"
	)
	for _, c := range []struct {
		args, dirs, footer, transcript, want string
		choseModel, accounted                bool
	}{
		{args: "--permission-mode auto --effort=high -n old", footer: plan, transcript: talk, want: inPlan},
		{footer: "⏵⏵ bypass permissions on", transcript: talk,
			want: "--dangerously-skip-permissions --permission-mode=bypassPermissions --effort=low"},
		{args: "--model opusplan", footer: plan, transcript: talk,
			want: "--allow-dangerously-skip-permissions --model opusplan --permission-mode=plan --effort=low"},
		{args: "--model opusplan", footer: plan, transcript: talk, choseModel: true,
			want: "--allow-dangerously-skip-permissions --permission-mode=plan --model=m --effort=low"},
		{footer: "? for shortcuts", transcript: talk, want: "fl cannot tell its permission mode"},
		{footer: plan, want: "it has no saved conversation"},
		{footer: plan, transcript: scheduled + "\n" + talk, want: "it has a schedule"},
		{footer: plan, transcript: scheduled, accounted: true, want: inPlan},
		{dirs: "/trusted", footer: plan, transcript: talk, want: inPlan + " --add-dir=/trusted"},
		{dirs: "/trusted /other", footer: plan, transcript: talk, want: "it would ask again whether to trust /other"},
		{args: "--resume=other", footer: plan, transcript: talk, want: "it was started with --resume"},
		{args: "--model=m hello", footer: plan, transcript: talk, want: "its arguments may hold a prompt"},
	} {
		got := wakeupOf(t, "claude", c.transcript, Resting{
			Args: strings.Fields(c.args), Box: claudeBox("", "❯ ", c.footer),
			Choices: &Choices{Model: "m", Effort: "low", Dirs: strings.Fields(c.dirs)}, ChoseModel: c.choseModel, Accounted: c.accounted,
		})
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestCodexWakesWithoutTheFlagsThatTheUserHasOverruled(t *testing.T) {
	const (
		byFlag = `{"type":"turn_context","payload":{"approval_policy":"never"}}`
		picked = `{"type":"event_msg","payload":{"type":"thread_settings_applied","thread_settings":` +
			`{"approval_policy":"on-request","active_permission_profile":{"id":":read-only"}}}}`
		quiet = "-c check_for_update_on_startup=false"
	)
	for _, c := range []struct{ command, args, transcript, want string }{
		{command: "codex", args: "-m a -a never", transcript: byFlag, want: "--dangerously-bypass-approvals-and-sandbox -a never " + quiet},
		{command: "codex --yolo --search", args: "-anever --sandbox danger-full-access -c sandbox_mode=x --config=a=b",
			transcript: byFlag + "\n" + picked, want: "--search --config=a=b " + quiet},
		{command: "codex -p work", transcript: picked, want: "it was started with -p"},
		{command: "my-codex", transcript: picked, want: "it runs inside a wrapper"},
		{command: "codex", transcript: "{}", want: "fl cannot tell its permission mode"},
	} {
		r := Resting{Args: strings.Fields(c.args)}
		r.Table.Command = strings.Fields(c.command)
		if got := wakeupOf(t, "codex", c.transcript, r); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestAnInputBoxIsEmptyOnlyIfThatIsSeen(t *testing.T) {
	for _, c := range []struct {
		kind  string
		box   InputBox
		empty bool
	}{
		{kind: "claude", box: claudeBox("", "❯ ", ""), empty: true},
		{kind: "claude", box: claudeBox("", "❯ half", "")},
		{kind: "claude", box: claudeBox("", "❯ \n  below the cursor", "")},
		{kind: "claude", box: claudeBox("", "! ", "")},
		{kind: "claude", box: claudeBox("draft stashed", "❯ ", "")},
		{kind: "claude", box: InputBox{Screen: []string{"a pager"}}},
		{kind: "codex", box: InputBox{Screen: []string{"› Ask Codex"}, Before: "› "}, empty: true},
		{kind: "codex", box: InputBox{Screen: []string{"› half"}, Before: "› ", After: "half"}},
		{kind: "codex", box: InputBox{Screen: []string{"›", "  below the cursor"}, Before: "› "}},
	} {
		if err := Named(c.kind).CheckBoxEmpty(c.box); (err == nil) != c.empty {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
