package dashboard

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"fl/lib/fleet"
	"fl/lib/land"
	"fl/lib/ui"
)

// preview is what is shown beside the list, and how far it is scrolled.
type preview struct {
	view    view
	subject string // the task and view that top applies to
	top     int    // the first line shown, or atEnd
	height  int
	length  int
	version int // grows when the page must be made again although its task has not changed

	cached        string // the key of lines
	lines         func() (lines []string, snapshot string)
	discard       func() // stops the making of lines
	unfollow      func()
	drawn         string // the key of the lines that were last ready
	awaitingCheck bool

	shown map[string]string // by task: the id of the work whose diff was last on the screen
}

const atEnd = math.MaxInt / 2

// aim points the preview at the cursor's task, and returns that and a key that differs whenever its page does.
func (d *dashboard) aim() (t *fleet.Row, key string) {
	t, subject := d.previewSubject()
	if subject != d.subject {
		if d.unfollow != nil {
			d.unfollow()
		}
		d.subject, d.top, d.length, d.unfollow = subject, 0, 0, nil
		live := d.view == agentView || d.view == checkView
		if t != nil && live {
			d.top = atEnd
		}
	}
	switch {
	case t == nil:
		return nil, subject
	case d.view == groupView:
		whole, _ := json.Marshal(d.alternativesTo(t)) // a row has only plain fields
		subject += string(whole)
	case d.view == agentView:
		d.follow(t)
	case d.view == taskView || d.view == checkView:
		d.followCheck(t)
	default: // these run git, so are made again only if the work may have changed
		return t, fmt.Sprint(subject, d.version, t.Review, d.actionCount(t), t.Stage, d.Counted)
	}
	whole, _ := json.Marshal(t) // a row has only plain fields
	return t, fmt.Sprint(subject, d.version, d.actionCount(t), string(whole))
}

// previewSubject returns the task that the preview is about, if any, and a name for what it shows. A new one is read from its top.
func (d *dashboard) previewSubject() (t *fleet.Row, subject string) {
	if d.overlay != nil {
		return nil, fmt.Sprintf("%p %s", d.overlay, d.overlay.title)
	}
	t = d.current()
	switch {
	case t == nil:
		return nil, fmt.Sprint(fleet.RowRefs(d.foldedUnderCursor()))
	case t.Question != nil && d.view == taskView:
		return t, t.ID + t.Question.ID
	}
	return t, t.ID + string(d.view)
}

func (d *dashboard) foldedUnderCursor() []*fleet.Row {
	if d.selected != foldID {
		return nil
	}
	_, folded := d.listed()
	return folded
}

// followCheck has the page made again soon, if a check may be writing.
func (d *dashboard) followCheck(t *fleet.Row) {
	if d.awaitingCheck {
		return
	}
	pause := time.Second
	running := t.Stage == fleet.Merging || slices.ContainsFunc(d.jobs, func(j *job) bool { return j.checks })
	if local := d.local(t); local != nil {
		pause = 250 * time.Millisecond
		running = running || land.RunningCheck(local) != nil
	}
	if !running {
		return
	}
	d.awaitingCheck = true
	time.AfterFunc(pause, func() {
		d.locked(func() {
			d.awaitingCheck = false
			if d.drawn == d.cached { // a page that is slow to come is not given up
				d.version++
			}
		})
	})
}

// actionCount returns a number that grows as a task's agent acts, or 0 for a task on another machine.
func (d *dashboard) actionCount(t *fleet.Row) int {
	if local := d.local(t); local != nil {
		return local.Status.Actions
	}
	return 0
}

// follow has the page made again as the agent writes.
func (d *dashboard) follow(t *fleet.Row) {
	if d.unfollow != nil || !t.Attachable {
		return
	}
	ctx, cancel := context.WithCancel(d.ctx)
	d.unfollow = cancel
	local := d.local(t)
	go func() {
		redraw := func() { d.locked(func() { d.version++ }) }
		if local != nil {
			_ = local.Holder.Follow(ctx, redraw) // the list shows why it ended
		} else if time.Sleep(time.Second); ctx.Err() == nil {
			redraw()
		}
		time.Sleep(100 * time.Millisecond)
		d.locked(func() {
			if ctx.Err() == nil {
				d.unfollow = nil // it may be resumed
			}
			cancel()
		})
	}()
}

func (d *dashboard) previewFrame() (label, page string) {
	t, key := d.aim()
	if d.overlay != nil {
		label = " " + ui.Text(d.overlay.title) + " "
	} else {
		var tabs []string
		views := []view{taskView, filesView, diffView, logView, agentView, checkView}
		inGroup := t != nil && t.Group != ""
		if inGroup || d.view == groupView {
			views = append(views, groupView)
		}
		for _, v := range views {
			if v == d.view && t != nil {
				tabs = append(tabs, d.style.Bold("["+string(v)+"]"))
			} else {
				tabs = append(tabs, d.style.Dim(string(v)))
			}
		}
		label = " " + strings.Join(tabs, " ") + " "
	}
	if d.length > d.height {
		label += d.style.Dim(fmt.Sprintf("%d/%d ", d.firstLine()+d.height, d.length))
	}
	return label, fmt.Sprint(key, d.top)
}

func (d *dashboard) firstLine() int { return max(0, min(d.top, d.length-d.height)) }

func (d *dashboard) scroll(by int) {
	if d.aim(); d.length == 0 { // the page is not in yet
		d.top = min(max(0, d.top+by), atEnd)
	} else if d.top = max(0, d.firstLine()+by); by > 0 && d.top >= d.length-d.height {
		d.top = atEnd
	}
}

// window returns the lines of the page that are in view. Making the page holds up no key.
func (d *dashboard) window(c call) string {
	var lines func() ([]string, string)
	var key string
	var subject *fleet.Row
	d.locked(func() {
		t, pageKey := d.aim()
		subject = t
		if key = fmt.Sprint(pageKey, c.PreviewColumns); key != d.cached {
			if d.discard != nil {
				d.discard()
			}
			ctx, cancel := context.WithCancel(d.ctx)
			s, v, overlay, folded := d.style, d.view, d.overlay, d.foldedUnderCursor()
			s.Width = c.PreviewColumns
			local := d.local(t)
			d.cached, d.discard = key, cancel
			d.lines = sync.OnceValues(func() ([]string, string) {
				switch {
				case overlay != nil:
					return overlay.page(ctx, s), ""
				case t == nil:
					return table(s, folded, d.all), ""
				case local == nil:
					return remotePage(ctx, d.fleet, s, t, v)
				}
				return localPage(ctx, d.fleet, s, local, v)
			})
		}
		lines = d.lines
	})
	all, snapshot := lines()
	d.mu.Lock()
	if key != d.cached {
		d.mu.Unlock()
		return d.window(c) // it was given up for a newer one
	}
	if snapshot != "" {
		d.noteShown(subject.ID, snapshot)
	}
	d.drawn, d.length, d.height = key, len(all), c.PreviewLines
	first := d.firstLine()
	d.mu.Unlock()
	nudge(d.changed)
	return strings.Join(all[first:min(len(all), first+c.PreviewLines)], "\n")
}
