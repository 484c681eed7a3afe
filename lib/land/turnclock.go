package land

import (
	"context"
	"time"

	"fl/lib/state"
)

// turnClock counts down the time that an agent has for a turn. It stands still while a usage limit has paused the agent.
type turnClock struct {
	timer  *time.Timer
	left   time.Duration
	since  time.Time // when left was true
	paused bool
}

func startTurnClock(allowed time.Duration, expire func()) *turnClock {
	return &turnClock{timer: time.AfterFunc(allowed, expire), left: allowed, since: time.Now()}
}

// setPaused stops or restarts the clock, and reports whether that changed anything.
func (c *turnClock) setPaused(paused bool) (changed bool) {
	if paused == c.paused {
		return false
	}
	if paused {
		c.timer.Stop()
		c.left -= time.Since(c.since)
	} else {
		c.timer.Reset(c.left)
	}
	c.paused, c.since = paused, time.Now()
	return true
}

// limitTurn returns a context that ends, with DeadlineExceeded as its cause, once the task's agent has had its turnTime.
func (m *merging) limitTurn(ctx context.Context) (limited context.Context, release func()) {
	limited, cancel := context.WithCancelCause(ctx)
	clock := startTurnClock(turnTime, func() { cancel(context.DeadlineExceeded) })
	holder, ref := m.t.Holder, m.t.Ref
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		_ = holder.Watch(limited, func(status state.Status) bool { // the wait for the turn says why a holder has gone
			paused := status.State == state.Paused
			if clock.setPaused(paused) && paused {
				m.f.Note("%s is paused by a usage limit%s; fl goes on when it resets", ref, untilReset(status))
			}
			return true
		})
		clock.setPaused(false)
	}()
	return limited, func() {
		cancel(nil)
		<-watched
		clock.timer.Stop()
	}
}

func untilReset(status state.Status) string {
	if status.ResumesAt.IsZero() {
		return ""
	}
	return " until " + status.ResumesAt.Local().Format("Mon 15:04")
}
