package dashboard

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/fatih/color"

	"fl/lib/agent"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/remote"
	"fl/lib/snapshot"
	"fl/lib/text"
	"fl/lib/ui"
)

// view is what the preview shows.
type view string

const (
	taskView  view = "task"
	filesView view = "files"
	diffView  view = "diff"
	logView   view = "log"
	agentView view = "agent"
	checkView view = "check"
	groupView view = "group"
)

// localPage returns all the lines of a view, or of why there are none. For a view of the work it also returns the id of what that shows.
func localPage(ctx context.Context, f *fleet.Fleet, s ui.Style, t *fleet.Task, v view) (lines []string, snapshot string) {
	var err error
	switch v {
	case taskView:
		lines, err = taskPage(ctx, f, s, t)
	case agentView:
		lines, err = agentPage(ctx, s, t)
	case groupView:
		lines, err = groupPage(ctx, f, s, t)
	case checkView:
		const most = 1000
		lines = checkPage(s, t, most)
	default:
		lines, snapshot, err = changesPage(ctx, f, s, t, v)
	}
	if err != nil {
		return errorPage(s, err), ""
	}
	return lines, snapshot
}

// remotePage is localPage for a task on another machine, which draws the page itself.
func remotePage(ctx context.Context, f *fleet.Fleet, s ui.Style, t *fleet.Row, v view) (lines []string, snapshot string) {
	out, err := remote.Output(ctx, f, string(t.Host),
		PreviewCommand, "--view="+string(v), fmt.Sprint("--width=", s.Width), fmt.Sprint("--colour=", s.Colour), t.ID)
	if err != nil {
		return errorPage(s, err), ""
	}
	showsWork := v == diffView || v == filesView
	if showsWork && t.Review != nil { // the row is the older of the two, so it never vouches for more
		snapshot = t.Review.Snapshot
	}
	return strings.Split(strings.TrimSuffix(out, "\n"), "\n"), snapshot
}

func errorPage(s ui.Style, err error) []string {
	return wrapped(s, strings.Split(text.Printable(joined("\n", err.Error(), fault.HintOf(err))), "\n"))
}

func wrapped(s ui.Style, lines []string) []string {
	return strings.Split(ansi.Wrap(strings.Join(lines, "\n"), s.Width, ""), "\n")
}

func agentPage(ctx context.Context, s ui.Style, t *fleet.Task) ([]string, error) {
	const history = 200
	tail, _ := agent.Of(&t.Task).Tail(t.Status.Conversation, history)
	screen, err := t.Holder.Screen(ctx, history)
	for i, line := range screen {
		if !s.Colour {
			screen[i] = ansi.Strip(line)
		}
	}
	// A full-screen agent leaves most of its rows blank, which would push all that it says out of view.
	screen = slices.CompactFunc(screen, func(a, b string) bool { return strings.TrimSpace(ansi.Strip(a+b)) == "" })
	switch {
	case len(tail) > 0 && t.Status.Held:
		return slices.Concat(wrapped(s, tail), []string{"", s.Dim("── live screen ──")}, screen), err
	case len(tail) > 0:
		return wrapped(s, tail), err
	case len(screen) == 0:
		return []string{s.Dim("no output yet")}, err
	}
	return screen, err
}

// changesPage returns a view of what a task would land or, if it has been merged and has no more, of what it did.
func changesPage(ctx context.Context, f *fleet.Fleet, s ui.Style, t *fleet.Task, v view) (lines []string, snapshot string, err error) {
	own := *t // counting changes it, and the list reads it meanwhile
	landed, err := f.OnlyLanded(ctx, &own)
	switch {
	case err != nil:
	case landed != nil:
		lines, err = landedPage(ctx, s, *landed, v)
		lines = slices.Insert(lines, 0, s.Dim("this is what landed in "+ui.Text(t.Target)))
	case v == logView:
		lines, err = logPage(ctx, s, t)
	default:
		return workPage(ctx, f, s, t, v)
	}
	return lines, "", err
}

func landedPage(ctx context.Context, s ui.Style, landed snapshot.Landed, v view) ([]string, error) {
	switch v {
	case logView:
		commits, err := landed.Commits(ctx)
		return s.Commits(commits), err
	case filesView:
		return files(ctx, s, landed)
	}
	return patch(ctx, s, landed)
}

func logPage(ctx context.Context, s ui.Style, t *fleet.Task) (lines []string, err error) {
	log, err := t.Log(ctx)
	if err != nil {
		return nil, err
	}
	if len(log.Uncommitted) > 0 {
		lines = append(lines, s.Dim("not yet committed: "+fault.List(log.Uncommitted)))
	} else if len(log.Commits) == 0 {
		lines = append(lines, s.Dim("no commits yet"))
	}
	return append(lines, s.Commits(log.Commits)...), nil
}

func workPage(ctx context.Context, f *fleet.Fleet, s ui.Style, t *fleet.Task, v view) (lines []string, snapshot string, err error) {
	work, err := t.Work(ctx)
	if err != nil {
		return nil, "", err
	}
	shown, err := work.Show(ctx, f.Store.CacheFile(t.ID), false)
	if err != nil {
		return nil, "", err
	}
	if len(shown.Held) > 0 {
		lines = append(lines, s.Paint("held back: "+ui.Text(fault.List(shown.Held)), color.FgYellow))
	}
	if len(shown.Nested) > 0 {
		lines = append(lines, s.Paint(ui.Text(shown.NestedNote()), color.FgYellow))
	}
	d := shown.Diff
	if len(d.Conflicts) > 0 {
		lines = append(lines, s.Paint("conflicts with "+ui.Text(t.Target)+" in "+fault.List(d.Conflicts), color.FgRed))
	}
	render := patch
	if v == filesView {
		render = files
	}
	body, err := render(ctx, s, d)
	if len(body) == 0 {
		body = []string{s.Dim("no changes yet")}
	}
	return append(lines, body...), shown.Identity.ID(), err
}

func files(ctx context.Context, s ui.Style, d snapshot.Patch) ([]string, error) {
	changes, err := d.Changes(ctx)
	rows := make([][]string, len(changes))
	for i, c := range changes {
		size := s.Paint(fmt.Sprint("+", c.Added), color.FgGreen) + " " + s.Paint(fmt.Sprint("-", c.Deleted), color.FgRed)
		if c.Binary {
			size = s.Dim("binary")
		}
		rows[i] = []string{c.Status, size, ui.Text(joined(" → ", c.From, c.Path))}
	}
	return s.Table(nil, rows), err
}

// maxPatch is where a preview cuts a diff.
const maxPatch = 256 << 10

// capped keeps the start of what is written to it.
type capped struct{ kept bytes.Buffer }

func (c *capped) Write(p []byte) (int, error) {
	if c.kept.Len() > maxPatch {
		return 0, io.ErrShortWrite
	}
	return c.kept.Write(p)
}

// patch colours the diff itself, since a file's own escape sequences could not be told from git's.
func patch(ctx context.Context, s ui.Style, d snapshot.Patch) (lines []string, err error) {
	var out capped
	err = d.Write(ctx, &out, false, "--unified=3")
	inHeader := false
	for line := range strings.Lines(out.kept.String()) {
		line = ui.Text(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
		inHeader = strings.HasPrefix(line, "diff ") || inHeader && !strings.HasPrefix(line, "@@")
		switch {
		case strings.HasPrefix(line, "diff "):
			lines = append(lines, s.Bold(line))
		case inHeader && slices.ContainsFunc([]string{"index ", "--- ", "+++ "}, func(p string) bool { return strings.HasPrefix(line, p) }):
		case inHeader, strings.HasPrefix(line, "@@"):
			lines = append(lines, s.Paint(line, color.FgCyan))
		case strings.HasPrefix(line, "+"):
			lines = append(lines, s.Paint(line, color.FgGreen))
		case strings.HasPrefix(line, "-"):
			lines = append(lines, s.Paint(line, color.FgRed))
		default:
			lines = append(lines, line)
		}
	}
	if out.kept.Len() > maxPatch {
		notice := s.Bold("this preview is cut at 256 KiB; fl diff shows it all")
		return slices.Concat([]string{notice}, lines, []string{notice}), nil
	}
	return lines, err
}
