// Package hold is the holder, a small process that owns one agent's terminal, and its client.
package hold

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"fl/lib/agent"
	"fl/lib/fault"
	"fl/lib/state"
)

// version is that of the socket protocol. A holder may be older than the fl that talks to it.
const version = 1

// A connection carries frames: a kind, a 32-bit length and a payload. The client's first is a request
// and the holder's first a response. Only attach, watch and follow go on after that.
const (
	frameJSON    = 'J' // a request, a response or a status
	frameData    = 'D' // bytes to or from the terminal
	frameResize  = 'R' // a viewer's Size, or to a viewer that has asked for it a Sizing
	frameRepaint = 'P' // bytes for a terminal in its default modes, which replace all that was queued

	maxFrame = 8 << 20 // JSON can make six bytes of each in a 1 MiB message
)

const (
	opAttach  = "attach"
	opWatch   = "watch"
	opFollow  = "follow"
	opScreen  = "screen"
	opSend    = "send"
	opAnswer  = "answer"
	opKeys    = "keys"
	opHook    = "hook"
	opReport  = "report"
	opLook    = "look"
	opStop    = "stop"
	opHold    = "hold"
	opRelease = "release"
	opWake    = "wake"
)

// unknownOp is the format of the error for an operation that a holder is too old for. Clients match it, so it cannot change.
const unknownOp = "the holder does not know %q"

// Size is that of a terminal.
type Size struct{ Cols, Rows int }

var defaultSize = Size{120, 40}

// usable rules out the 0x0 of a pane that was never shown, and sizes that would exhaust memory.
func (s Size) usable() bool { return s.Cols > 1 && s.Rows > 1 && s.Cols <= 1000 && s.Rows <= 500 }

type request struct {
	Version int         `json:"version"`
	Op      string      `json:"op"`
	Text    string      `json:"text,omitempty"`
	Expect  string      `json:"expect,omitempty"` // the id of the question that Text answers
	Keys    []string    `json:"keys,omitempty"`
	History int         `json:"history,omitempty"`
	Size    Size        `json:"size,omitzero"`
	Looking bool        `json:"looking,omitempty"`
	IsTab   bool        `json:"tab,omitempty"`
	Coping  coping      `json:"coping,omitempty"` // an older holder ignores it
	Sentry  bool        `json:"sentry,omitempty"`
	State   state.State `json:"state,omitempty"`
	Hook    agent.Hook  `json:"hook,omitzero"`
}

type response struct {
	Version int          `json:"version"`
	Error   string       `json:"error,omitempty"`
	Code    fault.Code   `json:"code,omitempty"`
	Hint    string       `json:"hint,omitempty"`
	Action  fault.Action `json:"action,omitzero"`
	Lines   []string     `json:"lines,omitempty"`
	Changed bool         `json:"changed,omitempty"` // a report changed the state, or a hook was this task's
}

func respond(err error) response {
	r := response{Version: version, Code: fault.CodeOf(err), Hint: fault.HintOf(err), Action: fault.ActionOf(err)}
	if err != nil {
		r.Error = err.Error()
	}
	return r
}

func (r response) err() error {
	if r.Error == "" {
		return nil
	}
	failure := fault.New(r.Code, "%s", r.Error)
	failure.Next = r.Hint
	failure.Action = r.Action
	return failure
}

func frame(kind byte, payload []byte) []byte {
	out := append(make([]byte, 0, 5+len(payload)), kind)
	return append(binary.BigEndian.AppendUint32(out, uint32(len(payload))), payload...)
}

func jsonFrame(kind byte, v any) []byte {
	payload, _ := json.Marshal(v) // the protocol's types have only plain fields
	return frame(kind, payload)
}

func readFrame(r io.Reader) (kind byte, payload []byte, err error) {
	var header [5]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return 0, nil, err
	}
	length := binary.BigEndian.Uint32(header[1:])
	if length > maxFrame {
		return 0, nil, fmt.Errorf("a frame of %d bytes is over the limit", length)
	}
	payload = make([]byte, length)
	_, err = io.ReadFull(r, payload)
	return header[0], payload, err
}

func readJSON(r io.Reader, v any) error {
	_, payload, err := readFrame(r)
	if err != nil {
		return err
	}
	return json.Unmarshal(payload, v)
}

func socketPath(store state.Store, id string) string { return store.TaskFile(id, "holder.sock") }

// withAddress calls use with a name for the socket that fits a socket address, which holds only 104 bytes.
func withAddress(path string, use func(address string) error) error {
	if len(path) < 104 {
		return use(path)
	}
	dir, err := os.MkdirTemp("/tmp", "fl") // TMPDIR may be long too
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	link := filepath.Join(dir, "d")
	if err := os.Symlink(filepath.Dir(path), link); err != nil {
		return err
	}
	return use(filepath.Join(link, filepath.Base(path)))
}
