package hold

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"fl/lib/agent"
	"fl/lib/background"
	"fl/lib/env"
	"fl/lib/fault"
	"fl/lib/hold/screen"
	"fl/lib/proc"
	"fl/lib/state"
)

// Command is the subcommand of fl that calls Serve.
const Command = "_hold"

// Spec is what a holder is to run.
type Spec struct {
	Store      state.Store
	Task       state.Task
	Dir        string // where the agent starts; by default in the task's path
	Plan       agent.Invocation
	Env        []string   // Plan.Env is added
	Recipe     []byte     // for Remake; nil if no change of trust can bear on the launch
	Trusted    bool       // the user had trusted the repository when Plan was made
	Prompt     string     // the start of the first prompt, if this launch gives one
	Prompted   bool       // an earlier launch gave it
	LastTurn   state.Turn // as an earlier launch left it
	Prepare    string     // a shell script that runs first, in the same terminal and the task's path
	Size       Size
	Colours    screen.Colours
	Automated  bool
	Queued     bool // the agent waits for a Release
	Unfollowed bool // it is no task, so nothing follows a change of its state
}

// Start runs a holder in the background, and returns once its agent runs.
func Start(spec Spec, env []string) error {
	cmd := background.Command(env, Command, spec.Task.Name) // the name is for ps
	encoded, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	cmd.Stdin = strings.NewReader(string(encoded))
	answers, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("start the holder: %w", err)
	}
	var answer response
	err = readJSON(answers, &answer)
	go func() { _ = cmd.Wait() }() // only to leave no zombie
	if err != nil {
		return fmt.Errorf("the holder ended as it started: %w", err)
	}
	return answer.err()
}

// holder is the state of a running holder.
type holder struct {
	Spec
	kind        agent.Kind
	terminal    *os.File
	process     proc.ID
	begun       chan bool   // says whether the agent was started
	typed       chan []byte // to the agent, which may be slow to read
	follow      func(state.Task, state.Status, bool)
	remake      Remake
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
	alarm     *time.Timer
	alarmAt   time.Time
	reread    *time.Timer
	tidy      *time.Timer
	sentry    *time.Timer
	trust     trustWatch
	stopping  bool
	over      bool
	peers     sync.WaitGroup

	turnAtStop state.Turn
}

// Serve is the holder's main function. It reads a Spec, tells started how the start went, and returns when the
// agent has ended. Follow is told of each change of state, and whether the user saw it; it must not block.
func Serve(specs io.Reader, started io.WriteCloser, follow func(t state.Task, s state.Status, seen bool), remake Remake) error {
	runtime.GOMAXPROCS(2)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // not Ignore, which the agent would inherit

	h := &holder{follow: follow, begun: make(chan bool, 1), typed: make(chan []byte, 1024), watchers: map[*outbox]bool{}}
	h.remake = remake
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
		if !h.restart() {
			return h.end(code)
		}
	}
	const notStarted = 127
	return h.end(notStarted)
}

// relayUntilExit passes on the agent's output and input, and returns its exit code.
func (h *holder) relayUntilExit() int {
	drained, exited := make(chan struct{}), make(chan struct{})
	defer close(exited)
	go h.relayOutput(h.terminal, drained)
	go h.relayInput(h.terminal, exited)
	code := reap(h.process.PID)
	select {
	case <-drained:
	case <-time.After(200 * time.Millisecond): // something it left behind still has the terminal
	}
	return code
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
	h.next = state.Status{Conversation: h.Plan.Conversation, Prompted: h.Prompted, Automated: h.Automated}
	if h.Queued {
		h.tracker = newTracker(h.kind, "", h.LastTurn, time.Now())
		h.tracker.preparing, h.tracker.queued = true, condition{state: state.Starting, message: "soon"}
	} else if err := h.begin(); err != nil {
		return nil, err
	}
	h.screen = screen.New(h.Size.Cols, h.Size.Rows)
	h.screen.Colours = h.Colours
	h.screen.Report = h.report
	h.screen.Retitled = h.retitled
	h.screen.Reply = func(answer string) {
		if len(h.viewers) == 0 { // a real terminal answers better
			h.write([]byte(answer))
		}
	}
	h.alarm = time.AfterFunc(time.Hour, func() {
		h.locked(func() {
			h.alarmAt = time.Time{}
			h.tracker.tick(h)
			h.pasteFirstPrompt()
		})
	})
	h.tidy = time.AfterFunc(time.Hour, debug.FreeOSMemory)
	h.locked(func() {})
	h.disk.wait()
	h.Store.Unmark(h.Task.ID, "")
	go h.accept(listener)
	return lock, nil
}

// begin starts the agent.
func (h *holder) begin() (err error) {
	argv := h.Plan.Argv
	if h.Prepare != "" {
		const script = `(cd "$1" && exec /bin/sh -c "$0") && shift && printf '\033]7501;` + prepared + `\a' && exec "$@"`
		argv = append([]string{"/bin/sh", "-c", script, h.Prepare, h.Task.Path}, argv...)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = cmp.Or(h.Dir, h.Task.Path)
	cmd.Env = slices.Concat(h.Env, h.Plan.Env, []string{env.TaskProgram + "=" + proc.RunningProgram()})
	if h.terminal, err = pty.StartWithSize(cmd, h.Size.winsize()); err != nil {
		return fmt.Errorf("start the agent: %w", err)
	}
	if h.process = proc.Identify(cmd.Process.Pid); h.process.PID == 0 {
		h.process.PID = cmd.Process.Pid // it has ended already
	}
	h.tracker = newTracker(h.kind, h.Prompt, h.LastTurn, time.Now())
	h.tracker.preparing, h.next.Process = h.Prepare != "", h.process
	h.Plan.Argv = nil
	h.begun <- true
	return nil
}

func (s Size) winsize() *pty.Winsize { return &pty.Winsize{Cols: uint16(s.Cols), Rows: uint16(s.Rows)} }

func listen(path string) (listener *net.UnixListener, err error) {
	_ = os.Remove(path) // a killed holder leaves its socket, and the lock says that this is the only one
	err = withAddress(path, func(address string) error {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: address, Net: "unix"})
		return err
	})
	return listener, err
}

// reap collects every child, adopted ones too, until the agent ends. It returns the exit code as a shell would.
func reap(agentPID int) int {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, syscall.ECHILD):
			return 1
		case pid != agentPID:
		case status.Signaled():
			return firstSignal + int(status.Signal())
		default:
			return status.ExitStatus()
		}
	}
}

// locked makes a change, and then publishes what follows from it.
func (h *holder) locked(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.over {
		return
	}
	h.tracker.now = time.Now()
	change()
	h.publish()
	h.watchTrust()
	if at := h.tracker.deadline(); !at.IsZero() && (h.alarmAt.IsZero() || at.Before(h.alarmAt)) {
		h.alarmAt = at
		h.alarm.Reset(time.Until(at))
	}
	h.tidy.Reset(2 * time.Second)
}

func (h *holder) relayOutput(terminal *os.File, drained chan<- struct{}) {
	defer close(drained)
	buf := make([]byte, 32<<10)
	for {
		n, err := terminal.Read(buf)
		if err != nil {
			return
		}
		h.locked(func() {
			h.broadcast(buf[:n])
			h.screen.Write(buf[:n])
			h.tracker.output(h, h.tracker.now.Sub(h.resized) < time.Second)
		})
		if h.disk.backlog() > maxBacklog {
			h.disk.wait()
		}
	}
}

func (h *holder) relayInput(terminal *os.File, exited <-chan struct{}) {
	for {
		select {
		case input := <-h.typed:
			_, _ = terminal.Write(input) // it fails only once the agent has gone
		case <-exited:
			return
		}
	}
}

// write queues input for the agent, and drops it if the agent has long stopped reading.
func (h *holder) write(input []byte) {
	if h.queued() {
		return
	}
	select {
	case h.typed <- input:
	default:
	}
}

func (h *holder) report(body string) {
	if body == "?" { // Claude Code reports only if this is answered ahead of the query that follows it
		h.write([]byte("\x1b]7501;?\x1b\\"))
		return
	}
	if h.tracker.preparing {
		if body == prepared {
			h.tracker = newTracker(h.kind, h.Prompt, h.LastTurn, time.Now())
			h.disk.add(h.markPrepared)
		}
		return
	}
	h.tracker.report(body)
	h.actOnReport()
}

// retitled takes a new title, by which some agents tell their state, and others that they have named the conversation.
func (h *holder) retitled(title string) {
	h.rereadSoon()
	if !h.tracker.preparing && h.tracker.signal(agent.Signal{IsTitle: true, Body: title}) {
		h.actOnReport()
	}
}

func (h *holder) actOnReport() {
	if h.tracker.said.state == state.Done {
		h.tracker.readScreen(h) // so that nobody is told "done" of an agent whose menu is already up
	}
	h.pasteFirstPrompt()
	h.publish() // one read can hold several reports, and watchers get each
}

// pasteFirstPrompt types a prompt that could not be an argument, once the agent is at its input box.
func (h *holder) pasteFirstPrompt() {
	if h.Plan.Paste != "" && h.tracker.ready && !h.tracker.current().dialog {
		prompt := h.Plan.Paste
		h.Plan.Paste = ""
		if h.kind.HasView() {
			go h.sendFirstPrompt(prompt)
			return
		}
		h.write([]byte(h.paste(prompt) + "\r"))
	}
}

func (h *holder) Lines() []string { return h.screen.Lines() }

func (h *holder) AtPrompt() bool {
	group, err := unix.IoctlGetInt(int(h.terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == h.process.PID
}

func (h *holder) AwaitsInput() bool { return !h.lineMode() || proc.ReadsTerminal(h.terminal) }

// prepared is the report with which the preparation hands over to the agent.
const prepared = "fl=prepared"

// PreparedFile returns the path of a file that exists once a task's preparation has succeeded.
func PreparedFile(store state.Store, id string) string { return store.TaskFile(id, "prepared") }
