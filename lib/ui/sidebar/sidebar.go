package sidebar

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/hold"
	"fl/lib/mux"
	"fl/lib/session"
	"fl/lib/ui"
)

// sidebar is one that is running.
type sidebar struct {
	*session.Session
	look
	own     string // the key of the tab that it is in, if fl made that
	tasks   []*fleet.Task
	targets []*session.Row
	shown   string
	fitted  string // the circumstances in which it last asked for another width
	tries   int    // how often it will yet ask in those
	retry   <-chan time.Time
}

// Run draws the sidebar until its tab's program ends or, in a pane of the user's own, until they press q.
func Run(ctx context.Context, s *session.Session, own string) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	b := &sidebar{Session: s, own: own}
	settings, err := s.Config(ctx, nil)
	if err == nil {
		b.zone, err = settings.Count(config.SmartZone)
	}
	if err == nil {
		b.nerd, err = settings.On(config.NerdFont)
	}
	if err != nil {
		return err
	}
	cooked, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(int(os.Stdin.Fd()), cooked) }()
	_, _ = os.Stdout.WriteString("\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?1000;1006h")
	defer func() { _, _ = os.Stdout.WriteString("\x1b[?1000;1006l\x1b[?7h\x1b[?25h\x1b[?1049l") }()

	updates, failed, input, resized := make(chan []*fleet.Task), make(chan error, 1), make(chan []byte), make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	go func() {
		hidden := func() bool { return own != "" && s.View().Current != own }
		failed <- s.Watch(ctx, fleet.Watching{Light: true, Also: s.Folder(), Hidden: hidden}, func(update fleet.Update) error {
			updates <- update.Tasks
			return nil
		})
	}()
	go func() {
		defer stop()
		for {
			buf := make([]byte, 256)
			n, err := os.Stdin.Read(buf)
			if err != nil {
				return
			}
			input <- buf[:n]
		}
	}()
	for paired, late := false, time.After(session.StartTime); ; {
		select {
		case b.tasks = <-updates:
		case <-resized:
			b.shown = ""
		case keys := <-input:
			if !b.handle(ctx, keys) {
				return nil
			}
		case <-b.retry:
			b.retry = nil
		case <-late:
			paired = true
		case err := <-failed:
			return err
		case <-ctx.Done():
			return nil
		}
		if _, open := s.Tab(own); open {
			paired = true
		} else if paired && own != "" {
			return nil
		}
		b.draw(ctx)
	}
}

func (b *sidebar) draw(ctx context.Context) {
	size, view := hold.TerminalSize(os.Stdout), b.View()
	if size.Cols == 0 || size.Rows == 0 { // a pane that was never shown
		return
	}
	b.Style = ui.Style{Terminal: true, Colour: ui.ColourWanted(), Width: size.Cols}
	var lines []string
	lines, b.targets = b.lines(b.Rows(b.tasks), view, b.own, size.Rows)
	if frame := "\x1b[H\x1b[2K" + strings.Join(lines, "\r\n\x1b[2K"); frame != b.shown {
		b.shown = frame
		_, _ = os.Stdout.WriteString("\x1b[?2026h" + frame + "\x1b[?2026l")
	}
	if b.own != "" && b.Mux != nil {
		b.fit(ctx, size, view)
	}
}

// fit asks for the width that the view calls for. It asks again after a while, since Zellij can swallow a swap of layouts.
func (b *sidebar) fit(ctx context.Context, size hold.Size, view session.View) {
	width, able := mux.Wide, view.Current == b.own || b.Mux.FitsHidden()
	if view.IsNarrow() {
		width = mux.Narrow
	}
	if !able && size.Cols != width {
		able = b.AwaitUser(b.own)
	}
	if now := fmt.Sprint(width, size, able); now != b.fitted {
		b.fitted, b.tries, b.retry = now, 3, nil
	}
	if able && size.Cols != width && b.tries > 0 && b.retry == nil {
		_ = b.Mux.FitSidebar(ctx, width) // it reads at any width
		b.tries, b.retry = b.tries-1, time.After(time.Second)
	}
}

// handle takes clicks and keys, and reports whether to go on.
func (b *sidebar) handle(ctx context.Context, input []byte) bool {
	if b.Mux == nil {
		return !strings.ContainsAny(string(input), "q\x03")
	}
	if click := regexp.MustCompile(`\x1b\[<0;\d+;(\d+)m`).FindSubmatch(input); click != nil {
		if b.own != "" {
			_ = b.Mux.LeaveSidebar(ctx) // the click gave it the focus, and typing is for the agent
		}
		if line, _ := strconv.Atoi(string(click[1])); line >= 1 && line <= len(b.targets) && b.targets[line-1] != nil {
			b.Complain(b.Select(ctx, *b.targets[line-1]))
		}
	}
	rest := session.CatchKeys(input, func(key string) bool {
		_, err := b.Press(ctx, cmp.Or(b.own, b.View().Current), key)
		b.Complain(err)
		return true
	})
	return b.own != "" || !strings.ContainsAny(string(rest), "q\x03")
}
