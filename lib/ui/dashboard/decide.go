package dashboard

import (
	"fmt"
	"time"
)

// A key that confirms or answers is also a letter, and may have been meant for another window or an earlier question.
// So it counts only if it is pressed alone, once what it decides has been on the screen for long enough to be seen.

// decidingKeys are those that confirm or answer.
const decidingKeys = "yYN123456789"

const (
	timeToSee = 400 * time.Millisecond
	timeAlone = 300 * time.Millisecond // a deciding key waits this long, in case it is the start of a word
)

// decision is what a deciding key would now decide.
type decision struct {
	onScreen string // the subject of a frame, once fzf has been sent it
	shownAt  time.Time
	usedKeys time.Time // the start of the burst that last decided something
	deciding bool      // a key is waiting out timeAlone

	jumps      int // how often the cursor has moved with no key. fzf's follows only when it loads the rows
	jumpsShown int
}

// noteLoaded records that fzf has loaded the rows, and so has its cursor on the task that a key would act on.
func (d *dashboard) noteLoaded() {
	if d.jumpsShown != d.jumps {
		d.jumpsShown, d.shownAt = d.jumps, time.Now()
	}
}

// isOnScreen reports whether fzf shows what a deciding key would decide.
func (d *dashboard) isOnScreen() bool {
	return d.subjectNow() == d.onScreen && d.jumpsShown == d.jumps
}

// subjectNow names the confirmation or the agent's question that is to be on the screen, or is "".
func (d *dashboard) subjectNow() string {
	if d.awaitsProposal() {
		return ""
	}
	if d.question != nil {
		return fmt.Sprintf("%p %s", d.question, d.question.text)
	}
	if t := d.asking(); t != nil {
		return t.ID + " " + t.Question.ID
	}
	return ""
}

// noteOnScreen records what fzf has been sent, and reports whether that is new.
func (d *dashboard) noteOnScreen(subject string) bool {
	if subject == d.onScreen {
		return false
	}
	d.onScreen, d.shownAt = subject, time.Now()
	return true
}

// untilReady returns how long it is until a deciding key would count, and false if there is nothing on the screen to decide.
func (d *dashboard) untilReady() (time.Duration, bool) {
	if d.subjectNow() == "" || !d.isOnScreen() || d.deciding {
		return 0, false
	}
	return max(time.Until(d.shownAt.Add(timeToSee)), time.Until(d.keyboard.latest().over())), true
}

// isReady reports whether a deciding key would count. The footer offers one only then.
func (d *dashboard) isReady() bool {
	wait, shown := d.untilReady()
	return shown && wait <= 0
}

// decide calls act under the lock if a key proves to be deliberate, and otherwise says why it did not count.
// It returns false if it can tell at once that the key does not.
func (d *dashboard) decide(key string, act func()) bool {
	keys := d.keyboard.latest()
	typed := fmt.Sprintf("%s came among other keys, so it did nothing; press it alone", key)
	switch {
	case !keys.isOnly(key):
		d.complain(typed)
		return false
	case d.awaitsProposal() || !d.isOnScreen() || keys.start.Before(d.shownAt.Add(timeToSee)):
		d.complain(fmt.Sprintf("this has only just come up, so %s did nothing; read it, and press again", key))
		return false
	}
	d.usedKeys, d.deciding = keys.start, true
	time.AfterFunc(time.Until(keys.start.Add(timeAlone)), func() {
		d.locked(func() {
			d.deciding = false
			since := d.keyboard.latest()
			if since.start.Equal(keys.start) && !since.isOnly(key) {
				d.complain(typed)
				return
			}
			act()
		})
	})
	return true
}

// isEcho reports whether a key is a bounce of the one that has just decided something, or an Enter that came with it.
func (d *dashboard) isEcho(key string) bool {
	keys := d.keyboard.latest()
	if d.usedKeys.IsZero() || !keys.start.Equal(d.usedKeys) {
		return false
	}
	first := keys.keys[:1]
	if key == "enter" {
		return d.deciding && keys.isOnly(first)
	}
	return key == first && keys.isOnly(first)
}
