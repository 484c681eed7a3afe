package dashboard

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"fl/lib/fleet"
	"fl/lib/ui"
)

// table returns one row for each task. A narrow one has room only for what matters most.
func table(s ui.Style, tasks []*fleet.Row, withRepo bool) []string {
	const roomy = 96
	nameWidth := max(22, s.Width/4)
	cells := make([][]string, len(tasks))
	for i, t := range tasks {
		state, name, repo := s.Glyph(t.State), s.Name(t), ""
		if s.Width >= roomy {
			state = s.State(t.State)
		}
		if withRepo {
			name, repo = s.Name(unqualified(t)), repoName(s, t)
		}
		cells[i] = []string{
			state + " " + s.Dim(ui.Age(t.Since)), s.Stage(t.Stage), repo, ansi.Truncate(name, nameWidth, "…"),
			s.Badges(t, s.Width < roomy), s.Dim(ui.Tokens(t.ContextTokens())), s.Gist(t),
		}
		if s.Width >= roomy {
			cells[i] = append([]string{state, s.Dim(ui.Age(t.Since))}, cells[i][1:]...)
		}
	}
	return s.Table(nil, cells)
}

// cards returns two lines for each task.
func cards(s ui.Style, tasks []*fleet.Row, withRepo bool) []string {
	rows := make([]string, len(tasks))
	for i, t := range tasks {
		name := s.Name(t)
		if withRepo {
			name = repoName(s, t) + " " + s.Name(unqualified(t))
		}
		rows[i] = s.Fit(s.Glyph(t.State)+" "+name+"  "+s.Gist(t)) + "\n" + s.Fit("  "+joined(s.Dim(" · "),
			s.Dim(string(t.State)+" "+ui.Age(t.Since)), s.Stage(t.Stage), s.Badges(t, false),
			s.Dim(ui.Tokens(t.ContextTokens())), s.Dim(ui.Text(t.Agent))))
	}
	return rows
}

// unqualified returns a task as it is called in its own repository.
func unqualified(t *fleet.Row) *fleet.Row {
	own := *t
	own.Ref = t.Name
	return &own
}

func repoName(s ui.Style, t *fleet.Row) string {
	return s.Repo(t.Repo, joined(fleet.HostSeparator, ansi.Truncate(ui.Text(t.Host), 14, "…"), ansi.Truncate(ui.Text(filepath.Base(t.Repo)), 14, "…")))
}

// joined joins the parts that are not empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
