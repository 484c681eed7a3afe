package agent

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A resumed Claude Code takes its mode, model and effort from its flags, and from defaults that any other session may have
// changed since. So those that it had are given as flags.

const claudeBypassMode = "bypassPermissions"

// claudeModes gives each permission mode with the words by which the row below the input box shows it.
var claudeModes = []struct{ name, shown string }{
	{name: "manual", shown: "⏸ manual mode on"},
	{name: "plan", shown: "⏸ plan mode on"},
	{name: "acceptEdits", shown: "⏵⏵ accept edits on"},
	{name: "auto", shown: "⏵⏵ auto mode on"},
	{name: "dontAsk", shown: "⏵⏵ don't ask on"},
	{name: claudeBypassMode, shown: "⏵⏵ bypass permissions on"},
}

// claudeMode reads the mode from the screen, since no hook tells of a Shift-Tab.
func claudeMode(r Resting) string {
	_, below, _ := ruledBox(r.Box.Screen)
	for _, row := range slices.Backward(unindented(below)) { // the user's status line comes first, and may say anything
		for _, mode := range claudeModes {
			if strings.HasPrefix(row, mode.shown) {
				return mode.name
			}
		}
	}
	return ""
}

func claudeIsBoxEmpty(box InputBox) bool {
	rows, below, found := ruledBox(box.Screen)
	if !found || len(rows) != 1 || strings.TrimSpace(box.Before) != "❯" {
		return false
	}
	const hintRows = 2 // above the box, where a draft that was put aside with Ctrl-S is shown
	top := len(box.Screen) - len(below) - len(rows) - 2
	return !anyRowHas(box.Screen[max(0, top-hintRows):], "stashed")
}

func claudeWakeup(k Kind, r Resting) (Wakeup, error) {
	if err := claudeCheckSleep(k, r); err != nil {
		return Wakeup{}, err
	}
	mode := claudeMode(r)
	if mode == "" {
		return Wakeup{}, errUnknownPermissions
	}
	replaced := []string{"--permission-mode", "--effort", "--name", "-n"} // the transcript has its latest name
	added := []string{"--permission-mode=" + mode}
	if r.ChoseModel { // otherwise it keeps its alias, which may stand for several models
		replaced = append(replaced, "--model")
		added = append(added, "--model="+r.Choices.Model)
	}
	if r.Choices.Effort != "" {
		added = append(added, "--effort="+r.Choices.Effort)
	}
	for _, dir := range r.Choices.Dirs {
		added = append(added, "--add-dir="+dir)
	}
	wakeup := k.rewritten(r, func(args []string) []string {
		return claudeKeepToMode(withoutOptions(args, replaced...), mode)
	})
	wakeup.Args = append(wakeup.Args, added...)
	wakeup.Permissions = mode
	return wakeup, nil
}

// claudeKeepToMode turns the flag that starts it without permission prompts, once the user has left that mode, into the
// flag that only offers the mode.
func claudeKeepToMode(args []string, mode string) []string {
	for i, arg := range args {
		if arg == "--dangerously-skip-permissions" && mode != claudeBypassMode {
			args[i] = "--allow-dangerously-skip-permissions"
		}
	}
	return args
}

func claudeCheckSleep(k Kind, r Resting) error {
	flag := k.firstGiven(r, "--resume", "-r", "--continue", "-c", "--session-id", "--from-pr", "--fork-session", "--worktree", "-w",
		"--remote-control", "--rc", "--channels")
	if flag != "" {
		return errHasFlag(flag)
	}
	if r.Choices == nil {
		return errors.New("its status line has not told fl its model")
	}
	if _, below, _ := ruledBox(r.Box.Screen); anyRowHas(below, "/rc active") {
		return errors.New("it is under remote control")
	}
	for _, dir := range r.Choices.Dirs {
		if !claudeTrusts(k, dir) { // it would wake to that dialog, and refuse the message that woke it
			return fmt.Errorf("it would ask again whether to trust %s", dir)
		}
	}
	durable, _ := readBelow(r.Dir, ".claude/scheduled_tasks.json") // most folders have none
	if strings.Contains(string(durable), `"cron"`) {
		return ErrScheduled
	}
	if !r.Accounted && claudeHasEverScheduled(r.Conversation.Transcript) {
		return ErrScheduled
	}
	return nil
}

// claudeHasEverScheduled is for when no Stop hook has told what is left: after a resume, or a turn that was cut short.
func claudeHasEverScheduled(transcript string) (found bool) {
	_, err := readBackward(transcript, 0, []string{`"assistant"`}, func(line []byte, _ int64) bool {
		for _, tool := range gjson.GetBytes(line, "message.content.#.name").Array() {
			found = found || tool.Str == "CronCreate" || tool.Str == "ScheduleWakeup"
		}
		return !found
	})
	return found || err != nil
}

// claudeChoices reads a status line's input.
func claudeChoices(input gjson.Result) *Choices {
	choices := Choices{Model: input.Get("model.id").Str, Effort: input.Get("effort.level").Str}
	if choices.Model == "" {
		return nil
	}
	for _, dir := range input.Get("workspace.added_dirs").Array() {
		choices.Dirs = append(choices.Dirs, dir.Str)
	}
	return &choices
}
