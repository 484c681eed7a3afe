package recovery

import (
	"time"

	"fl/lib/state"
)

// A repair that fails is tried again by each later command. A command in a hurry, as one that only reads is, must not
// be slowed by a repair that keeps failing.
const (
	eagerTries = 5           // the failures after which a command in a hurry pauses between tries
	retryPause = time.Minute // that pause
)

// shouldTry reports whether a repair that has failed like this is to be tried now.
func shouldTry(failure state.Failure, hurry bool, now time.Time) bool {
	if !hurry || failure.Tries < eagerTries {
		return true
	}
	return now.Sub(failure.Last) >= retryPause
}

// patienceForGit returns how long to wait for a git that has outlived the fl which started it.
// A command in a hurry waits briefly, and only on the first try.
func patienceForGit(failure state.Failure, hurry bool) time.Duration {
	switch {
	case !hurry:
		return 10 * time.Second
	case failure.Tries == 0:
		return time.Second / 2
	}
	return 0
}
