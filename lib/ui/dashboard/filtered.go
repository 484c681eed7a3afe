package dashboard

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strconv"
	"strings"
)

// fzf filters in the background, so a key that comes hard on some typing would act on the rows of an earlier query.
// In a picker, each key that acts on the rows therefore first runs fl, which filters them too and waits for fzf to agree.

// filteredCommand starts the command "filtered TRIES ROWS-FILE ACTION".
const filteredCommand = "filtered"

// rowKeys are the keys that act on a picker's rows, with fzf's usual actions.
func rowKeys() map[string]string {
	return map[string]string{
		"enter": "accept", "tab": "toggle+down", "shift-tab": "toggle+up", "page-up": "page-up", "page-down": "page-down",
		"up": "up", "ctrl-p": "up", "ctrl-k": "up", "down": "down", "ctrl-n": "down", "ctrl-j": "down",
	}
}

// runPicker is runFzf for rows that fzf filters. Keys has any actions of the picker's own.
func runPicker(rows []string, keys map[string]string, args ...string) ([]string, error) {
	file, err := os.CreateTemp("/tmp", "fl") // TMPDIR may hold what fzf would read as a placeholder
	if err != nil {
		return nil, fmt.Errorf("save the picker's rows: %w", err)
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(strings.Join(rows, "\x00"))
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, fmt.Errorf("save the picker's rows: %w", err)
	}
	const tries = 500
	actions := rowKeys()
	maps.Copy(actions, keys)
	for key, action := range actions {
		args = append(args, "--bind="+key+":"+gated(tries, file.Name(), action))
	}
	return runFzf(rows, args...)
}

// gated returns an action that does another once the rows are filtered.
func gated(tries int, rowsFile, action string) string {
	return fmt.Sprintf("transform:%s %d %s %s", filteredCommand, tries, rowsFile, action)
}

// whenFiltered returns fzf's next action, given the arguments of filteredCommand.
func whenFiltered(arguments string) string {
	count, rest, _ := strings.Cut(arguments, " ")
	rowsFile, action, _ := strings.Cut(rest, " ")
	tries, _ := strconv.Atoi(count) // gated wrote it
	ids, err := matchingIDs(rowsFile, os.Getenv("FZF_QUERY"))
	switch {
	case err != nil || tries == 0:
		return "bell"
	case fzfShows(ids):
		return action
	}
	// A cursor that is past the end of a shorter list is on no row until it is moved.
	return fmt.Sprintf("pos(%d)+%s", max(1, fzfNumber("FZF_POS")), gated(tries-1, rowsFile, action))
}

// matchingIDs returns the ids of the rows that fzf is to show for a query.
func matchingIDs(rowsFile, query string) ([]string, error) {
	content, err := os.ReadFile(rowsFile)
	if err != nil || len(content) == 0 {
		return nil, err
	}
	ids, err := runFzf(strings.Split(string(content), "\x00"), "--filter="+query)
	if errors.Is(err, context.Canceled) { // nothing matches
		return nil, nil
	}
	return ids, err
}

// fzfShows reports whether the fzf that ran this process has as many rows as there are ids, and the right one under its cursor.
func fzfShows(ids []string) bool {
	if fzfNumber("FZF_MATCH_COUNT") != len(ids) {
		return false
	}
	at := fzfNumber("FZF_POS") - 1
	if at < 0 || at >= len(ids) {
		return len(ids) == 0
	}
	return ids[at] == fzfItem()
}
