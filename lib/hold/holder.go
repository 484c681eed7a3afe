package hold

import (
	"encoding/json"
	"io"
	"net"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"fl/lib/agent"
	"fl/lib/fault"
	"fl/lib/hold/screen"
	"fl/lib/proc"
	"fl/lib/state"
)

// holder is the state of a running holder.
type holder struct {
	Spec
	kind        agent.Kind
	terminal    *os.File
	process     proc.ID
	begun       chan bool   // says whether the agent was started
	typed       chan []byte // to the agent, which may be slow to read
	follow      func(state.Task, state.Status, bool)
	launcher    Launcher
	sending     sync.Mutex // one message at a time
	hasListened bool       // see awaitListening; under sending
	reading     sync.Mutex // one pass over the transcript at a time

	disk   serial       // all that writes to it
	saved  state.Status // as it is on disk; only for the jobs of disk
	resave *time.Timer  // set while that is behind; likewise

	mu        sync.Mutex // the terminal needs it, so nothing that holds it may touch the disk
	screen    *screen.Screen
	tracker   *tracker
	status    state.Status     // as last published
	announced state.Status     // as watchers last heard it
	next      state.Status     // its fields that do not come from the tracker
	reporter  proc.ID          // the process whose hooks count
	viewers   []*viewer        // the last one owns the size, and answers queries
	watchers  map[*outbox]bool // true for those that hear of output too
	resized   time.Time
	submitted time.Time // when fl last pressed Enter on a message
	alarm     *time.Timer
	alarmAt   time.Time
	reread    *time.Timer
	tidy      *time.Timer
	sentry    *time.Timer
	reminder  *time.Timer // see remindOfSize
	trust     trustWatch
	meter     meter
	questions questioning
	reply     replyWatch
	sleep     sleep
	stopping  bool
	over      bool
	peers     sync.WaitGroup

	examination examination
	turnAtStop  state.Turn
	stateAtStop state.State
}

// Serve is the holder's main function. It reads a Spec, tells started how the start went, and returns when the
// agent has ended. Follow is told of each change of state, and whether the user saw it; it must not block.
func Serve(specs io.Reader, started io.WriteCloser, follow func(t state.Task, s state.Status, seen bool), launcher Launcher) error {
	runtime.GOMAXPROCS(2)
	debug.SetGCPercent(25) // Go never gives back all that a heap has once grown to, and there are many holders
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // not Ignore, which the agent would inherit

	h := &holder{follow: follow, begun: make(chan bool, 1), typed: make(chan []byte, 1024), watchers: map[*outbox]bool{}}
	h.launcher = launcher
	var lock *os.File
	err := json.NewDecoder(specs).Decode(&h.Spec)
	if err == nil {
		lock, err = h.start()
	}
	_, _ = started.Write(jsonFrame(frameJSON, respond(err))) // with nobody left to tell, the agent runs all the same
	if _ = started.Close(); err != nil {
		return err
	}
	defer lock.Close()
	go func() {
		<-signals
		var agent proc.ID
		h.mu.Lock()
		h.expectEnd(false) // even if the agent has ended, and only its status is left to save
		h.mu.Unlock()
		h.locked(func() {
			h.next.WasRunning, agent = true, h.process // as at a shutdown
			h.leaveQueue(nil)
		})
		if agent.PID != 0 {
			_ = syscall.Kill(-agent.PID, syscall.SIGHUP)
			time.Sleep(briefTime)
			agent.Kill()
		}
	}()
	for <-h.begun {
		code := h.relayUntilExit()
		goesOn := h.restart() || h.sleepUntilNeeded(code)
		if !goesOn {
			return h.end(code)
		}
	}
	const notStarted = 127
	return h.end(notStarted)
}

func (h *holder) start() (lock *os.File, err error) {
	lock, taken, err := h.Store.Hold(h.Task.ID)
	if taken {
		return nil, fault.New(fault.Refused, "%s is already running", h.Task.Name)
	} else if err != nil {
		return nil, err
	}
	listener, err := listen(socketPath(h.Store, h.Task.ID))
	if err != nil {
		return nil, err
	}
	if !h.Size.usable() {
		h.Size = defaultSize
	}
	proc.AdoptOrphans()
	h.kind = agent.Of(&h.Task)
	h.examination.since = time.Now()
	h.next = state.Status{Conversation: h.Plan.Conversation, Prompted: h.Prompted, Automated: h.Automated}
	h.startMeter()
	if h.Queued {
		h.tracker = newTracker(h.kind, "", h.LastTurn, time.Now())
		h.tracker.preparing, h.tracker.queued = true, condition{state: state.Starting, message: "soon"}
	} else if err := h.begin(); err != nil {
		return nil, err
	}
	h.useScreen(screen.New(h.Size.Cols, h.Size.Rows))
	h.alarm = time.AfterFunc(time.Hour, func() {
		h.locked(func() {
			h.alarmAt = time.Time{}
			h.tracker.tick(h)
			h.pasteFirstPrompt()
		})
	})
	h.tidy = time.AfterFunc(time.Hour, h.releaseMemory)
	h.locked(func() {})
	h.disk.wait()
	h.Store.Unmark(h.Task.ID, "")
	go h.accept(listener)
	return lock, nil
}

// useScreen makes s the screen that viewers are shown, and whose reports count.
func (h *holder) useScreen(s *screen.Screen) {
	h.screen = s
	s.Colours = h.Colours
	s.Report = h.report
	s.Retitled = h.retitled
	s.Reply = func(answer string) {
		if len(h.viewers) == 0 { // a real terminal answers better
			h.write([]byte(answer))
		}
	}
}

func listen(path string) (listener *net.UnixListener, err error) {
	_ = os.Remove(path) // a killed holder leaves its socket, and the lock says that this is the only one
	err = withAddress(path, func(address string) error {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: address, Net: "unix"})
		return err
	})
	return listener, err
}

// locked makes a change, and then publishes what follows from it.
func (h *holder) locked(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.over {
		return
	}
	h.unpackScreen()
	h.tracker.now = time.Now()
	change()
	h.watchIdleness()
	h.publish()
	h.watchTrust()
	if at := h.tracker.deadline(); !at.IsZero() && (h.alarmAt.IsZero() || at.Before(h.alarmAt)) {
		h.alarmAt = at
		h.alarm.Reset(time.Until(at))
	}
	h.tidy.Reset(2 * time.Second)
}
