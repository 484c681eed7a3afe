package dashboard

import (
	"fmt"
	"maps"
	"slices"
	"strings"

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
	tasks := d.visible()
	switch {
	case len(d.Rows) == 0:
		return []string{"No tasks yet. Press n to start one, or run: fl spawn \"what to do\""}
	case len(tasks) == 0 && d.filter == "":
		return []string{"All tasks are archived. Press z to show them."}
	case len(tasks) == 0:
		return []string{"Nothing matches. Esc clears the filter."}
	}
	layout := table
	if d.Cards {
		layout = cards
	}
	s.Width--
	rows := layout(s, tasks, d.all)
	for i, t := range tasks {
		mark := " "
		if d.marked[t.ID] {
			mark = s.Paint("+", color.FgBlue, color.Bold)
		}
		rows[i] = mark + strings.ReplaceAll(rows[i], "\n", "\n ")
	}
	return rows
}

func (d *dashboard) header(s ui.Style) string {
	where := s.Bold("all repositories")
	if !d.all {
		if where = s.Dim(ui.Home(d.fleet.Dir)); d.Checkout.Repo != "" {
			where = s.Checkout(d.Checkout)
		}
	}
	for _, host := range slices.Sorted(maps.Keys(d.Down)) {
		if d.Down[host] == remote.Connecting {
			where += s.Dim("  " + ui.Text(host) + " is connecting")
		} else {
			where += s.Paint("  ✗ "+ui.Text(host)+" is down", color.FgRed)
		}
	}
	tasks := slices.DeleteFunc(slices.Clone(d.Rows), func(t *fleet.Row) bool { return t.Archived })
	var archived, filter string
	if n := len(d.Rows) - len(tasks); n > 0 {
		archived = s.Dim(fmt.Sprint(n, " archived"))
	}
	if d.filter != "" && d.input == nil {
		filter = s.Paint("/"+ui.Text(d.filter), color.FgBlue)
	}
	summary := joined("  ", filter, s.Counts(fleet.Tally(tasks)), archived)
	if d.menu != nil {
		summary = d.menu.title
	}
	return s.Fit(where) + "\n" + s.Fit(summary+" "+s.Dim(strings.Repeat("─", max(0, s.Width-ansi.StringWidth(summary)-1))))
}

func (d *dashboard) footer(s ui.Style) string {
	hints := func(pairs ...string) string {
		var line string
		for pair := range slices.Chunk(pairs, 2) {
			line = joined("  ", line, s.Bold(pair[0])+" "+s.Dim(pair[1]))
		}
		return s.Fit(line)
	}
	var keys string
	switch t := d.current(); {
	case d.question != nil:
		return ansi.Wrap(s.Paint(ui.Text(d.question.text), color.FgYellow, color.Bold)+"  "+hints("y", "yes", "n", "no"), s.Width, "")
	case d.menu != nil:
		keys = hints("Enter", "choose", "Esc", "cancel")
	case d.input != nil:
		keys = s.Fit(joined("  ", ui.Text(d.input.hint), hints("Enter", "go", "Esc", "cancel")))
	case d.help:
		keys = hints("J K", "scroll", "Esc", "close")
	case t == nil || t.Removed:
		keys = hints("n", "new", "u", "undo", ":", "commands", "?", "help", "q", "quit")
	case t.Attachable:
		keys = hints("Enter", "focus", "n", "new", "i", "send", "d", "diff", "m", "merge", "X", "remove", "?", "help", "q", "quit")
	default:
		keys = hints("Enter", "resume", "n", "new", "d", "diff", "m", "merge", "X", "remove", "?", "help", "q", "quit")
	}
	notice := ui.Text(d.notice)
	if d.noticeIsBad {
		notice = s.Paint(notice, color.FgRed)
	} else if notice == "" && len(d.jobs) > 0 {
		notice = s.Paint(ui.Text(d.jobs[len(d.jobs)-1].doing), color.FgYellow)
	}
	const mostLines = 3
	lines := strings.Split(ansi.Wrap(notice, s.Width, ""), "\n")
	return joined("\n", strings.Join(lines[:min(len(lines), mostLines)], "\n"), keys)
}
