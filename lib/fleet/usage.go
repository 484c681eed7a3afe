package fleet

import (
	"fmt"
	"math"
	"time"

	"fl/lib/state"
)

// Usage is what a task has spent, in the published JSON.
type Usage struct {
	Input   int64    `json:"input"`
	Output  int64    `json:"output"`
	Cached  int64    `json:"cached"`
	CostUSD *float64 `json:"cost_usd"`
}

// Limit is a window of an account's usage limit, in the published JSON.
type Limit struct {
	Agent       string    `json:"agent"`
	Window      string    `json:"window"` // its length, as in 5h or 7d
	UsedPercent float64   `json:"used_percent"`
	ResetsAt    time.Time `json:"resets_at"`
}

// UsageOf returns a usage as it is published.
func UsageOf(spent state.Usage) Usage {
	usage := Usage{Input: spent.Input, Output: spent.Output, Cached: spent.Cached}
	if spent.Priced {
		usage.CostUSD = new(math.Round(spent.Cost*1e6) / 1e6) // without the noise of adding floats
	}
	return usage
}

// LimitsOf returns those of an agent's windows that have not been reset by now.
func LimitsOf(agent string, windows state.Windows, now time.Time) []Limit {
	limits := []Limit{}
	for _, w := range windows {
		if w.Minutes > 0 && w.Reset().After(now) {
			limits = append(limits, Limit{Agent: agent, Window: windowName(w.Minutes), UsedPercent: w.UsedPercent, ResetsAt: w.Reset()})
		}
	}
	return limits
}

func windowName(minutes int) string {
	const hour, day = 60, 24 * 60
	switch {
	case minutes%day == 0:
		return fmt.Sprintf("%dd", minutes/day)
	case minutes%hour == 0:
		return fmt.Sprintf("%dh", minutes/hour)
	}
	return fmt.Sprintf("%dm", minutes)
}

// FullestLimit returns the most used of the rows' windows that have not been reset by now, or nil. It reads no file.
// Use only grows within a window, so an earlier report of the same one never wins.
func FullestLimit(rows []*Row, now time.Time) *Limit {
	var fullest *Limit
	for _, row := range rows {
		for _, limit := range row.Limits {
			if !limit.ResetsAt.After(now) {
				continue
			}
			if fullest == nil || limit.UsedPercent > fullest.UsedPercent {
				fullest = &limit
			}
		}
	}
	return fullest
}
