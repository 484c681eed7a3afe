package hold

import (
	"slices"
	"sync"
	"testing"
	"time"

	"fl/lib/agent"
	"fl/lib/state"
)

// watchedPicture counts the looks at it.
type watchedPicture struct {
	picture
	looks int
}

func (p *watchedPicture) Lines() []string {
	p.looks++
	return p.picture
}

func TestAFloodIsLookedAtNowAndThenAndAtItsEnd(t *testing.T) {
	const reads, readSize = 1000, 4 << 10
	tr := newTracker(agent.Kind{}, "", state.Turn{}, time.Unix(0, 0))
	tr.onScreen = condition{state: state.Waiting, dialog: true} // which is read again at each output
	shown := &watchedPicture{}
	for range reads {
		tr.countOutput(readSize)
		tr.output(shown, false)
	}
	if want := floodBytes / readSize; shown.looks != want {
		t.Errorf("%d looks in %d reads, want %d", shown.looks, reads, want)
	}
	if wait := tr.deadline().Sub(tr.now); wait != floodTime {
		t.Fatalf("the next look is after %v", wait)
	}
	shown.looks = 0
	tr.now = tr.deadline()
	tr.tick(shown)
	if shown.looks != 1 || !tr.deadline().After(tr.now) {
		t.Errorf("%d looks after the flood, and the next at %v", shown.looks, tr.deadline())
	}
}

func TestAViewerSlowsTheProgramOnlyWhileItCanCatchUp(t *testing.T) {
	h, out := bareHolder(), &outbox{}
	out.wake = sync.NewCond(&out.mu)
	h.viewers = []*viewer{{outbox: out}}
	var lags []bool
	for _, length := range []int{viewerLag / 2, viewerLag, maxQueued, 1} {
		h.broadcast(make([]byte, length))
		lags = append(lags, h.viewerLags())
	}
	if want := []bool{false, true, true, false}; !slices.Equal(lags, want) {
		t.Errorf("got %v, want %v", lags, want)
	}
}
