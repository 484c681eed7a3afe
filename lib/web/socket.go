package web

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"fl/lib/hold"
	"fl/lib/hold/screen"
	"fl/lib/web/api"
)

// terminalSocket makes a browser one more viewer of a holder. A client that gives its size is one that shows the terminal.
func (s *server) terminalSocket(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	holder, err := s.agentrix.HolderToView(r.Context(), query.Get("sessionId"))
	if err != nil {
		return err
	}
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // guard has checked the origin, more strictly
	if err != nil {
		return nil //nolint:nilerr // Accept has answered
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(api.MaxBody)
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	var size hold.Size
	size.Cols, _ = strconv.Atoi(query.Get("cols"))
	size.Rows, _ = strconv.Atoi(query.Get("rows"))

	var resized func(hold.Sizing) error
	if query.Get("sizes") == "1" {
		resized = func(s hold.Sizing) error {
			return wsjson.Write(ctx, socket, api.Object{"type": "size", "cols": s.Cols, "rows": s.Rows, "own": s.Own})
		}
	}

	link, err := holder.Stream(ctx, size, resized)
	if errors.Is(err, hold.ErrGone) {
		lines, _ := holder.Screen(ctx, screen.HistoryLines) // there may be none
		_ = wsjson.Write(ctx, socket, api.Object{"type": "init", "log": strings.Join(lines, "\r\n"), "closed": true})
		_ = holder.Look(ctx)
	} else if err == nil {
		defer link.Close()
		var beats *heartbeat
		if query.Get("heartbeat") == "1" {
			beats = &heartbeat{start: time.Now()}
			go beats.send(ctx, socket)
		}
		go func() {
			defer cancel()
			forward(ctx, socket, link, beats)
		}()
		go keepAlive(ctx, socket, cancel)
		err = show(ctx, socket, link)
	}
	last := api.Object{"type": "error", "message": err.Error()}
	if errors.Is(err, hold.ErrGone) {
		last = api.Object{"type": "exit", "code": holder.Store.Status(holder.ID).ExitCode, "signal": nil, "error": nil}
	}
	if ctx.Err() == nil && wsjson.Write(ctx, socket, last) == nil {
		_ = socket.Close(websocket.StatusNormalClosure, "")
	}
	return nil
}

// show sends the repaint, and then all output.
func show(ctx context.Context, socket *websocket.Conn, link *hold.Link) error {
	output, err := link.Next()
	if err != nil {
		return err
	}
	whole := len(output) // the program may be in the middle of a character, which JSON cannot hold
	for whole > len(output)-utf8.UTFMax && !utf8.Valid(output[:whole]) {
		whole--
	}
	err = errors.Join(
		wsjson.Write(ctx, socket, api.Object{"type": "init", "log": string(output[:whole]), "closed": false}),
		wsjson.Write(ctx, socket, api.Object{"type": "ready", "log": string(output[:whole])}))
	for output = output[whole:]; err == nil; {
		if len(output) > 0 {
			if err := socket.Write(ctx, websocket.MessageBinary, output); err != nil {
				return err
			}
		}
		output, err = link.Next()
	}
	return err
}

// statusLateInput closes a socket whose input came too late.
const statusLateInput websocket.StatusCode = 4408

// forward passes on input and sizes until the socket ends. Beats is nil for a client that has asked for none.
// Late input ends the socket, so that the rest of a message cannot follow the part that was dropped.
func forward(ctx context.Context, socket *websocket.Conn, link *hold.Link, beats *heartbeat) {
	for {
		kind, data, err := socket.Read(ctx)
		if err != nil {
			return
		}
		var message struct {
			Type, Data string
			At         int64
			hold.Size
		}
		switch structured := kind == websocket.MessageText && json.Unmarshal(data, &message) == nil; {
		case structured && message.Type == "resize":
			link.Resize(message.Size)
		case structured && message.Type == "seen" && beats != nil:
			beats.see(message.At)
		case beats != nil && beats.late():
			_ = socket.Close(statusLateInput, "input came too late") // a client that has gone needs no reason
			return
		case structured && message.Type == "input":
			link.Type([]byte(message.Data))
		default:
			link.Type(data)
		}
	}
}

// keepAlive keeps proxies from closing a quiet socket, and finds a phone that has gone, which would keep the terminal at its size.
func keepAlive(ctx context.Context, socket *websocket.Conn, gone func()) {
	const interval = 45 * time.Second
	defer gone()
	for {
		select {
		case <-time.After(interval):
		case <-ctx.Done():
			return
		}
		limited, cancel := context.WithTimeout(ctx, interval)
		err := socket.Ping(limited)
		if cancel(); err != nil {
			return
		}
	}
}
