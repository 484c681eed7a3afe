package agent

import (
	"github.com/tidwall/gjson"

	"fl/lib/state"
)

// codexSpend takes tokens from the records of responses alone: token_count repeats, and in a fork goes on from the parent's.
func codexSpend(line gjson.Result) (spend Spend) {
	payload := line.Get("payload")
	if line.Get("type").Str == "token_usage_record" {
		usage := payload.Get("usage")
		return Spend{
			Response: payload.Get("response_id").Str,
			Time:     line.Get("timestamp").Time(),
			Usage:    usageOfWhole(usage.Get("input_tokens").Int(), usage.Get("cached_input_tokens").Int(), usage.Get("output_tokens").Int()),
		}
	}
	spend.Windows = state.Windows{codexWindow(payload.Get("rate_limits.primary")), codexWindow(payload.Get("rate_limits.secondary"))}
	if item := payload.Get("item"); item.Get("tool").Str == "spawn_agent" {
		for _, id := range item.Get("receiver_thread_ids").Array() {
			spend.Subagents = append(spend.Subagents, id.Str)
		}
	}
	return spend
}

func codexWindow(window gjson.Result) state.Window {
	return state.Window{
		Minutes:     int(window.Get("window_minutes").Int()),
		UsedPercent: window.Get("used_percent").Num,
		ResetsAt:    window.Get("resets_at").Int(),
	}
}
