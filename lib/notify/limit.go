package notify

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"fl/lib/fsutil"
	"fl/lib/state"
)

// FirstOfLimit reports whether the user has yet to hear of the usage limit that an account has met, and records that
// they now will. Resets is zero if it is unknown.
func FirstOfLimit(ctx context.Context, store state.Store, account string, resets time.Time) (bool, error) {
	unlock, err := state.Lock(ctx, filepath.Join(store.Dir, "paused.lock"), time.Minute)
	if err != nil {
		return true, fmt.Errorf("wait for other notifications: %w", err)
	}
	defer unlock()

	file := filepath.Join(store.Dir, "paused.json")
	told := map[string]toldLimit{}
	fsutil.ReadJSON(file, &told) // without it, the user has heard of none
	now := time.Now()
	if told[account].covers(resets, now) {
		return false, nil
	}
	told[account] = toldLimit{At: now, Resets: resets}
	if err := fsutil.WriteJSON(file, told); err != nil {
		return true, fmt.Errorf("record the notification: %w", err)
	}
	return true, nil
}

// toldLimit is the last limit of an account that the user was told of.
type toldLimit struct {
	At     time.Time `json:"at"`
	Resets time.Time `json:"resets,omitzero"`
}

// covers reports whether a limit that is met now is the same one.
func (l toldLimit) covers(resets, now time.Time) bool {
	const (
		shortestWindow = 5 * time.Hour
		drift          = time.Minute // between the resets that two agents are given
	)
	if l.Resets.IsZero() {
		return now.Sub(l.At) < shortestWindow
	}
	if resets.IsZero() {
		return now.Before(l.Resets)
	}
	return resets.Sub(l.Resets).Abs() < drift
}
