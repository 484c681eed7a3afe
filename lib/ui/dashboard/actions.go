package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fl/lib/env"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/shells"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/text"
	"fl/lib/ui"
)

// What the keys do. Whatever changes the fleet runs the matching command of fl, on tasks named by id.

func byID(tasks ...*fleet.Row) []string {
	names := make([]string, len(tasks))
	for i, t := range tasks {
		names[i] = joined(fleet.HostSeparator, string(t.Host), ":"+t.ID)
	}
	return names
}

// where returns the arguments that run a command in a task's repository if that is on another machine, and otherwise in dir.
func where(t *fleet.Row, dir string) []string {
	if t == nil || t.Host == "" {
		return []string{"-C", dir}
	}
	return []string{"--on", string(t.Host), "-C", t.Repo}
}

func names(tasks []*fleet.Row) string { return fault.List(fleet.RowRefs(tasks)) }

func (d *dashboard) focus() string {
	if d.cursor() == foldID {
		d.toggleAll()
		return ""
	}
	t := d.current()
	if t == nil {
		return ""
	}
	if local := d.local(t); local != nil { // another machine checks for itself
		if err := local.CheckPresent(); err != nil {
			d.showError(err)
			return ""
		}
	}
	return d.leave(&absence{name: "fl focus", argv: []string{env.Self(), "focus", byID(t)[0]}})
}

func (d *dashboard) edit() string {
	t := d.current()
	if t == nil {
		return ""
	}
	local := d.local(t)
	if local == nil {
		d.complain(fmt.Sprintf("%s is on %s, at %s", t.Name, t.Host, t.Path))
		return ""
	}
	c, err := d.fleet.Config(d.ctx, local.Git)
	if err == nil {
		err = local.CheckPresent()
	}
	if err != nil {
		d.showError(err)
		return ""
	}
	return d.leave(&absence{name: "the editor", argv: shells.Editor(c, t.Path), back: d.refresh})
}

// refresh counts the changed files and makes the preview again, since nothing tells of an edit made by hand.
func (d *dashboard) refresh() string {
	d.version++
	nudge(d.recount)
	return ""
}

// confirm asks about some tasks, with the diff of one of them showing.
func (d *dashboard) confirm(tasks []*fleet.Row, text string, yes func()) {
	if len(tasks) == 0 {
		return
	}
	if !slices.Contains(tasks, d.current()) {
		d.selected = tasks[0].ID
	}
	if d.view != diffView && d.view != filesView { // the diff that is about to be drawn is the one that the question is about
		delete(d.shown, d.selected)
	}
	d.question = &question{text, func() {
		clear(d.marked)
		d.undoneIn = tasks[len(tasks)-1]
		yes()
	}, d.view}
	d.view, d.overlay = diffView, nil
	d.version++
}

func (d *dashboard) merge() { d.askToMerge(d.chosen(), "") }

func (d *dashboard) mergeAndPush() { d.askToMerge(d.chosen(), " and push", "--push") }

// askToMerge confirms a merge. Also says what its flags add.
func (d *dashboard) askToMerge(tasks []*fleet.Row, also string, flags ...string) {
	var targets, held []string
	for _, t := range tasks {
		if t.Review != nil {
			held = append(held, t.Review.Held...)
		}
		if t.Here {
			d.showError(fleet.NoWorkOfItsOwn(t.Ref, t.Path))
			return
		}
		targets = append(targets, string(t.Target))
	}
	asking := fmt.Sprintf("Merge %s into %s", names(tasks), strings.Join(slices.Compact(targets), ", ")) + also
	command := append([]string{"merge"}, flags...)
	if len(held) > 0 {
		asking += ", without " + fault.List(held)
	}
	proposed := &proposal{tasks: tasks, command: command}
	d.confirm(tasks, asking+"?", func() {
		command := slices.Concat(command, proposed.flags())
		d.start(job{
			doing:       "merging " + names(tasks) + "… Esc cancels",
			cancellable: true,
			checks:      true,
			then:        func() { proposed.edited = nil },
			failed: func(code fault.Code, reason string) {
				d.offerHandBack(code, reason, func() { d.resolve(command, tasks) })
			},
		}, slices.Concat(command, d.asShown(tasks)))
	})
	d.propose(proposed)
}

// offerHandBack asks whether the agent should mend what stopped a merge or a sync, unless the user is busy with something else.
func (d *dashboard) offerHandBack(code fault.Code, reason string, handBack func()) {
	mendable := code == fault.Conflict || code == fault.CheckFailed
	busy := d.input != nil || d.menu != nil || d.question != nil
	if !mendable || busy {
		return
	}
	d.question = &question{
		text: text.Headline(strings.TrimSuffix(reason, ":"), 150) + ". Hand it back to the agent?",
		yes:  handBack,
		back: d.view,
	}
}

func (d *dashboard) resolve(command []string, tasks []*fleet.Row) {
	if len(tasks) > 0 {
		args := slices.Concat(command, []string{"--resolve"}, d.asShown(tasks))
		d.start(job{doing: "resolving " + names(tasks) + "… Esc cancels", cancellable: true}, args)
	}
}

// approve asks first, since its key may be a letter that was meant for an agent.
func (d *dashboard) approve() {
	tasks := d.chosen()
	if len(tasks) == 0 {
		return
	}
	for _, t := range tasks {
		if reason := unapprovable(t); reason != "" {
			d.complain(reason)
			return
		}
	}
	args := append([]string{"approve"}, d.asShown(tasks)...)
	d.question = &question{
		text: "Approve " + names(tasks) + " for merging?",
		yes:  func() { d.start(job{doing: "approving " + names(tasks) + "…"}, args) },
		back: d.view,
	}
}

// unapprovable returns why a task's work cannot be approved, or "".
func unapprovable(t *fleet.Row) string {
	switch {
	case t.State == state.Waiting:
		return t.Ref + " is waiting for an answer, which y, N or a digit gives; P approves finished work"
	case t.Here || t.Removed:
		return t.Ref + " has nothing to merge"
	case t.Review == nil:
		return "the changes of " + t.Ref + " have not been counted"
	case t.Review.Files == 0:
		return t.Ref + " has nothing to merge"
	}
	return ""
}

// check runs the check on the chosen tasks, with its output showing.
func (d *dashboard) check() {
	if tasks := d.chosen(); len(tasks) > 0 {
		d.view, d.overlay = checkView, nil
		d.start(job{doing: "checking " + names(tasks) + "…", checks: true}, append([]string{"check"}, byID(tasks...)...))
	}
}

func (d *dashboard) remove() {
	tasks := d.chosen()
	d.confirm(tasks, fmt.Sprintf("Remove %s, with any unmerged work? (u undoes it)", names(tasks)), func() {
		d.start(job{doing: "removing " + names(tasks) + "…"}, append([]string{"rm", "--force"}, byID(tasks...)...))
	})
}

// undo asks about the last command, and then reverses just those steps. Another machine's steps are not known here,
// so its undo follows only what was done to it from this dashboard.
func (d *dashboard) undo() {
	last := d.undoneIn
	if last != nil && last.Host != "" {
		d.question = &question{
			text: fmt.Sprintf("Undo the last merge, sync or removal in %s on %s?", last.Repo, last.Host),
			yes: func() {
				d.undoneIn = nil
				d.start(job{doing: "undoing…"}, append(where(last, ""), "undo"))
			},
			back: d.view,
		}
		return
	}
	dir := d.fleet.Dir
	if records, err := d.fleet.Store.Load(); err == nil && d.all && len(records.Steps) > 0 {
		dir = records.Steps[len(records.Steps)-1].Task.Repo // what was last done anywhere is what the user means
	}
	steps, err := task.LastSteps(d.ctx, fleet.At(d.ctx, d.fleet.Store, dir), "")
	if err != nil {
		d.showError(err)
		return
	}
	if len(steps) == 0 {
		d.tell("nothing to undo")
		return
	}
	args := []string{"-C", dir, "undo"}
	var tasks []string
	for _, step := range steps {
		args = append(args, "--step", step.ID)
		tasks = append(tasks, step.Task.Name)
	}
	d.question = &question{
		text: fmt.Sprintf("Undo the %s of %s in %s?", steps[0].Kind(), fault.List(tasks), ui.Home(steps[0].Task.Repo)),
		yes:  func() { d.start(job{doing: "undoing…"}, args) },
		back: d.view,
	}
}

func (d *dashboard) stop() {
	if tasks := d.chosen(); len(tasks) > 0 {
		d.question = &question{"Stop " + names(tasks) + "? Its work stays.", func() {
			d.start(job{doing: "stopping " + names(tasks) + "…"}, append([]string{"stop"}, byID(tasks...)...))
		}, d.view}
	}
}

func (d *dashboard) stopAll() {
	running := slices.DeleteFunc(slices.Clone(d.Rows), func(t *fleet.Row) bool { return t.PID == nil && !t.Asleep })
	if len(running) == 0 {
		d.tell("no agent is running; q quits")
		return
	}
	d.question = &question{fmt.Sprintf("Stop %s and quit? Their work stays.", ui.Plural(len(running), "agent")), func() {
		d.start(job{doing: "stopping…", then: func() { go func() { _ = d.post("abort") }() }}, append([]string{"stop"}, byID(running...)...))
	}, d.view}
}

func (d *dashboard) archive() {
	if tasks := d.chosen(); len(tasks) > 0 {
		clear(d.marked)
		d.start(job{}, append([]string{"archive", fmt.Sprint("--restore=", tasks[0].Archived)}, byID(tasks...)...))
	}
}

func (d *dashboard) mark() {
	if t := d.current(); t != nil {
		d.marked[t.ID] = !d.marked[t.ID]
		d.move(1)
	}
}

func (d *dashboard) escape() {
	if i := slices.IndexFunc(d.jobs, func(j *job) bool { return j.cancellable }); i >= 0 && d.overlay == nil {
		d.jobs[i].cancel()
		return
	}
	if d.overlay == nil {
		d.filter = ""
		clear(d.marked)
	}
	d.overlay = nil
}

func (d *dashboard) quit() string {
	if d.overlay != nil {
		d.overlay = nil
		return ""
	}
	return "abort"
}

func (d *dashboard) startFilter() string {
	set := func(text string) { d.filter = text }
	set("")
	d.input = &input{change: set, cancel: func() { set("") }, submit: func(text string) string {
		set(text)
		return ""
	}}
	return d.typing("/")
}

func (d *dashboard) palette() string {
	m := &menu{title: "Commands", typed: true}
	for _, b := range keymap() {
		onlyAsKey := strings.HasPrefix(b.help, "scroll") || slices.Contains([]string{"y", "j", "[", ":", "esc"}, b.keys[0])
		if name := cmp.Or(b.command, b.help); name != "" && b.do != nil && !onlyAsKey {
			m.choices = append(m.choices, choice{keyName(b.keys[0]), name, func() string { return b.do(d) }})
		}
	}
	d.menu, d.input = m, &input{change: func(text string) { m.filter, m.selected = text, "" }}
	return d.typing(":")
}
