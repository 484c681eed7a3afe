package hold

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"fl/lib/agent"
	"fl/lib/env"
	"fl/lib/hold/screen"
	"fl/lib/proc"
)

// With idle-stop, a holder ends an agent that nobody needs, and keeps its screen and its state for when somebody does.
// Neither the agent's end nor its next start reaches the tracker, so they are no events. The decision is made under the
// holder's lock, and whatever needs the agent is counted under that lock, so it either prevents the sleep or waits it out.

// phase is how far an agent is from taking input.
type phase int

const (
	awake  phase = iota
	asleep       // its process has been told to end, and may have ended
	waking       // a new process is on its way to its input box
)

// sleep is what a holder knows of its agent's sleep. It is under the holder's lock.
type sleep struct {
	recollection
	phase    phase
	timer    *time.Timer // set while idle time counts
	round    int         // grows whenever idle time starts again
	blocked  time.Time   // when an obstacle was found that only the agent or the user can clear
	requests int         // how many that need the agent are under way

	wakeup  agent.Wakeup
	ended   <-chan struct{} // closed once all of the old agent has gone
	needed  chan struct{}   // takes one signal: the agent is to wake, or the holder to end
	failure error           // why the agent could not wake
	packed  []byte          // draws the screen, while holder.screen is nil

	screen  *screen.Screen // of the new process, while it is waking
	tracker *tracker       // likewise
	keys    heldKeys
}

func (h *holder) idleness() idleness {
	t := h.tracker
	isInView := func(v *viewer) bool { return !v.isTab || v.focused }
	return idleness{
		state:      h.state(),
		attended:   slices.ContainsFunc(h.viewers, isInView) || h.sleep.requests > 0 || len(h.sleep.keys.input) > 0,
		told:       t.source == fromTerminal && !t.last.Guessed,
		background: len(t.shells) + len(t.subagents) + len(t.children),
		scheduled:  h.sleep.scheduled,
		switched:   h.sleep.commanded && h.kind.SwitchesSilently(),
	}
}

// watchIdleness starts and stops the count of idle time, and wakes an agent that is needed. The lock must be held.
func (h *holder) watchIdleness() {
	s := &h.sleep
	if h.IdleStop == 0 {
		return
	}
	counts := h.idleness().counts() && !h.stopping
	if s.phase != awake {
		if !counts {
			h.rouse()
		}
		return
	}
	h.replayKeysSoon()
	if !counts {
		h.restartIdleTime()
		return
	}
	hasNews := h.tracker.lastOutput.After(s.blocked) || h.tracker.lastHook.After(s.blocked)
	if s.timer == nil && hasNews {
		round := s.round
		s.timer = time.AfterFunc(h.IdleStop, func() { h.considerSleep(round) })
	}
}

// restartIdleTime notes that the agent is in use.
func (h *holder) restartIdleTime() {
	s := &h.sleep
	if s.timer != nil {
		s.timer.Stop()
	}
	s.timer, s.blocked = nil, time.Time{}
	s.round++
	h.next.StaysAwake = ""
}

// considerSleep ends the agent, unless there is an obstacle or it has been used since that round of idle time began.
func (h *holder) considerSleep(round int) {
	var resting agent.Resting
	var obstacle error
	goesOn := h.inRound(round, func() {
		resting, obstacle = h.resting(), h.obstacleInSight()
		if obstacle != nil {
			h.stayAwake(obstacle)
			h.sleep.blocked = h.tracker.now
		}
	})
	if !goesOn || obstacle != nil {
		return
	}
	wakeup, obstacle := h.kind.Wakeup(resting)
	if obstacle == nil {
		obstacle = h.obstacleOutside()
	}
	h.inRound(round, func() {
		if obstacle == nil {
			obstacle = h.obstacleInSight()
		}
		if obstacle != nil { // nothing will tell when it has gone, so the time starts again
			h.stayAwake(obstacle)
			return
		}
		h.fallAsleep(wakeup)
	})
}

// inRound makes a change, and reports that it has, unless the idle time has started again.
func (h *holder) inRound(round int, change func()) (made bool) {
	h.locked(func() {
		made = h.sleep.round == round && !h.stopping
		if made {
			change()
		}
	})
	return made
}

func (h *holder) stayAwake(obstacle error) {
	h.sleep.timer = nil
	h.next.StaysAwake = obstacle.Error()
}

func (h *holder) resting() agent.Resting {
	return agent.Resting{
		Table:        h.Table,
		Args:         h.Task.AgentArgs,
		Dir:          cmp.Or(h.Dir, h.Task.Path),
		Box:          inputBox(h.screen),
		Conversation: h.next.Conversation,
		Choices:      h.sleep.choices,
		ChoseModel:   h.sleep.choseModel,
		Accounted:    h.sleep.accounted,
	}
}

func (h *holder) obstacleInSight() error {
	if err := h.idleness().obstacle(); err != nil {
		return err
	}
	return h.kind.CheckBoxEmpty(inputBox(h.screen))
}

// obstacleOutside looks for work that the agent does not tell of. The lock must not be held.
func (h *holder) obstacleOutside() error {
	h.mu.Lock()
	status := h.status
	h.mu.Unlock()
	if h.launcher.IsVerifying(h.Store, h.Task.ID, status) {
		return errors.New("its work is being verified")
	}
	tree := proc.Tree{Mark: env.TaskID + "=" + h.Task.ID, Parent: proc.Identify(os.Getpid()), Root: status.Process}
	strays, err := tree.Strays()
	if err != nil {
		return err
	}
	if len(strays) > 0 {
		oldest := slices.MinFunc(strays, func(a, b proc.ID) int { return a.PID - b.PID })
		return fmt.Errorf("process %d, which it started, is still running", oldest.PID)
	}
	return nil
}

func (h *holder) fallAsleep(wakeup agent.Wakeup) {
	h.restartIdleTime()
	s := &h.sleep
	s.phase, s.wakeup, s.ended = asleep, wakeup, h.endProcesses()
	s.needed = make(chan struct{}, 1)
	h.next.Asleep, h.next.Prompted = true, h.status.Prompted
	h.Prompt, h.Prepare, h.Recipe = "", "", nil // those were for the first start
}
