package web

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"fl/lib/web/api"
)

const (
	beatInterval = 500 * time.Millisecond
	maxInputAge  = 3 * time.Second
)

// heartbeat tells how old the screen is that a client's input answers. Each beat carries the server's time, and the
// client sends it back once it has drawn all that came before. A socket keeps its order, so input was typed at a screen
// no newer than the next beat to come back, however long the network held it. The client's clock plays no part.
type heartbeat struct {
	start time.Time
	seen  atomic.Int64 // the last beat that came back, in milliseconds since start
}

func (h *heartbeat) now() int64 { return time.Since(h.start).Milliseconds() }

// see records a beat that came back.
func (h *heartbeat) see(at int64) { h.seen.Store(min(at, h.now())) }

// late reports whether input that arrives now would answer a screen that is too old.
func (h *heartbeat) late() bool { return h.now()-h.seen.Load() > maxInputAge.Milliseconds() }

// send beats until the socket ends.
func (h *heartbeat) send(ctx context.Context, socket *websocket.Conn) {
	ticker := time.NewTicker(beatInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		if wsjson.Write(ctx, socket, api.Object{"type": "beat", "at": h.now(), "late": h.late()}) != nil {
			return
		}
	}
}
