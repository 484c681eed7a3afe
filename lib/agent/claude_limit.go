package agent

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// claudeContinuesWithin is generous: Claude Code waits for a minute or two after a reset, to spread its users out.
const claudeContinuesWithin = 3 * time.Minute

// claudeFailure reads the message that Claude Code makes up in place of the answer that it did not get.
func claudeFailure(line []byte, failure *TurnFailure) (goOn bool) {
	var l struct {
		Type, APIError                 string
		Timestamp                      time.Time
		IsSidechain, IsAPIErrorMessage bool
		QuotaLimits                    struct{ ResetsAt int64 }
		Message                        struct{ Content json.RawMessage }
	}
	_ = json.Unmarshal(line, &l) // what does not fit stays empty
	if l.Type != "assistant" || l.IsSidechain {
		return true
	}
	if l.IsAPIErrorMessage {
		*failure = TurnFailure{
			Time:    l.Timestamp,
			Message: contentText(l.Message.Content),
			IsLimit: l.APIError == "usage_limit_reached",
			Resets:  fromEpoch(l.QuotaLimits.ResetsAt),
		}
	}
	return false
}

// claudeLimitMenu recognises the menu that opens if the reset is days away, or Claude Code is set not to go on by itself.
func claudeLimitMenu(screen []string) bool {
	const menuRows = 8
	offersToWait := func(row string) bool { return strings.HasSuffix(Unframed(row), ". Stop and wait for limit to reset") }
	return dialogByFooter(screen) != "" && slices.ContainsFunc(screen[max(0, len(screen)-menuRows):], offersToWait)
}
