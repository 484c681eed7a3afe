package agentrix

import (
	"net/http"
	"strings"

	"fl/lib/task"
	"fl/lib/web/api"
)

// checkArgument refuses a field that no program could be given.
func checkArgument(name, value string) error {
	if strings.ContainsRune(value, 0) || len(value) > 100<<10 {
		return api.Refuse(http.StatusBadRequest, "%s must be at most 100 KiB, with no NUL", name)
	}
	return nil
}

// cleanPrompt is task.CleanPrompt for a prompt that a client sent.
func cleanPrompt(prompt string) (string, error) {
	clean, err := task.CleanPrompt(prompt)
	if err != nil {
		return "", api.Refuse(http.StatusBadRequest, "prompt: %v", err)
	}
	return clean, nil
}

// wantsPlan reads the plan field, which is true unless it is given.
func wantsPlan(field *bool) bool { return field == nil || *field }
