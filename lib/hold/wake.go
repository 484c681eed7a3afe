package hold

import (
	"context"
	"errors"
	"fmt"

	"fl/lib/agent"
	"fl/lib/fault"
	"fl/lib/hold/screen"
	"fl/lib/proc"
)

// A waking agent draws on a screen of its own, and reports to a tracker of its own. Viewers keep the old screen until it has started.

// Wake has an agent that is asleep start again, and does not wait for it.
func (c Client) Wake(ctx context.Context) error { return c.tell(ctx, request{Op: opWake}, answerTime) }

// rouse ends the wait in sleepUntilNeeded, if there is or will be one. The lock must be held.
func (h *holder) rouse() {
	select {
	case h.sleep.needed <- struct{}{}:
	default:
	}
}

// sleepUntilNeeded follows an exit of the agent. If that was for a sleep, it waits, and reports whether it has started the agent again.
func (h *holder) sleepUntilNeeded(code int) (started bool) {
	s := &h.sleep
	var was phase
	h.locked(func() {
		was = s.phase
		if was == waking && s.failure == nil {
			s.failure = errors.New(describeExit(code, s.screen))
		}
	})
	if was != asleep {
		return false
	}
	<-s.ended
	h.readTranscript() // for what it has written on its way out
	h.locked(func() {
		_ = h.terminal.Close() // nothing more is to be read from it
		h.terminal, h.process = nil, proc.ID{}
	})
	<-s.needed

	var spec Spec
	var stopping bool
	h.locked(func() { spec, stopping = h.Spec, h.stopping })
	if stopping {
		return false
	}
	plan, err := h.launcher.Reopen(spec, s.wakeup)
	h.locked(func() {
		if err == nil && !h.stopping {
			err = h.beginWaking(plan)
		}
		s.failure = err
		started = s.phase == waking
	})
	return started
}

func (h *holder) beginWaking(plan agent.Invocation) error {
	for len(h.typed) > 0 { // it was for the old process
		<-h.typed
	}
	h.Plan = plan
	if err := h.startProcess(); err != nil {
		return err
	}
	s := &h.sleep
	s.phase = waking
	s.tracker = newTracker(h.kind, "", h.tracker.last, h.tracker.now)
	s.screen = screen.New(h.Size.Cols, h.Size.Rows)
	s.screen.Colours = h.Colours
	s.screen.Retitled = func(string) {}
	s.screen.Reply = func(answer string) { h.write([]byte(answer)) }
	s.screen.Report = func(body string) {
		if !h.answerReportQuery(body) {
			s.tracker.report(body)
		}
	}
	h.reporter = proc.ID{}
	h.meter.launch = newLaunchName()
	h.begun <- true
	go h.finishWaking()
	return nil
}

// wakingSight is the sight of an agent that is waking.
type wakingSight struct{ *holder }

func (w wakingSight) Lines() []string { return w.sleep.screen.Lines() }

// outputInSleep takes the output of an agent that is not awake. The output of a process that is ending is dropped.
func (h *holder) outputInSleep(output []byte) {
	if s := &h.sleep; s.phase == waking {
		s.tracker.now = h.tracker.now
		s.screen.Write(output)
		s.tracker.output(wakingSight{h}, false)
	}
}

// hookInSleep takes a hook of an agent that is not awake. The hooks of its exit and its start are no events.
func (h *holder) hookInSleep(hook agent.Hook) {
	if s := &h.sleep; s.phase == waking && hook.MarksTurn() {
		s.hook(hook)
		s.tracker.hook(hook)
	}
}

// finishWaking waits for the agent to start, and then shows it, unless it has come back with other permissions.
func (h *holder) finishWaking() {
	s := &h.sleep
	var resting agent.Resting
	var expected string
	h.await(readyTime, func() bool {
		s.tracker.now = h.tracker.now
		s.tracker.tick(wakingSight{h})
		return s.tracker.hasStarted()
	})
	h.locked(func() {
		resting = agent.Resting{Box: inputBox(s.screen), Conversation: s.wakeup.Conversation}
		expected = s.wakeup.Permissions
	})
	permissions := h.kind.Permissions(resting)
	h.locked(func() {
		switch {
		case s.failure != nil, h.stopping:
		case permissions != "" && permissions != expected:
			s.failure = fmt.Errorf("its permissions would be %q, and were %q", permissions, expected)
			h.endProcesses()
		default:
			h.showWoken()
		}
	})
}

func (h *holder) showWoken() {
	s := &h.sleep
	h.tracker = h.tracker.wokenBy(s.tracker)
	h.useScreen(s.screen)
	s.phase, s.screen, s.tracker = awake, nil, nil
	s.keys.lastAt = h.tracker.now
	h.next.Asleep = false
	h.broadcast(nil)
	for _, v := range h.viewers {
		if !v.getsPictures {
			v.push(h.repaint(v, false))
		}
	}
}

// keepAwake counts a request that needs the agent, until release is called. If the agent is asleep, that wakes it.
func (h *holder) keepAwake() (release func()) {
	var waits bool
	h.locked(func() {
		h.sleep.requests++
		waits = h.sleep.phase != awake
		if waits {
			h.peers.Add(1) // should the agent not wake, the holder stays to say so
		}
	})
	return func() {
		h.locked(func() { h.sleep.requests-- })
		if waits {
			h.peers.Done()
		}
	}
}

// awaitAwake waits until an agent that has slept is back, with any keys that came first. It reports whether it had slept.
func (h *holder) awaitAwake() (slept bool, err error) {
	const limit = readyTime + 2*restartGrace
	h.await(limit, func() bool {
		slept = slept || h.sleep.phase != awake
		return !h.holdsKeys() && !h.isDrawingReplay()
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.sleep.phase == awake:
		return slept, nil
	case h.stopping:
		return true, h.ended()
	case h.sleep.failure == nil:
		return true, fault.New(fault.Failed, "%s is still waking, so nothing was sent", h.Task.Name).Hint("try again")
	}
	return true, fault.New(fault.Failed, "%s did not wake, so nothing was sent: %v", h.Task.Name, h.sleep.failure).
		Hint("fl resume %s, then send it again", h.Task.Name).Offer(fault.Resume, h.Task.ID)
}

// awaitAwakeForKeys is awaitAwake for keys, which were meant for the screen that the agent had, and not for a start-up dialog.
func (h *holder) awaitAwakeForKeys() error {
	slept, err := h.awaitAwake()
	if err == nil && slept {
		h.locked(func() { err = h.dialogRefusal() })
	}
	return err
}
