package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"fl/lib/ui"
)

// progress is a line on stderr that says what is taking so long. Quick work never shows it.
type progress struct {
	mu    sync.Mutex
	timer *time.Timer
	shown *os.File
}

// busy shows what is being done until the returned function is called, if stderr is a terminal.
func (a *app) busy(format string, args ...any) (done func()) {
	const delay, frameTime = 400 * time.Millisecond, 100 * time.Millisecond
	p, style := &a.progress, ui.StyleOf(a.stderr)
	p.stop()
	if !style.Terminal || os.Getenv("TERM") == "dumb" {
		return p.stop
	}
	style.Width--
	frames, started := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"), time.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	var timer *time.Timer
	timer = time.AfterFunc(delay, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.timer != timer {
			return
		}
		elapsed := time.Since(started)
		line := fmt.Sprintf("%c %s %v", frames[int(elapsed/frameTime)%len(frames)], ui.Text(fmt.Sprintf(format, args...)), elapsed.Truncate(time.Second))
		fmt.Fprint(a.stderr, "\r"+style.Fit(style.Dim(line))+"\x1b[K")
		p.shown = a.stderr
		timer.Reset(frameTime)
	})
	p.timer = timer
	return p.stop
}

// clear makes way for other output.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown != nil {
		fmt.Fprint(p.shown, "\r\x1b[K")
		p.shown = nil
	}
}

func (p *progress) stop() {
	p.mu.Lock()
	p.timer = nil
	p.mu.Unlock()
	p.clear()
}
