package land

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestTimePausedDoesNotCountAgainstATurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var expired atomic.Bool
		clock := startTurnClock(30*time.Minute, func() { expired.Store(true) })
		time.Sleep(20 * time.Minute)
		clock.setPaused(true)
		time.Sleep(5 * time.Hour)
		if clock.setPaused(true) {
			t.Error("one pause was taken for two")
		}
		clock.setPaused(false)
		time.Sleep(9 * time.Minute)
		if expired.Load() {
			t.Fatal("it expired after 29 minutes of work")
		}
		time.Sleep(2 * time.Minute)
		if !expired.Load() {
			t.Fatal("it still runs after 31 minutes of work")
		}
	})
}
