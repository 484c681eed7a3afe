package task

import (
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/state"
)

// MaxPrompt is the most bytes that a prompt or message may have.
const MaxPrompt = 1 << 20

// PromptFile is the name of the task's file that holds its first prompt.
const PromptFile = "prompt"

const byteOrderMark = "\ufeff"

// CleanPrompt returns a prompt or message as an agent should get it, however it was saved. Blank text becomes "".
func CleanPrompt(text string) (string, error) {
	if len(text) > MaxPrompt {
		return "", fault.New(fault.Failed, "the text is over the limit of 1 MiB").
			Hint("put it in a file, and name the file in the prompt")
	}
	if strings.ContainsRune(text, 0) || !utf8.ValidString(text) { // UTF-16 has zero bytes
		return "", fault.New(fault.Failed, "the text is not UTF-8").Hint("save it as UTF-8, or convert it with iconv")
	}
	text = strings.TrimPrefix(text, byteOrderMark)
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if strings.TrimSpace(text) == "" {
		return "", nil
	}
	return strings.Trim(text, "\n"), nil
}

// SetPrompt sets what a task's agent is told when it first starts.
func SetPrompt(store state.Store, id, prompt string) error {
	if err := fsutil.Replace(store.TaskFile(id, PromptFile), []byte(prompt)); err != nil {
		return fmt.Errorf("save the prompt: %w", err)
	}
	return nil
}

// FirstPrompt returns what SetPrompt has set, or "".
func FirstPrompt(store state.Store, id string) string {
	prompt, _ := os.ReadFile(store.TaskFile(id, PromptFile)) // a task that fl adopted has none
	return string(prompt)
}
