package hold

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"syscall"
	"time"

	"fl/lib/agent"
	"fl/lib/fault"
	"fl/lib/state"
)

// ErrGone means that the task has no holder, or that its holder has just ended.
var ErrGone = errors.New("no agent is running")

// ErrTooOld means that the holder was started by a version of fl that lacks the operation.
var ErrTooOld = errors.New("the agent was started by an older fl")

// Client talks to one task's holder.
type Client struct {
	Store state.Store
	ID    string
}

// answerTime is how long a holder may take over something that does not wait on its agent.
const answerTime = 5 * time.Second

// session is an open connection.
type session struct {
	net.Conn
	in      *bufio.Reader
	release func() bool
}

func (s session) close() {
	s.release()
	_ = s.Close()
}

func (c Client) open(ctx context.Context, req request, limit time.Duration) (session, response, error) {
	var conn net.Conn
	var answer response
	path := socketPath(c.Store, c.ID)
	err := withAddress(path, func(address string) (err error) {
		conn, err = net.DialUnix("unix", nil, &net.UnixAddr{Name: address, Net: "unix"})
		return err
	})
	if err != nil {
		return session{}, answer, explain(ctx, err)
	}
	s := session{conn, bufio.NewReader(conn), context.AfterFunc(ctx, func() { _ = conn.Close() })}
	_ = conn.SetDeadline(time.Now().Add(limit))
	req.Version = version
	if _, err = conn.Write(jsonFrame(frameJSON, req)); err == nil {
		err = readJSON(s.in, &answer)
	}
	if err = explain(ctx, err); err == nil {
		err = answer.err()
	}
	if _ = conn.SetDeadline(time.Time{}); err != nil {
		s.close()
	}
	return s, answer, err
}

func explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for _, gone := range []error{os.ErrNotExist, syscall.ECONNREFUSED, syscall.ECONNRESET, syscall.EPIPE, io.EOF, io.ErrUnexpectedEOF} {
		if errors.Is(err, gone) {
			return ErrGone
		}
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return fault.New(fault.Failed, "the agent's holder does not answer").Hint("end it with fl stop, then fl resume")
	}
	return err
}

func (c Client) call(ctx context.Context, req request, limit time.Duration) (response, error) {
	s, answer, err := c.open(ctx, req, limit)
	if err == nil {
		s.close()
	}
	return answer, err
}

func (c Client) tell(ctx context.Context, req request, limit time.Duration) error {
	_, err := c.call(ctx, req, limit)
	return err
}

// Send types a message and submits it.
func (c Client) Send(ctx context.Context, text string) error {
	return c.tell(ctx, request{Op: opSend, Text: text}, 2*(readyTime+confirmTime))
}

// Answer answers the agent's dialog, if that is the question with that id or no id is given.
func (c Client) Answer(ctx context.Context, choice, questionID string) error {
	answer, err := c.call(ctx, request{Op: opAnswer, Text: choice, Expect: questionID}, 2*(readyTime+confirmTime))
	if answer.Error == fmt.Sprintf(unknownOp, opAnswer) {
		return ErrTooOld
	}
	return err
}

// Press types keys, whatever is on the screen.
func (c Client) Press(ctx context.Context, keys []string) error {
	return c.tell(ctx, request{Op: opKeys, Keys: keys}, 2*(readyTime+confirmTime))
}

// Hook passes on a hook's payload, and reports whether it came from within the task.
func (c Client) Hook(ctx context.Context, hook agent.Hook) bool {
	answer, _ := c.call(ctx, request{Op: opHook, Hook: hook}, time.Second) // a hook has nobody to tell
	return answer.Changed
}

// Report sets the agent's state on a script's word, unless the agent tells its own, and reports whether that changed it.
func (c Client) Report(ctx context.Context, s state.State, message string) (changed bool, err error) {
	answer, err := c.call(ctx, request{Op: opReport, State: s, Text: message}, answerTime)
	return answer.Changed, err
}

// Look records that the user has seen the agent, running or not.
func (c Client) Look(ctx context.Context) error {
	err := c.tell(ctx, request{Op: opLook}, answerTime)
	if errors.Is(err, ErrGone) {
		return c.Store.MarkLooked(c.ID)
	}
	return err
}

// ExpectStop tells the holder that its agent's coming end is not a failure.
func (c Client) ExpectStop(ctx context.Context) error {
	return c.tell(ctx, request{Op: opStop}, time.Second)
}

// Screen returns the agent's screen, with colours, after as much as that many lines of history.
// For an agent that has ended it returns the last one.
func (c Client) Screen(ctx context.Context, history int) ([]string, error) {
	answer, err := c.call(ctx, request{Op: opScreen, History: history}, answerTime)
	if !errors.Is(err, ErrGone) {
		return answer.Lines, err
	}
	kept, err := os.ReadFile(lastScreenPath(c.Store, c.ID))
	if len(kept) == 0 {
		if errors.Is(err, os.ErrNotExist) {
			err = nil
		}
		return nil, err
	}
	lines := strings.Split(string(kept), "\n")
	return lines[max(0, len(lines)-history-defaultSize.Rows):], nil
}

// Watch calls visit with the status, and again at each change, until it returns false.
// When the holder ends, however it does, Watch returns ErrGone.
func (c Client) Watch(ctx context.Context, visit func(state.Status) bool) error {
	s, _, err := c.open(ctx, request{Op: opWatch}, answerTime)
	if err != nil {
		return err
	}
	defer s.close()
	for {
		var status state.Status
		if err := readJSON(s.in, &status); err != nil {
			return explain(ctx, err)
		}
		if !visit(status) {
			return nil
		}
	}
}

// Follow calls changed, at most ten times a second, when the agent's screen or status may have changed.
// Unlike attaching, it is not looking, and has no say in the size.
func (c Client) Follow(ctx context.Context, changed func()) error {
	s, _, err := c.open(ctx, request{Op: opFollow}, answerTime)
	if err != nil {
		return err
	}
	defer s.close()
	for buf := make([]byte, 64<<10); ; time.Sleep(100 * time.Millisecond) {
		if _, err := s.in.Read(buf); err != nil {
			return explain(ctx, err)
		}
		changed()
	}
}
