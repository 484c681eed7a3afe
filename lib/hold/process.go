package hold

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"fl/lib/env"
	"fl/lib/proc"
	"fl/lib/state"
)

// The agent's process, and the bytes that pass through its terminal.

// begin starts the agent, and the tracking of its state.
func (h *holder) begin() error {
	if err := h.startProcess(); err != nil {
		return err
	}
	h.tracker = newTracker(h.kind, h.Prompt, h.LastTurn, time.Now())
	h.tracker.preparing, h.tracker.wasUnread = h.Prepare != "", h.Unread
	h.begun <- true
	return nil
}

func (h *holder) startProcess() (err error) {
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
	h.next.Process = h.process
	h.Plan.Argv = nil
	return nil
}

// prepared is the report with which the preparation hands over to the agent.
const prepared = "fl=prepared"

// PreparedFile returns the path of a file that exists once a task's preparation has succeeded.
func PreparedFile(store state.Store, id string) string { return store.TaskFile(id, "prepared") }

func (s Size) winsize() *pty.Winsize { return &pty.Winsize{Cols: uint16(s.Cols), Rows: uint16(s.Rows)} }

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

func (h *holder) relayOutput(terminal *os.File, drained chan<- struct{}) {
	defer close(drained)
	buf := make([]byte, 32<<10)
	for {
		n, err := terminal.Read(buf)
		if err != nil {
			return
		}
		var viewerLags bool
		h.locked(func() {
			if h.sleep.phase != awake {
				h.outputInSleep(buf[:n])
				return
			}
			h.broadcast(buf[:n])
			h.screen.Write(buf[:n])
			h.tracker.countOutput(n)
			h.tracker.output(h, h.tracker.now.Sub(h.resized) < time.Second)
			viewerLags = h.viewerLags()
		})
		if viewerLags {
			time.Sleep(time.Duration(n) * slowByteTime)
		}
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

func (h *holder) Lines() []string { return h.screen.Lines() }

func (h *holder) AtPrompt() bool { return h.foregroundGroup() == h.process.PID }

// foregroundGroup returns the process group that has the terminal, or -1.
func (h *holder) foregroundGroup() int {
	group, err := unix.IoctlGetInt(int(h.terminal.Fd()), unix.TIOCGPGRP)
	if err != nil {
		return -1
	}
	return group
}

func (h *holder) AwaitsInput() bool { return !h.lineMode() || proc.ReadsTerminal(h.terminal) }

func (h *holder) lineMode() bool {
	settings, err := unix.IoctlGetTermios(int(h.terminal.Fd()), proc.GetTermios)
	return err == nil && settings.Lflag&unix.ICANON != 0
}
