package agent

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Codex saves a conversation's model, plan mode and permissions as they change, and restores those that no flag overrides.
// So the flags that would are left out.

func codexIsBoxEmpty(box InputBox) bool {
	row := lastRowWithPrefix(box.Screen, "›")
	showsPlaceholder := row >= 0 && strings.TrimSpace(box.Screen[row]) != "›"
	return showsPlaceholder && strings.TrimSpace(box.Before) == "›"
}

// codexSettings returns the settings that a transcript gives last.
func codexSettings(transcript string) (settings gjson.Result) {
	markers := []string{`"turn_context"`, `"thread_settings_applied"`}
	_, _ = readBackward(transcript, 0, markers, func(line []byte, _ int64) bool { // without them, it does not sleep
		fields := gjson.ParseBytes(line)
		settings = fields.Get("payload.thread_settings")
		if fields.Get("type").Str == "turn_context" {
			settings = fields.Get("payload")
		}
		return !settings.Exists()
	})
	return settings
}

func codexPermissions(r Resting) string {
	return codexNamePermissions(codexSettings(r.Conversation.Transcript))
}

func codexNamePermissions(settings gjson.Result) string {
	if !settings.Get("approval_policy").Exists() {
		return ""
	}
	var words []string
	for _, field := range []string{"active_permission_profile.id", "approval_policy", "approvals_reviewer"} {
		if word := settings.Get(field).String(); word != "" {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

func codexWakeup(k Kind, r Resting) (Wakeup, error) {
	if flag := k.firstGiven(r, "--profile", "-p", "--image", "-i", "--remote", "--worktree"); flag != "" {
		return Wakeup{}, errHasFlag(flag)
	}
	settings := codexSettings(r.Conversation.Transcript)
	permissions := codexNamePermissions(settings)
	if permissions == "" {
		return Wakeup{}, errUnknownPermissions
	}
	// A sandbox that a flag has chosen has no name, so the flag is still in force. Any that the user picks has one.
	restoresPermissions := settings.Get("active_permission_profile.id").Exists()
	wakeup := k.rewritten(r, func(args []string) []string {
		args = codexWithoutOverrides(withoutOptions(args, "--model", "-m"), "model", "model_reasoning_effort")
		if restoresPermissions {
			return codexWithoutPermissions(args)
		}
		return args
	})
	wakeup.Args = append(wakeup.Args, "-c", "check_for_update_on_startup=false") // the offer is a dialog
	wakeup.Permissions = permissions
	return wakeup, nil
}

func codexWithoutPermissions(args []string) []string {
	args = withoutOptions(args, "--sandbox", "-s", "--ask-for-approval", "-a")
	args = codexWithoutOverrides(args, "sandbox_mode", "default_permissions", "approval_policy", "approvals_reviewer")
	switches := []string{"--dangerously-bypass-approvals-and-sandbox", "--yolo", "--approve-for-me", "--full-auto"}
	return slices.DeleteFunc(args, func(arg string) bool { return slices.Contains(switches, arg) })
}

// codexWithoutOverrides returns the arguments less each -c that sets one of the keys.
func codexWithoutOverrides(args []string, keys ...string) []string {
	setsKey := func(value string) bool {
		key, _, _ := strings.Cut(value, "=")
		return slices.Contains(keys, strings.TrimSpace(key))
	}
	return withoutOptionsIf(args, setsKey, "--config", "-c")
}
