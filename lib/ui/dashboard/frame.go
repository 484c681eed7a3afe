package dashboard

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/fatih/color"

	"fl/lib/fleet"
	"fl/lib/remote"
	"fl/lib/ui"
)

// frame is all that fzf is to show.
type frame struct {
	rows, ids             []string
	header, footer, label string
	page                  string // differs whenever the preview does
	subject               string // what a deciding key would decide
	jumps                 int
}

func (d *dashboard) frame() (f frame) {
	s := d.style
	s.Width = listWidth(d.columns)
	f.ids, _ = d.ids()
	for i, row := range d.rows(s) {
		id := ""
		if i < len(f.ids) {
			id = f.ids[i]
		}
		f.rows = append(f.rows, id+"\t"+row)
	}
	f.header, f.footer = d.header(s), d.footer(s)
	f.label, f.page = d.previewFrame()
	f.subject, f.jumps = d.subjectNow(), d.jumps
	return f
}

func (d *dashboard) rows(s ui.Style) []string {
	if d.menu != nil {
		var cells [][]string
		for _, c := range d.menu.visible() {
			cells = append(cells, []string{s.Bold(c.key), ui.Text(c.text)})
		}
		return s.Table(nil, cells)
	}
	tasks, folded := d.listed()
	switch {
	case len(d.Rows) == 0:
		return []string{"No tasks yet. Press n to start one, or run: fl spawn \"what to do\""}
	case len(folded) > 0:
	case len(tasks) == 0 && d.filter == "":
		return []string{"All tasks are archived. Press z to show them."}
	case len(tasks) == 0:
		return []string{"Nothing matches. Esc clears the filter."}
	}
	s.Width--
	rows := d.drawTasks(s, tasks)
	for i, t := range tasks {
		mark := " "
		if d.marked[t.ID] {
			mark = s.Paint("+", color.FgBlue, color.Bold)
		}
		rows[i] = mark + strings.ReplaceAll(rows[i], "\n", "\n ")
	}
	if len(folded) > 0 {
		rows = append(rows, " "+s.Folded(folded, "z lists them"))
	}
	return rows
}

func (d *dashboard) header(s ui.Style) string {
	tasks := slices.DeleteFunc(slices.Clone(d.Rows), func(t *fleet.Row) bool { return t.Archived })
	var archived, filter string
	if n := len(d.Rows) - len(tasks); n > 0 {
		archived = s.Dim(fmt.Sprint(n, " archived"))
	}
	if d.filter != "" && d.input == nil {
		filter = s.Paint("/"+ui.Text(d.filter), color.FgBlue)
	}
	open, _ := ui.Fold(tasks) // the rest are counted in their own line
	summary := joined("  ", filter, s.Counts(open), archived)
	if d.menu != nil {
		summary = d.menu.title
	}
	rule := s.Dim(strings.Repeat("─", max(0, s.Width-ansi.StringWidth(summary)-1)))
	return joined("\n", d.placeLine(s), d.upstreamLine(s), d.rebootLine(s), s.Fit(strings.TrimRight(summary+" "+rule, " ")))
}

// upstreamLine says how the target differs from its upstream or, among several repositories, which are behind theirs.
func (d *dashboard) upstreamLine(s ui.Style) string {
	if !d.all {
		return s.Fit(s.Upstream(d.Checkout.Upstream))
	}
	var stale []string
	for _, t := range d.Rows {
		if t.Upstream == nil || t.Upstream.Behind == 0 {
			continue
		}
		if name := repoName(ui.Style{}, t); !slices.Contains(stale, name) {
			stale = append(stale, name)
		}
	}
	if len(stale) == 0 {
		return ""
	}
	slices.Sort(stale)
	return s.Fit(s.Paint("behind upstream, until fl sync: "+strings.Join(stale, ", "), color.FgYellow))
}

// placeLine says whose tasks these are. What is on its right is never cut for the sake of a long path.
func (d *dashboard) placeLine(s ui.Style) string {
	where := s.Dim(ui.Home(d.fleet.Dir))
	if d.all {
		where = s.Bold("all repositories")
	} else if d.Checkout.Repo != "" {
		where = s.Checkout(d.Checkout)
	}
	var notes string
	for _, host := range slices.Sorted(maps.Keys(d.Down)) {
		if d.Down[host] == remote.Connecting {
			notes += s.Dim("  " + ui.Text(host) + " is connecting")
		} else {
			notes += s.Paint("  ✗ "+ui.Text(host)+" is down", color.FgRed)
		}
	}
	if limit := fleet.FullestLimit(d.Rows, time.Now()); limit != nil {
		notes += "  " + limitNote(s, limit)
	}
	const leastForPlace = 16
	return s.Fit(ansi.Truncate(where, max(leastForPlace, s.Width-ansi.StringWidth(notes)), "…") + notes)
}

func limitNote(s ui.Style, limit *fleet.Limit) string {
	note := ui.Text(fmt.Sprintf("%s %s %.0f%%, resets %s", limit.Agent, limit.Window, limit.UsedPercent, ui.Clock(limit.ResetsAt)))
	switch {
	case limit.UsedPercent >= 90:
		return s.Paint(note, color.FgRed)
	case limit.UsedPercent >= 75:
		return s.Paint(note, color.FgYellow)
	}
	return note
}

func (d *dashboard) footer(s ui.Style) string {
	const mostLines = 3
	notice := ui.Text(d.notice)
	if d.noticeIsBad {
		notice = s.Paint(notice, color.FgRed)
	} else if notice == "" && len(d.jobs) > 0 {
		notice = s.Paint(ui.Text(d.jobs[len(d.jobs)-1].doing), color.FgYellow)
	}
	lines := strings.Split(ansi.Wrap(notice, s.Width, ""), "\n")
	var keys string
	for pair := range slices.Chunk(d.hints(), 2) {
		keys = joined("  ", keys, s.Bold(pair[0])+" "+s.Dim(pair[1]))
	}
	switch {
	case d.question != nil:
		keys = ansi.Wrap(s.Paint(ui.Text(d.question.text), color.FgYellow, color.Bold), s.Width, "") + "\n" + keys
		keys = joined("\n", d.proposalLines(s), keys)
	case d.input != nil && d.menu == nil:
		keys = s.Fit(joined("  ", ui.Text(d.input.hint), keys))
	default:
		keys = s.Fit(keys)
	}
	return joined("\n", strings.Join(lines[:min(len(lines), mostLines)], "\n"), keys)
}

// hints returns the keys that are of most use now, in pairs with what they do.
func (d *dashboard) hints() []string {
	t := d.current()
	switch {
	case d.question != nil && d.isReady():
		return append([]string{"n", "no", "y", "yes"}, d.proposalHints()...)
	case d.question != nil:
		return []string{"n", "no"}
	case d.menu != nil:
		return []string{"Enter", "choose", "Esc", "cancel"}
	case d.input != nil && d.input.change == nil:
		return []string{"Enter", "go", "Ctrl-G", "editor", "Esc", "cancel"}
	case d.input != nil:
		return []string{"Enter", "go", "Esc", "cancel"}
	case d.overlay != nil:
		return []string{"J K", "scroll", "Esc", "close"}
	case d.isReady():
		return append([]string{"Enter", "focus", "J K", "scroll", "?", "help"}, answerHints(t.Question)...)
	case t == nil:
		return []string{"n", "new", "u", "undo", ":", "commands", "?", "help", "q", "quit"}
	case t.Question != nil:
		return []string{"Enter", "focus", "J K", "scroll", "?", "help"}
	case t.Removed:
		return []string{"d", "diff", "l", "log", "n", "new", "u", "undo", ":", "commands", "?", "help", "q", "quit"}
	case t.Attachable:
		return []string{"Enter", "focus", "n", "new", "i", "send", "d", "diff", "m", "merge", "X", "remove", "?", "help", "q", "quit"}
	}
	return []string{"Enter", "resume", "n", "new", "d", "diff", "m", "merge", "X", "remove", "?", "help", "q", "quit"}
}
