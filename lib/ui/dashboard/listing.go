package dashboard

import (
	"slices"

	"fl/lib/fleet"
	"fl/lib/ui"
)

// listing keeps what has been worked out from one state of the fleet, since each key asks for it many times over.
// It is dropped at each update, and when the ages are due.
type listing struct {
	texts map[*fleet.Row]string // what a filter looks in

	of            selection
	made          bool
	tasks, folded []*fleet.Row

	drawnTasks []*fleet.Row
	drawnAs    rowFormat
	drawn      []string
}

// selection is all that decides which tasks are listed.
type selection struct {
	filter  string
	showAll bool
}

// rowFormat is all that decides how tasks are drawn.
type rowFormat struct {
	width int
	cards bool
}

// listed returns the tasks that have a row each, and those that share the last. The caller must not change either list.
func (d *dashboard) listed() (tasks, folded []*fleet.Row) {
	l := &d.listing
	wanted := selection{filter: d.filter, showAll: d.showAll}
	if !l.made || l.of != wanted {
		l.tasks, l.folded = d.selectTasks()
		l.of, l.made = wanted, true
	}
	return l.tasks, l.folded
}

func (d *dashboard) selectTasks() (tasks, folded []*fleet.Row) {
	tasks = slices.DeleteFunc(slices.Clone(d.Rows), func(t *fleet.Row) bool {
		if t.Archived && !d.showAll {
			return true
		}
		return d.filter != "" && !matches(d.textOf(t), d.filter)
	})
	if d.showAll || d.filter != "" {
		return tasks, nil
	}
	return ui.Fold(tasks)
}

func (d *dashboard) textOf(t *fleet.Row) string {
	l := &d.listing
	if l.texts == nil {
		l.texts = map[*fleet.Row]string{}
	}
	if l.texts[t] == "" {
		l.texts[t] = d.searchable(t)
	}
	return l.texts[t]
}

// visible returns a copy of the list of the tasks that have a row each.
func (d *dashboard) visible() []*fleet.Row {
	tasks, _ := d.listed()
	return slices.Clone(tasks)
}

// drawTasks returns a row for each task.
func (d *dashboard) drawTasks(s ui.Style, tasks []*fleet.Row) []string {
	l := &d.listing
	wanted := rowFormat{width: s.Width, cards: d.Cards}
	if l.drawnAs != wanted || !slices.Equal(l.drawnTasks, tasks) {
		draw := table
		if d.Cards {
			draw = cards
		}
		l.drawnTasks, l.drawnAs, l.drawn = tasks, wanted, draw(s, tasks, d.all)
	}
	return slices.Clone(l.drawn)
}
