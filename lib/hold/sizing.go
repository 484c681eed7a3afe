package hold

import (
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
)

// The agent draws for one size, that of the viewer that was last used. Its output is garbled on a smaller terminal,
// so each other viewer says how it copes.

// coping is what a viewer asks for, to show a screen that is not of its own size.
type coping string

const (
	copeRaw     coping = ""        // the output as it is, and a repaint once the size is the viewer's again
	copeResize  coping = "resize"  // a Sizing at each change, since it can draw at any size
	copePicture coping = "picture" // while it is too small, pictures of the screen in place of the output
)

// Sizing is the size that the output is drawn for.
type Sizing struct {
	Size
	Own bool // it is the size of the viewer that is told
}

// fit gives the agent the size of the viewer that owns it.
func (h *holder) fit() {
	if len(h.viewers) == 0 {
		return
	}
	if size := h.viewers[len(h.viewers)-1].size; size.usable() && size != h.Size {
		h.Size, h.resized = size, time.Now()
		h.screen.Resize(size.Cols, size.Rows)
		if h.sleep.screen != nil {
			h.sleep.screen.Resize(size.Cols, size.Rows)
		}
		if h.terminal != nil {
			_ = pty.Setsize(h.terminal, size.winsize()) // it fails only once the agent has gone
			h.remindOfSize()
		}
	}
	for _, v := range h.viewers {
		h.refit(v)
	}
}

// remindOfSize repeats the signal of the latest resize a little later, for an agent that may have dropped the first.
func (h *holder) remindOfSize() {
	if !h.kind.DropsResizes() {
		return
	}
	if h.reminder != nil {
		h.reminder.Stop()
	}
	h.reminder = time.AfterFunc(drawTime, func() {
		h.locked(func() {
			if group := h.foregroundGroup(); group > 1 {
				_ = syscall.Kill(-group, syscall.SIGWINCH) // it fails only once the agent has gone
			}
		})
	})
}

// refit sends a viewer what it needs after a change of the agent's size, or of its own.
func (h *holder) refit(v *viewer) {
	was, hadPictures := v.sizing, v.getsPictures
	v.sizing = Sizing{Size: h.Size, Own: v.size == h.Size}
	tooSmall := v.size.Cols < h.Size.Cols || v.size.Rows < h.Size.Rows
	v.getsPictures = v.coping == copePicture && v.size.usable() && tooSmall
	switch {
	case v.getsPictures:
		h.drawPictureSoon(v)
	case was == Sizing{}: // it has yet to get its first repaint
	case v.coping == copeResize:
		if v.sizing != was {
			v.push(h.repaint(v, false))
		}
	case hadPictures, v.sizing.Own && !was.Own:
		v.push(h.repaint(v, false))
	}
}

// repaint returns the frames that bring a viewer up to date.
func (h *holder) repaint(v *viewer, withHistory bool) []byte {
	h.unpackScreen() // an outbox asks without going through locked
	frames := frame(frameRepaint, h.screen.Repaint(withHistory))
	if v.coping == copeResize {
		return append(jsonFrame(frameResize, v.sizing), frames...)
	}
	return frames
}

// drawPictureSoon draws one picture for all the output of a moment.
func (h *holder) drawPictureSoon(v *viewer) {
	const moment = 50 * time.Millisecond
	if v.pictureDue {
		return
	}
	v.pictureDue = true
	time.AfterFunc(moment, func() {
		h.locked(func() {
			v.pictureDue = false
			if v.getsPictures {
				v.push(frame(frameData, h.picture(v.size)))
			}
		})
	})
}

// picture returns the bytes that show the screen on a smaller terminal, and set the modes that the next key depends on.
func (h *holder) picture(size Size) []byte {
	var b strings.Builder
	b.WriteString(ansi.SetModeSynchronizedOutput + ansi.HideCursor + ansi.SetTopBottomMargins(0, 0) + ansi.ResetStyle)
	for row := range size.Rows { // erasing the screen at once would have tmux keep every picture as history
		b.WriteString(ansi.CursorPosition(1, row+1) + ansi.EraseEntireLine)
	}
	b.WriteString(ansi.CursorHomePosition + strings.Join(squeeze(h.screen.Styled(0), size), "\r\n"))
	b.WriteString(setMode(ansi.ModeBracketedPaste, h.screen.Pastes()))
	b.WriteString(setMode(ansi.ModeCursorKeys, h.screen.ApplicationCursor()))
	b.WriteString(ansi.ResetModeSynchronizedOutput)
	return []byte(b.String())
}

func setMode(mode ansi.Mode, on bool) string {
	if on {
		return ansi.SetMode(mode)
	}
	return ansi.ResetMode(mode)
}

// squeeze wraps lines to a size. If they are then too many, blank rows go first, and then those at the top.
func squeeze(lines []string, size Size) []string {
	var rows []string
	for _, line := range lines {
		wrapped := ansi.Hardwrap(strings.TrimRight(line, " "), size.Cols, true)
		rows = append(rows, strings.Split(wrapped, "\n")...)
	}
	if len(rows) > size.Rows {
		rows = slices.DeleteFunc(rows, func(row string) bool { return strings.TrimSpace(row) == "" })
	}
	return rows[max(0, len(rows)-size.Rows):]
}
