package hold

import (
	"context"
	"fmt"
	"os"
	"time"

	"fl/lib/agent"
	"fl/lib/diag"
	"fl/lib/ledger"
	"fl/lib/state"
)

// meter is what the holder has heard of usage and not yet put in the task's ledger. It is under the holder's lock.
type meter struct {
	launch  string
	left    []state.Conversation // those that the agent has turned from
	reports map[string]agent.Spend
	last    agent.Spend
	recount *time.Timer
}

// startMeter has the status go on from what earlier launches spent.
func (h *holder) startMeter() {
	h.meter.launch = newLaunchName()
	spent := ledger.Load(h.Store, h.Task.ID)
	h.next.Usage, h.next.Windows = spent.Usage, spent.Windows
}

func newLaunchName() string { return fmt.Sprint(os.Getpid(), "-", time.Now().Unix()) }

// takeSpend takes what a status line was told, which is mostly what it was told before.
func (h *holder) takeSpend(conversation string, spend agent.Spend) {
	m := &h.meter
	if spend.Total == m.last.Total && spend.Windows == m.last.Windows {
		return
	}
	if m.reports == nil {
		m.reports = map[string]agent.Spend{}
	}
	m.reports[conversation], m.last = spend, spend
	h.rereadSoon()
}

// recountLater counts once more when the agent has fallen quiet, for a last response that it was slow to write.
func (h *holder) recountLater() {
	const quiet = 3 * time.Second
	if h.meter.recount != nil {
		h.meter.recount.Reset(quiet)
		return
	}
	h.meter.recount = time.AfterFunc(quiet, func() {
		h.reading.Lock()
		defer h.reading.Unlock()
		h.countUsage()
	})
}

// countUsage brings the ledger, and the status's copy of its totals, up to date.
func (h *holder) countUsage() {
	var news ledger.News
	h.locked(func() {
		if h.tracker.preparing {
			return
		}
		m := &h.meter
		news = ledger.News{Opened: append(m.left, h.next.Conversation), Launch: m.launch, Reports: m.reports}
		m.left, m.reports = nil, nil
	})
	if news.Launch == "" {
		return
	}
	spent, err := ledger.Update(context.Background(), h.Store, &h.Task, news)
	h.locked(func() {
		h.next.Usage, h.next.Windows = spent.Usage, spent.Windows
		if err != nil {
			h.meter.left = append(news.Opened[:len(news.Opened)-1], h.meter.left...)
		}
	})
	if err != nil {
		diag.Errorf("%v", err)
	}
}
