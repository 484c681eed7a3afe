package dashboard

import (
	"testing"
	"testing/synctest"
	"time"

	"fl/lib/fleet"
	"fl/lib/state"
)

func TestNoKeyDecidesUntilTheCursorHasFollowedAJump(t *testing.T) {
	d := &dashboard{keyboard: &keyboard{}}
	d.Rows = []*fleet.Row{{ID: "a", State: state.Waiting, Question: &state.Question{ID: "1"}}}
	d.jumps++
	d.noteOnScreen(d.subjectNow())
	if _, shown := d.untilReady(); shown {
		t.Error("the question counts as shown while the cursor is on another row")
	}
	d.noteLoaded()
	if _, shown := d.untilReady(); !shown {
		t.Error("the question does not count as shown once the rows are loaded")
	}
}

func TestOnlyADeliberateKeyDecides(t *testing.T) {
	const ms = time.Millisecond
	type step struct {
		after time.Duration
		key   string // "" for a new question in place of the last
	}
	for name, c := range map[string]struct {
		steps []step
		want  int
	}{
		"alone":             {[]step{{1000 * ms, "y"}}, 1},
		"with Enter":        {[]step{{1000 * ms, "y"}, {100 * ms, "\r"}}, 1},
		"doubled":           {[]step{{1000 * ms, "y"}, {80 * ms, "y"}}, 1},
		"held down":         {[]step{{1000 * ms, "y"}, {660 * ms, "y"}, {30 * ms, "y"}, {30 * ms, "y"}}, 1},
		"once for each":     {[]step{{1000 * ms, "y"}, {1000 * ms, "y"}}, 2},
		"ending a word":     {[]step{{1000 * ms, "b"}, {200 * ms, "y"}}, 0},
		"starting a word":   {[]step{{1000 * ms, "y"}, {200 * ms, "o"}}, 0},
		"before it is read": {[]step{{100 * ms, "y"}}, 0},
		"just replaced":     {[]step{{1000 * ms, ""}, {200 * ms, "y"}}, 0},
		"again, once read":  {[]step{{100 * ms, "y"}, {1000 * ms, "y"}}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				d := &dashboard{keyboard: &keyboard{pressed: func() {}}}
				row := &fleet.Row{ID: "a", State: state.Waiting, Question: &state.Question{ID: "1"}}
				d.Rows = []*fleet.Row{row}
				ask := func() {
					row.Question.ID += "+"
					d.noteOnScreen(d.subjectNow())
				}
				var decided int
				press := func(key string) {
					d.keyboard.receive([]byte(key), time.Now())
					if key == "y" && !d.isEcho(key) {
						d.decide(key, func() {
							decided++
							ask()
						})
					}
				}
				ask()
				for _, s := range c.steps {
					time.Sleep(s.after)
					if s.key == "" {
						d.locked(ask)
					} else {
						d.locked(func() { press(s.key) })
					}
				}
				time.Sleep(time.Minute)
				d.locked(func() {
					if decided != c.want {
						t.Errorf("decided %d times, want %d", decided, c.want)
					}
				})
			})
		})
	}
}

func TestApprovalNeedsWorkAndNoDialog(t *testing.T) {
	for name, row := range map[string]*fleet.Row{
		"waiting":   {State: state.Waiting},
		"uncounted": {State: state.Done},
		"merged":    {State: state.Merged, Removed: true},
	} {
		if unapprovable(row) == "" {
			t.Errorf("a task that is %s can be approved", name)
		}
	}
}
