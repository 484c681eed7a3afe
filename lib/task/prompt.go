package task

import (
	"strings"
	"unicode/utf8"

	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/state"
)

// MaxPrompt is the most bytes that a prompt or message may have.
const MaxPrompt = 1 << 20

const PromptFile = "prompt"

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
	return fsutil.Replace(store.TaskFile(id, PromptFile), []byte(prompt))
}
