package state

import "time"

// Usage is what an agent has spent.
type Usage struct {
	Input  int64   `json:"input,omitempty"` // tokens that were not read from a cache
	Output int64   `json:"output,omitempty"`
	Cached int64   `json:"cached,omitempty"`
	Cost   float64 `json:"cost,omitempty"`   // in US dollars
	Priced bool    `json:"priced,omitempty"` // the agent has given a cost, which may be 0
}

// Plus returns the sum of two usages.
func (u Usage) Plus(other Usage) Usage {
	return Usage{
		Input:  u.Input + other.Input,
		Output: u.Output + other.Output,
		Cached: u.Cached + other.Cached,
		Cost:   u.Cost + other.Cost,
		Priced: u.Priced || other.Priced,
	}
}

// Window is a period in which an account may use only so much.
type Window struct {
	Minutes     int     `json:"minutes,omitempty"` // its length; 0 if there is no such window
	UsedPercent float64 `json:"used_percent,omitempty"`
	ResetsAt    int64   `json:"resets_at,omitempty"` // in Unix seconds
}

// Windows are an account's short and long windows, as its agent last reported them.
type Windows [2]Window

// Reset returns when the window ends.
func (w Window) Reset() time.Time { return time.Unix(w.ResetsAt, 0).UTC() }
