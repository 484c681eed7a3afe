package hold

import (
	"context"
	"os"
	"time"

	"github.com/charmbracelet/x/ansi"

	"fl/lib/background"
	"fl/lib/state"
	"fl/lib/text"
)

// A queued holder has all that its agent needs, the environment included, and starts it only when it is told to.

// AdvanceCommand is the subcommand of fl that looks at the queue.
const AdvanceCommand = "_advance"

// Hold has a queued holder say why it waits. A sentry also has the queue looked at now and then, since a holder that is killed tells nobody.
func (c Client) Hold(ctx context.Context, s state.State, message string, sentry bool) error {
	return c.tell(ctx, request{Op: opHold, State: s, Text: message, Sentry: sentry}, answerTime)
}

// Release has a queued holder start its agent.
func (c Client) Release(ctx context.Context) error {
	return c.tell(ctx, request{Op: opRelease}, answerTime)
}

func (h *holder) queued() bool { return h.tracker.queued.state != "" }

func (h *holder) stayQueued(req request) {
	const patrol = 15 * time.Second
	if !h.queued() {
		return
	}
	if c := (condition{state: req.State, message: req.Text}); c != h.tracker.queued {
		h.tracker.queued = c
		h.display("fl: queued: " + req.Text)
	}
	if req.Sentry && h.sentry == nil {
		h.sentry = time.AfterFunc(patrol, func() {
			h.locked(func() {
				h.sentry = nil
				if h.queued() {
					h.disk.add(func() { background.Start(os.Environ(), "", AdvanceCommand) }) // which appoints a sentry again
				}
			})
		})
	}
}

// display shows a line of fl's own in place of all that is on the screen.
func (h *holder) display(line string) {
	output := []byte(ansi.CursorHomePosition + ansi.EraseScreenBelow + text.Printable(line))
	h.broadcast(output)
	h.screen.Write(output)
}

// leaveQueue is beginLate for a holder that is still queued.
func (h *holder) leaveQueue(obstacle error) {
	if h.queued() && h.Queued {
		h.Queued = false
		h.beginLate(obstacle)
	}
}

// beginLate starts the agent of a holder that is running already, unless that is stopping or there is an obstacle.
func (h *holder) beginLate(obstacle error) {
	if h.stopping {
		h.begun <- false
		return
	}
	h.display("")
	if obstacle == nil {
		obstacle = h.begin()
	}
	if obstacle != nil {
		h.display(obstacle.Error())
		h.tracker.queued, h.tracker.preparing = condition{}, false
		h.begun <- false
	}
}
