package dashboard

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"fl/lib/state"
	"fl/lib/ui"
)

// overlay is a page about no one task, which has most of the screen while it shows.
type overlay struct {
	title string
	page  func(ctx context.Context, s ui.Style) []string
}

const helpTitle = "keys"

func (d *dashboard) toggleHelp() {
	if d.overlay != nil && d.overlay.title == helpTitle {
		d.overlay = nil
		return
	}
	d.overlay = &overlay{title: helpTitle, page: func(_ context.Context, s ui.Style) []string { return helpPage(s) }}
}

// fitOverlay returns the action that sizes the preview, if an overlay has come or gone.
func (d *dashboard) fitOverlay(was *overlay) string {
	switch {
	case (d.overlay == nil) == (was == nil):
		return ""
	case d.overlay != nil:
		return "change-preview-window(down,99%,border-top,<999(down,99%,border-top))"
	}
	return "change-preview-window(" + previewWindow + ")"
}

// report runs a command of fl's over the tasks that the dashboard lists. It returns the lines of its output, and its messages.
func (d *dashboard) report(ctx context.Context, command string, args ...string) (lines, messages []string) {
	if d.all {
		args = append([]string{"--all"}, args...)
	}
	var out, said strings.Builder
	cmd := d.fleet.Subcommand(os.Environ(), append([]string{command}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = d.fleet.Dir, &out, &said
	if err := cmd.Start(); err != nil {
		return nil, []string{err.Error()}
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })() // it may have just ended
	_ = cmd.Wait()                                                    // its messages say why
	for line := range strings.Lines(said.String()) {
		messages = append(messages, ui.Text(strings.TrimSpace(line)))
	}
	return slices.Collect(strings.Lines(out.String())), messages
}

func (d *dashboard) showEvents() {
	d.overlay = &overlay{title: "events of the last day, newest first", page: func(ctx context.Context, s ui.Style) []string {
		lines, messages := d.report(ctx, "events", "--json", "--since=24h")
		var rows [][]string
		for _, line := range slices.Backward(lines) {
			var event state.Event
			if json.Unmarshal([]byte(line), &event) == nil {
				rows = append(rows, []string{s.Dim(s.When(event.Time)), ui.Text(event.Name), s.Happened(event), ui.EventText(event)})
			}
		}
		return orElse(append(wrappedIfAny(s, messages), s.Table(nil, rows)...), s.Dim("nothing has happened"))
	}}
}

func (d *dashboard) startGrep() string {
	d.input = &input{hint: "in prompts and conversations", submit: func(pattern string) string {
		if pattern != "" {
			d.showMatches(pattern)
		}
		return ""
	}}
	return d.typing("grep:")
}

func (d *dashboard) showMatches(pattern string) {
	d.overlay = &overlay{title: fmt.Sprintf("matches of %q", pattern), page: func(ctx context.Context, s ui.Style) []string {
		const most = 1000
		lines, messages := d.report(ctx, "grep", "-i", "--", pattern)
		if len(lines) > most {
			messages = append(messages, fmt.Sprintf("these are the first %d of %d; fl grep shows them all", most, len(lines)))
		}
		for _, line := range lines[:min(len(lines), most)] {
			ref, rest, _ := strings.Cut(strings.TrimSpace(line), "\t")
			messages = append(messages, s.Bold(ui.Text(ref))+"  "+ui.Text(strings.ReplaceAll(rest, "\t", "  ")))
		}
		return orElse(wrappedIfAny(s, messages), s.Dim("nothing matches"))
	}}
}

func wrappedIfAny(s ui.Style, lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	return wrapped(s, lines)
}

func orElse(lines []string, instead string) []string {
	if len(lines) == 0 {
		return []string{instead}
	}
	return lines
}
