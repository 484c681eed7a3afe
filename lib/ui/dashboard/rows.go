package dashboard

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"fl/lib/fleet"
	"fl/lib/layout"
	"fl/lib/ui"
)

// table returns one row for each task. A narrow one has room only for what matters most.
func table(s ui.Style, tasks []*fleet.Row, withRepo bool) []string {
	const roomy = 96
	lines := make([]ui.Line, len(tasks))
	for i, t := range tasks {
		age, repo, name := s.Dim(ui.Age(t.Since)), "", s.Name(t)
		if withRepo {
			repo, name = repoName(s, t), s.Name(unqualified(t))
		}
		if withRepo && s.Width < roomy {
			age, repo = "", ansi.Truncate(repo, s.Width/8, "…")
		}
		lines[i] = ui.Line{Task: t, Lead: []string{s.Standing(t), age, repo, ansi.Truncate(name, s.NameWidth(), "…")}}
	}
	return s.TaskTable(nil, lines)
}

// cards returns two lines for each task.
func cards(s ui.Style, tasks []*fleet.Row, withRepo bool) []string {
	rows := make([]string, len(tasks))
	for i, t := range tasks {
		name := s.Name(t)
		if withRepo {
			name = repoName(s, t) + " " + s.Name(unqualified(t))
		}
		rows[i] = s.Fit(joined(s.Dim(" · "), s.Standing(t)+"  "+name, s.Dim(ui.Age(t.Since)), s.Badges(t, false),
			s.Dim(ui.Tokens(t.ContextTokens())), s.Dim(ui.Text(t.Agent)))) + "\n" + s.Fit("  "+s.Gist(t))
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
	short := func(name string) string { return ansi.Truncate(ui.Text(name), 14, "…") }
	var parts []string
	for part := range strings.SplitSeq(layout.RepoName(t.Repo), "/") { // a long org must not crowd out the repo
		parts = append(parts, short(part))
	}
	return s.Repo(t.Repo, joined(fleet.HostSeparator, short(string(t.Host)), strings.Join(parts, "/")))
}

// joined joins the parts that are not empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
