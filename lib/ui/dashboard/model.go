package dashboard

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/layout"
	"fl/lib/lookup"
	"fl/lib/remote"
	"fl/lib/ui"
)

// model is where the user is.
type model struct {
	preferences
	selected    string
	settled     bool // the user has pressed a key. Until then the cursor stays on the most urgent task
	marked      map[string]bool
	filter      string
	showAll     bool // archived and merged tasks have rows
	overlay     *overlay
	answered    map[string]string // by task: the id of the question that was last answered from here
	lastText    string            // what was last typed, which may never have been sent
	notice      string            // the outcome of the last action
	noticeIsBad bool

	// At most one of these is set. With none, keys act on the list.
	input    *input
	menu     *menu
	question *question
}

// preferences are remembered from one run to the next.
type preferences struct {
	Cards bool `json:"cards"`
}

func (d *dashboard) preferencesFile() string {
	return filepath.Join(d.fleet.Store.Dir, "dashboard.json")
}

func (d *dashboard) savePreferences() {
	if err := fsutil.WriteJSON(d.preferencesFile(), d.preferences); err != nil {
		d.showError(err)
	}
}

// input is a line that the user is typing.
type input struct {
	prompt string // always fl's own words, since it is put in an action
	hint   string
	change func(text string)
	submit func(text string) string
	cancel func()
	next   func() string // what Tab does

	labelled []string // pairs of a label in the line and the text that it stands for
}

// menu is a list that stands in for the tasks.
type menu struct {
	title    string
	choices  []choice
	selected string
	typed    bool // it is narrowed by typing, so its choices' keys are only shown
	filter   string
}

type choice struct {
	key, text string
	do        func() string
}

// question is a confirmation. It is about the tasks that it was raised for, wherever the list has moved since.
type question struct {
	text string
	yes  func()
	back view
}

func matches(text, filter string) bool {
	text = strings.ToLower(text)
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(filter)), func(word string) bool { return !strings.Contains(text, word) })
}

func (m *menu) visible() []choice {
	var starting, rest []choice
	for _, c := range m.choices {
		if strings.HasPrefix(c.text, strings.ToLower(m.filter)) {
			starting = append(starting, c)
		} else if matches(c.text, m.filter) {
			rest = append(rest, c)
		}
	}
	return append(starting, rest...)
}

// foldID is the id of the row that stands for the merged tasks.
const foldID = "merged"

// searchable returns the text that a filter looks in: what the task's row shows when it has room, and its title.
func (d *dashboard) searchable(t *fleet.Row) string {
	var plain ui.Style
	name := plain.Name(t)
	if d.all {
		name = fmt.Sprintln(t.Host, layout.RepoName(t.Repo), plain.Name(unqualified(t)))
	}
	return fmt.Sprintln(plain.Standing(t), name, plain.Gist(t), t.Title, plain.Badges(t, false), t.Agent)
}

// local returns the task behind a row, or nil if it is on another machine or has gone.
func (d *dashboard) local(row *fleet.Row) *fleet.Task {
	if row == nil || row.Host != "" {
		return nil
	}
	return d.Local[row.ID]
}

// ids returns those of the rows, and where the cursor among them is kept.
func (d *dashboard) ids() (ids []string, cursor *string) {
	if d.menu != nil {
		for _, c := range d.menu.visible() {
			ids = append(ids, c.text)
		}
		return ids, &d.menu.selected
	}
	tasks, folded := d.listed()
	for _, t := range tasks {
		ids = append(ids, t.ID)
	}
	if len(folded) > 0 {
		ids = append(ids, foldID)
	}
	return ids, &d.selected
}

func (d *dashboard) cursor() string {
	d.move(0)
	_, cursor := d.ids()
	return *cursor
}

// move moves the cursor by some rows. One that is on no row starts from the first.
func (d *dashboard) move(by int) {
	if ids, cursor := d.ids(); len(ids) > 0 {
		*cursor = ids[min(max(max(slices.Index(ids, *cursor), 0)+by, 0), len(ids)-1)]
	}
}

func (d *dashboard) task(id string) *fleet.Row {
	return lookup.First(d.visible(), func(t *fleet.Row) bool { return t.ID == id })
}

// current returns the task under the cursor, or nil.
func (d *dashboard) current() *fleet.Row {
	d.move(0)
	return d.task(d.selected)
}

// chosen returns the marked tasks that are showing or, with none, the one under the cursor.
func (d *dashboard) chosen() []*fleet.Row {
	tasks := slices.DeleteFunc(d.visible(), func(t *fleet.Row) bool { return !d.marked[t.ID] })
	if t := d.current(); len(tasks) == 0 && t != nil {
		return []*fleet.Row{t}
	}
	return tasks
}

// take shows a new state of the fleet. If the cursor's task has gone, it moves to the one in its place.
func (d *dashboard) take(update remote.Update) {
	row := slices.IndexFunc(d.visible(), func(t *fleet.Row) bool { return t.ID == d.selected })
	firstCounts := d.Counted == 0 && !d.settled
	d.Update, d.listing = update, listing{}
	tasks, folded := d.listed()
	onFold := d.selected == foldID && len(folded) > 0
	if firstCounts {
		d.selected = "" // counts reorder the rows
	} else if !onFold && d.task(d.selected) == nil && len(tasks) > 0 {
		d.selected = tasks[min(max(row, 0), len(tasks)-1)].ID
	}
}

// toggleAll shows or hides the rows of archived and merged tasks. The cursor goes into the fold, or onto it.
func (d *dashboard) toggleAll() {
	_, unfolded := d.listed()
	d.showAll = !d.showAll
	if d.selected == foldID && len(unfolded) > 0 {
		d.selected = unfolded[0].ID
	}
	if _, folded := d.listed(); slices.ContainsFunc(folded, func(t *fleet.Row) bool { return t.ID == d.selected }) {
		d.selected = foldID
	}
}

func (d *dashboard) tell(notice string)     { d.notice, d.noticeIsBad = notice, false }
func (d *dashboard) complain(notice string) { d.notice, d.noticeIsBad = notice, true }

// showError puts an error and its hint in the notice, which is one line until the footer wraps it.
func (d *dashboard) showError(err error) {
	causes := strings.ReplaceAll(err.Error(), "\n", "; ")
	d.complain(joined("; ", causes, fault.HintOf(err)))
}
