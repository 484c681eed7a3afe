package hold

import (
	"errors"
	"os"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"fl/lib/hold/screen"
	"fl/lib/text"
)

var (
	colourReply     = text.LazyRegexp(`\x1b\](1[01]);(rgb:[[:xdigit:]]{1,4}(?:/[[:xdigit:]]{1,4}){2})`)
	attributesReply = text.LazyRegexp(`\x1b\[\?[\d;]*c`)
)

// ColourAnswer is how a terminal has answered.
type ColourAnswer struct {
	screen.Colours
	Silent bool // it answers no queries at all, and so is slow to ask
}

// AskColours asks the terminal that this process runs in for its colours, and reports whether it could ask.
// It does not if that would take keys which the user has typed ahead, or stop a job that is in the background.
func AskColours() (answer ColourAnswer, asked bool) {
	tty, err := unix.Open("/dev/tty", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return answer, false
	}
	defer unix.Close(tty)
	foreground, err := unix.IoctlGetInt(tty, unix.TIOCGPGRP)
	if err != nil || foreground != unix.Getpgrp() || os.Getenv("TERM") == "dumb" {
		return answer, false
	}
	// Another fl of the same pipeline would restore the modes that this one sets.
	if unix.Flock(tty, unix.LOCK_EX|unix.LOCK_NB) != nil {
		return answer, false
	}
	cooked, err := term.MakeRaw(tty)
	if err != nil {
		return answer, false
	}
	defer func() { _ = term.Restore(tty, cooked) }() // it fails only if the terminal has gone
	if hasInput(tty, 0) {
		return answer, false
	}
	// Every terminal answers the last query, so one that ignores the others is not waited for.
	if _, err := unix.Write(tty, []byte(ansi.RequestForegroundColor+ansi.RequestBackgroundColor+ansi.RequestPrimaryDeviceAttributes)); err != nil {
		return answer, false
	}
	replies := readReplies(tty)
	return ColourAnswer{Colours: coloursIn(replies), Silent: replies == ""}, true
}

func coloursIn(replies string) (colours screen.Colours) {
	for _, reply := range colourReply().FindAllStringSubmatch(replies, -1) {
		if reply[1] == "10" {
			colours.Foreground = reply[2]
		} else {
			colours.Background = reply[2]
		}
	}
	if colours.Foreground == colours.Background { // as from a Zellij whose own terminal has not told it
		return screen.Colours{}
	}
	return colours
}

// readReplies reads a byte at a time, so as to leave the keys that follow the last reply.
func readReplies(tty int) string {
	deadline := time.Now().Add(3 * time.Second) // a reply that came later would be typed at the user's prompt
	var replies []byte
	for hasInput(tty, time.Until(deadline)) {
		var next [1]byte
		if n, _ := unix.Read(tty, next[:]); n < 1 {
			break
		}
		replies = append(replies, next[0])
		if next[0] == 'c' && attributesReply().Match(replies) {
			break
		}
	}
	return string(replies)
}

// hasInput uses select, since poll does not work on /dev/tty on macOS.
func hasInput(tty int, patience time.Duration) bool {
	if patience < 0 {
		return false
	}
	var readable unix.FdSet
	readable.Set(tty)
	timeout := unix.NsecToTimeval(patience.Nanoseconds())
	n, err := unix.Select(tty+1, &readable, nil, nil, &timeout)
	if errors.Is(err, unix.EINTR) {
		return hasInput(tty, patience)
	}
	return err == nil && n > 0
}
