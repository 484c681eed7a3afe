package task

import (
	"context"
	"strings"
	"unicode/utf8"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/plan"
	"fl/lib/sandbox"
	"fl/lib/small"
	"fl/lib/state"
)

// MaxPrompt is the most bytes that a prompt or message may have.
const MaxPrompt = 1 << 20

const promptFile = "prompt"

// CleanPrompt returns a prompt or message as an agent should get it, however it was saved.
func CleanPrompt(text string) (string, error) {
	switch {
	case len(text) > MaxPrompt:
		return "", fault.New(fault.Failed, "the text is over the limit of 1 MiB").Hint("put it in a file, and name the file in the prompt")
	case strings.ContainsRune(text, 0) || !utf8.ValidString(text):
		return "", fault.New(fault.Failed, "the text is not UTF-8").Hint("save it as UTF-8, or convert it with iconv")
	}
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	if strings.TrimSpace(text) == "" {
		return "", nil
	}
	return strings.Trim(text, "\n"), nil
}

// SetPrompt sets what a task's agent is told when it first starts.
func SetPrompt(store state.Store, id, prompt string) error {
	return small.Replace(store.TaskFile(id, promptFile), []byte(prompt))
}

// Plan has an agent, that of the given kind if it can, turn a prompt into a plan for the code in a task, confined as that is.
func Plan(ctx context.Context, f *fleet.Fleet, c config.Config, kind string, reader state.Task, prompt string) (string, error) {
	chosen, planner, err := agent.Planner(c, kind)
	if err != nil {
		return "", err
	}
	reader.ID = "" // it has no business with the holder
	if err := chooseConfinement(c, &reader); err != nil {
		return "", err
	}
	planner, err = confine(f.Store, &reader, chosen, sandbox.Readable, planner)
	if err != nil {
		return "", err
	}
	made, err := plan.Make(ctx, planner, EnvironmentIn(&reader, reader.Path), reader.Path, prompt)
	if err != nil {
		return "", err
	}
	return CleanPrompt(made)
}
