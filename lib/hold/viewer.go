package hold

import (
	"bufio"
	"bytes"
	"encoding/json"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// viewer is an attached terminal.
type viewer struct {
	*outbox
	size    Size
	focused bool // its terminal has said so. Merely being attached proves nothing: the pane may be hidden
	isTab   bool // see View
	pasting bool
	greeted bool      // its screen shows the greeting
	active  time.Time // when the user last did something in it

	coping       coping
	sizing       Sizing // what its output is drawn for
	getsPictures bool
	pictureDue   bool
}

const (
	presenceTime = 2 * time.Minute // after the user last did something, a focused terminal counts as watched for this long
	greetingTime = 2 * time.Second
	partingTime  = time.Second // a peer that leaves may take this long over its last output
)

func (h *holder) watched() bool {
	return slices.ContainsFunc(h.viewers, func(v *viewer) bool { return v.focused && time.Since(v.active) < presenceTime })
}

func (h *holder) recentlyTyped() bool {
	return slices.ContainsFunc(h.viewers, func(v *viewer) bool { return time.Since(v.active) < briefTime })
}

func (h *holder) broadcast(output []byte) {
	for w, follows := range h.watchers {
		if follows {
			w.push(frame(frameData, nil))
		}
	}
	if len(h.viewers) > 0 {
		frames := frame(frameData, output)
		for _, v := range h.viewers {
			if v.getsPictures {
				h.drawPictureSoon(v)
			} else {
				v.push(frames)
			}
		}
	}
}

func (h *holder) view(conn net.Conn, in *bufio.Reader, req request) {
	var v *viewer
	h.locked(func() {
		v = &viewer{size: req.Size, coping: req.Coping, isTab: req.IsTab}
		v.outbox = h.newOutbox(conn, func() []byte { return h.repaint(v, false) })
		if v.size.usable() && req.Looking { // a hidden pane takes neither the size nor the queries from another
			h.viewers = append(h.viewers, v)
		} else {
			h.viewers = slices.Insert(h.viewers, 0, v)
		}
		h.fit()
		v.push(h.repaint(v, true))
		h.greet(v, req.Text)
		if req.Looking {
			h.tracker.look()
		}
	})
	if v == nil {
		return
	}
	defer h.dismiss(v, conn)
	for {
		kind, payload, err := readFrame(in)
		if err != nil {
			return
		}
		var forAgent []byte
		h.locked(func() {
			if size := (Size{}); kind == frameData {
				forAgent = h.input(v, payload)
			} else if kind == frameResize && json.Unmarshal(payload, &size) == nil && size.usable() {
				v.size = size
				h.fit()
			}
		})
		if len(forAgent) > 0 {
			h.typed <- forAgent // a long paste waits for the agent, and loses nothing
		}
	}
}

// dismiss lets a viewer go, once it has been sent what is left.
func (h *holder) dismiss(v *viewer, conn net.Conn) {
	h.locked(func() {
		h.endGreeting(v)
		h.viewers = slices.DeleteFunc(h.viewers, func(other *viewer) bool { return other == v })
		h.fit()
	})
	v.close()
	_ = conn.SetWriteDeadline(time.Now().Add(partingTime)) // it fails only if the outbox has closed the connection
	<-v.finished
}

// greet shows a viewer a few words for a moment, over the agent's screen.
func (h *holder) greet(v *viewer, words string) {
	if words == "" {
		return
	}
	v.greeted = true
	v.push(frame(frameData, h.screen.Overlay(words)))
	time.AfterFunc(greetingTime, func() {
		h.locked(func() { h.endGreeting(v) })
	})
}

// endGreeting takes the greeting off a viewer's screen, where it would outlast the attachment that it speaks of.
func (h *holder) endGreeting(v *viewer) {
	if v.greeted && !v.getsPictures {
		v.push(frame(frameData, h.screen.Overlay("")))
	}
	v.greeted = false
}

// input notes what a viewer's input says about the user, and returns the part that is for the agent.
// Empty input is a key that the viewer kept for itself.
func (h *holder) input(v *viewer, data []byte) (forAgent []byte) {
	acted := len(data) == 0
	isAwake := h.sleep.phase == awake // only keys are kept for an agent that is asleep or waking
	for len(data) > 0 {
		token := firstToken(data)
		data = data[len(token):]
		switch text := string(token); {
		case text == ansi.BracketedPasteStart || text == ansi.BracketedPasteEnd:
			v.pasting, acted = text == ansi.BracketedPasteStart, true
		case v.pasting:
		case text == ansi.Focus || text == ansi.Blur:
			// Some terminals repeat their focus at each repaint, and two of those would take the size from each other for ever.
			gained := text == ansi.Focus && !v.focused
			v.focused = text == ansi.Focus
			acted = acted || gained
			if !h.screen.WantsFocus() || !isAwake {
				continue
			}
		case h.tracker.reports && (text == "\x1a" || text == "\x1b[122;5u" || text == "\x1b[27;5;122~"):
			continue // Ctrl-Z would suspend the agent, with no shell behind it to resume it
		case !isAwake && isReply(token):
			continue
		case strings.HasPrefix(text, mouseReport) && h.holdsKeys(): // it points at a screen that will have changed
			acted = true
			continue
		case isReply(token):
			if h.viewers[len(h.viewers)-1] != v { // each viewer's terminal answers, and the agent asked once
				continue
			}
		default:
			acted = true
			h.noteKey(text)
			if text == "\r" {
				h.tracker.submitted()
			}
		}
		forAgent = append(forAgent, token...)
	}
	if acted {
		v.active = time.Now()
		h.restartIdleTime()
		h.rouse()
		h.tracker.look()
		h.viewers = append(slices.DeleteFunc(h.viewers, func(other *viewer) bool { return other == v }), v)
		h.fit()
	}
	if h.queued() { // it would be typed into the agent, whenever that starts
		return nil
	}
	if h.holdsKeys() {
		h.holdKeys(forAgent)
		return nil
	}
	return forAgent
}

// mouseReport starts each report of the mouse.
const mouseReport = "\x1b[<"

// firstToken returns the first character or escape sequence of terminal input.
func firstToken(data []byte) []byte {
	if data[0] != ansi.ESC {
		return data[:1]
	}
	_, _, n, _ := ansi.DecodeSequence(data, ansi.NormalState, nil)
	return data[:max(1, n)]
}

// isReply reports whether a token is a terminal's answer to a query, rather than something the user did.
func isReply(token []byte) bool {
	if len(token) < 3 || token[0] != ansi.ESC {
		return false
	}
	if token[1] != '[' {
		return bytes.IndexByte([]byte("]P_"), token[1]) >= 0
	}
	return token[2] == '?' || token[2] == '>' || bytes.IndexByte([]byte("Rnty"), token[len(token)-1]) >= 0
}
