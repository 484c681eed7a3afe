package web

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"fl/lib/fleet"
	"fl/lib/pr"
	"fl/lib/shells"
	"fl/lib/web/api"
)

// hub passes events to every stream. The fleet is watched once for all of them, and not at all while there are none.
type hub struct {
	watch   func(ctx context.Context, recount <-chan struct{}, publish func(name string, v any)) error
	recount chan struct{}

	mu      sync.Mutex
	streams map[chan []byte]bool
	latest  map[string][]byte // the last of each event that gives a whole state
	stop    func()
}

func newHub(watch func(context.Context, <-chan struct{}, func(string, any)) error) *hub {
	return &hub{watch: watch, recount: make(chan struct{}, 1), streams: map[chan []byte]bool{}}
}

func event(name string, v any) []byte {
	data, _ := json.Marshal(v) // it has only plain fields
	return fmt.Appendf(nil, "event: %s\ndata: %s\n\n", name, data)
}

// Refresh has everything read again, after a change that leaves no trace in the state folder.
func (h *hub) Refresh() {
	select {
	case h.recount <- struct{}{}:
	default:
	}
}

func (h *hub) join() chan []byte {
	const backlog = 1024
	h.mu.Lock()
	defer h.mu.Unlock()
	stream := make(chan []byte, backlog)
	if h.streams[stream] = true; len(h.streams) == 1 {
		ctx, stop := context.WithCancel(context.Background())
		h.stop, h.latest = stop, map[string][]byte{}
		go h.run(ctx)
	}
	for _, message := range h.latest {
		stream <- message
	}
	return stream
}

func (h *hub) run(ctx context.Context) {
	err := h.watch(ctx, h.recount, func(name string, v any) {
		message := event(name, v)
		h.mu.Lock()
		defer h.mu.Unlock()
		if ctx.Err() == nil && !bytes.Equal(message, h.latest[name]) {
			h.latest[name] = message
			h.broadcast(message)
		}
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	if ctx.Err() == nil {
		h.broadcast(event("error", api.Describe(err)))
		for stream := range h.streams {
			h.drop(stream)
		}
	}
}

// broadcast closes a stream that has fallen far behind. Its client then reconnects, and gets the whole state.
func (h *hub) broadcast(message []byte) {
	for stream := range h.streams {
		select {
		case stream <- message:
		default:
			h.drop(stream)
		}
	}
}

func (h *hub) drop(stream chan []byte) {
	if !h.streams[stream] {
		return
	}
	close(stream)
	if delete(h.streams, stream); len(h.streams) == 0 {
		h.stop()
	}
}

// Send passes one event to every stream.
func (h *hub) Send(name string, v any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.broadcast(event(name, v))
}

func (h *hub) leave(stream chan []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.drop(stream)
}

// watch publishes the state of the fleet at each change.
func (s *server) watch(ctx context.Context, recount <-chan struct{}, publish func(string, any)) error {
	s.agentrix.Scan(ctx)
	counted := 0
	return s.fleet.Watch(ctx, fleet.Watching{All: true, Also: shells.Of(s.fleet.Store).LiveDir(), Recount: recount, Thrifty: true}, func(update fleet.Update) error {
		rivals := map[string][]string{}
		for _, t := range update.Tasks {
			if len(t.Rivals) > 0 {
				rivals[t.ID] = t.Rivals
			}
		}
		publish("fleet:update", api.Object{"tasks": fleet.Rows(update.Tasks), "rivals": rivals})
		if update.Counted != counted {
			counted = update.Counted
			s.agentrix.Scan(ctx)
		}
		s.agentrix.Publish(ctx, update.Tasks, publish)
		pr.RefreshSoon(s.fleet, update.Tasks)
		return nil
	})
}

func (s *server) streamEvents(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	if r.Method == http.MethodHead {
		return nil
	}
	var stream chan []byte
	message := []byte(": connected\n\n")
	s.agentrix.Greet(
		func() { stream = s.events.join() },
		func(name string, data any) { message = append(message, event(name, data)...) })
	defer s.events.leave(stream)
	ping, connection := time.NewTicker(15*time.Second), http.NewResponseController(w)
	defer ping.Stop()
	for open := true; open; {
		_ = connection.SetWriteDeadline(time.Now().Add(time.Minute))
		if _, err := w.Write(message); err != nil || connection.Flush() != nil {
			break
		}
		select {
		case message, open = <-stream:
		case now := <-ping.C:
			message = fmt.Appendf(nil, ": ping %d\n\n", now.UnixMilli())
		case <-r.Context().Done():
			open = false
		}
	}
	return nil
}
