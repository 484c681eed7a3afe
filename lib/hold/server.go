package hold

import (
	"bufio"
	"net"
	"sync"
	"time"

	"fl/lib/diag"
	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/state"
)

func (h *holder) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			diag.Errorf("accept a connection: %v", err)
			time.Sleep(100 * time.Millisecond) // out of descriptors, until a peer leaves
			continue
		}
		go h.serve(conn)
	}
}

func (h *holder) serve(conn net.Conn) {
	defer conn.Close()
	defer h.disk.wait() // a client that gets no answer reads from the disk how the agent ended
	in := bufio.NewReader(conn)
	var req request
	if readJSON(in, &req) != nil {
		return
	}
	answer := respond(nil)
	switch {
	case req.Version != version && req.Op != opStop: // stop is how an old holder gets replaced
		answer = respond(fault.New(fault.Failed, "%s was started by another version of fl", h.Task.Name).
			Hint("restart it with: fl stop %[1]s && fl resume %[1]s", h.Task.Name))
	case h.Task.Sandbox && canType(req) && !isOutsideSandbox(conn):
		answer = respond(fault.New(fault.Refused, "%s cannot be typed to from inside a sandbox", h.Task.Name))
	case req.Op == opAttach:
		h.view(conn, in, req)
		return
	case req.Op == opWatch || req.Op == opFollow:
		h.watch(conn, in, req.Op == opFollow)
		return
	case req.Op == opSend:
		defer h.keepAwake()()
		answer = respond(h.send(req.Text))
	case req.Op == opAnswer:
		answer = respond(h.answer(req.Text, req.Expect))
	case req.Op == opRelease:
		h.release()
	case req.Op == opKeys:
		defer h.keepAwake()()
		answer = respond(h.press(req.Keys))
	default:
		var handled bool
		if h.locked(func() { answer, handled = h.handle(req), true }); !handled {
			return
		}
	}
	if req.Op != opScreen { // what the request has changed must be there for the next command to read
		h.disk.wait()
	}
	_, _ = conn.Write(jsonFrame(frameJSON, answer)) // a client that has left needs no answer
}

// canType reports whether a request can answer a dialog. A sandboxed agent has the socket, for its hooks, and must not answer its own.
func canType(req request) bool {
	return req.Op == opAnswer || req.Op == opKeys || req.Op == opSend || req.Op == opAttach
}

func (h *holder) handle(req request) response {
	answer := respond(nil)
	switch req.Op {
	case opScreen:
		answer.Lines = h.screen.Styled(req.History)
	case opHook:
		// An agent that fl launched runs the user's global hooks as well as its own.
		if answer.Changed = fsutil.Within(req.Hook.Dir, h.Task.Path); !req.Hook.Global || answer.Changed && !h.kind.Reports() {
			h.hook(req.Hook)
		}
		answer.Changed = answer.Changed || req.Hook.Reporter == h.reporter.PID
	case opReport:
		was := h.state()
		h.tracker.script(req.State, req.Text)
		answer.Changed = h.state() != was
	case opLook:
		h.tracker.look()
	case opWake:
		h.restartIdleTime()
		h.rouse()
	case opStop:
		h.expectEnd(true)
		h.leaveQueue(nil)
	case opHold:
		h.stayQueued(req)
	default:
		return respond(fault.New(fault.Failed, unknownOp, req.Op))
	}
	return answer
}

func (h *holder) watch(conn net.Conn, in *bufio.Reader, follow bool) {
	var out *outbox
	h.locked(func() {
		out = h.newOutbox(conn, func() []byte { return jsonFrame(frameJSON, h.announced) })
		out.push(jsonFrame(frameJSON, h.announced))
		h.watchers[out] = follow
	})
	if out != nil {
		_, _ = in.ReadByte() // returns when the client leaves
		h.locked(func() { delete(h.watchers, out) })
		out.close()
	}
}

// await reports whether ready came true within limit. Ready runs under the lock.
func (h *holder) await(limit time.Duration, ready func() bool) bool {
	deadline := time.Now().Add(limit)
	for {
		done := true // once the agent has ended there is nothing to wait for
		if h.locked(func() { done = ready() }); done || time.Now().After(deadline) {
			return done
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func (h *holder) state() state.State { return h.tracker.current().state }

// outbox sends frames to one peer, so that a slow one never stalls the agent. When too much is queued
// it is all dropped, and the peer gets a summary once it reads again.
type outbox struct {
	mu      sync.Mutex
	wake    *sync.Cond
	queued  []byte
	dropped bool
	closed  bool

	finished chan struct{} // is closed once nothing more will be sent
}

const maxQueued = 2 << 20

// newOutbox starts sending, with the response first. Summary is called under the holder's lock.
func (h *holder) newOutbox(conn net.Conn, summary func() []byte) *outbox {
	o := &outbox{queued: jsonFrame(frameJSON, respond(nil)), finished: make(chan struct{})}
	o.wake = sync.NewCond(&o.mu)
	h.peers.Go(func() {
		defer close(o.finished)
		defer conn.Close()
		for {
			frames, dropped, closed := o.take()
			if dropped {
				h.mu.Lock()
				frames = summary()
				o.mu.Lock()
				o.dropped = false
				o.mu.Unlock()
				h.mu.Unlock()
			}
			if _, err := conn.Write(frames); err != nil || closed {
				return
			}
		}
	})
	return o
}

func (o *outbox) take() (frames []byte, dropped, closed bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.queued) == 0 && !o.dropped && !o.closed {
		o.wake.Wait()
	}
	frames, o.queued = o.queued, nil
	return frames, o.dropped, o.closed
}

func (o *outbox) push(frames []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.dropped = o.dropped || len(o.queued) > maxQueued; o.dropped {
		o.queued = nil
	} else {
		o.queued = append(o.queued, frames...)
	}
	o.wake.Signal()
}

func (o *outbox) length() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.queued)
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.wake.Signal()
}
