package mockmodel

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// window is one of a subscription's limit windows, under the names that each API has for it.
type window struct {
	anthropic, openai string
	length            time.Duration
}

var windows = []window{
	{anthropic: "5h", openai: "primary", length: 5 * time.Hour},
	{anthropic: "7d", openai: "secondary", length: 7 * 24 * time.Hour},
}

const anthropicLimit = "anthropic-ratelimit-unified-"

// quota is what a reply says of a subscription.
type quota struct {
	used    []float64 // the percentage of each window
	reached bool
	resets  time.Time // when a limit that is reached ends; zero if the reply does not say
}

// useWindows takes the argument of WINDOWS.
func (q *quota) useWindows(arg string) {
	q.used = nil
	for field := range strings.FieldsSeq(arg) {
		percent, _ := strconv.ParseFloat(field, 64) // what is no number counts as 0
		q.used = append(q.used, percent)
	}
}

// reach takes the argument of LIMIT.
func (q *quota) reach(arg string) {
	q.reached = true
	if wait, err := time.ParseDuration(arg + "s"); err == nil {
		q.resets = time.Now().Add(wait)
		q.used = []float64{100}
	}
}

// writeHeaders sets the headers of both APIs, each of which ignores the other's.
func (q quota) writeHeaders(header http.Header) {
	for i, percent := range q.used[:min(len(q.used), len(windows))] {
		w := windows[i]
		resets := time.Now().Add(w.length).Truncate(time.Hour)
		if q.reached {
			resets = q.resets
		}
		header.Set(anthropicLimit+w.anthropic+"-utilization", decimal(percent/100))
		header.Set(anthropicLimit+w.anthropic+"-reset", epoch(resets))
		header.Set("x-codex-"+w.openai+"-used-percent", decimal(percent))
		header.Set("x-codex-"+w.openai+"-window-minutes", decimal(w.length.Minutes()))
		header.Set("x-codex-"+w.openai+"-reset-at", epoch(resets))
		if i == 0 {
			header.Set(anthropicLimit+"reset", epoch(resets))
		}
	}
	if len(q.used) == 0 && !q.reached {
		return
	}
	status := "allowed"
	if q.reached {
		status = "rejected"
	}
	header.Set(anthropicLimit+"status", status)
	header.Set(anthropicLimit+"representative-claim", "five_hour")
}

// refuse answers that the limit is reached, with the API's name for that error.
func (q quota) refuse(w http.ResponseWriter, kind string) {
	reason := obj{"type": kind, "message": "mock usage limit"}
	if !q.resets.IsZero() {
		reason["resets_at"] = q.resets.Unix()
	}
	writeJSON(w, http.StatusTooManyRequests, obj{"type": "error", "error": reason})
}

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

func epoch(t time.Time) string { return strconv.FormatInt(t.Unix(), 10) }
