package agent

import (
	"encoding/json"
	"time"
)

// codexUsedWindow is a limit window, as a count of tokens gives it.
type codexUsedWindow struct {
	UsedPercent float64 `json:"used_percent"`
	ResetsAt    int64   `json:"resets_at"`
}

// codexFailure reads the end of a turn and, for a limit, the windows that were counted just before it.
func codexFailure(line []byte, failure *TurnFailure) (goOn bool) {
	var l struct {
		Timestamp time.Time
		Payload   struct {
			Type  string
			Error struct {
				Message string
				Info    any `json:"codex_error_info"`
			}
			Windows struct{ Primary, Secondary codexUsedWindow } `json:"rate_limits"`
		}
	}
	_ = json.Unmarshal(line, &l) // what does not fit stays empty
	switch event := l.Payload; event.Type {
	case "task_started":
		return false
	case "task_complete":
		if event.Error.Message == "" || failure.IsLimit {
			return false
		}
		failure.Time = l.Timestamp
		failure.Message = apiErrorText(event.Error.Message)
		failure.IsLimit = event.Error.Info == "usage_limit_exceeded"
		return failure.IsLimit
	case "token_count":
		if failure.IsLimit {
			failure.Resets = codexReset(event.Windows.Primary, event.Windows.Secondary)
			return false
		}
	}
	return true
}

// codexReset returns when the last of the full windows resets.
func codexReset(windows ...codexUsedWindow) time.Time {
	const full = 100
	var latest int64
	for _, w := range windows {
		if w.UsedPercent >= full {
			latest = max(latest, w.ResetsAt)
		}
	}
	return fromEpoch(latest)
}
