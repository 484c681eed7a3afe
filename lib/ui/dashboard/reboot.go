package dashboard

import (
	"slices"

	"github.com/fatih/color"

	"fl/lib/fleet"
	"fl/lib/ui"
)

// interrupted returns the tasks whose agents a reboot or a crash ended in the middle of something.
func (d *dashboard) interrupted() []*fleet.Row {
	return slices.DeleteFunc(slices.Clone(d.Rows), func(t *fleet.Row) bool { return ui.Was(t) == "" })
}

// rebootLine returns the header's line about them, or "".
func (d *dashboard) rebootLine(s ui.Style) string {
	tasks := d.interrupted()
	if len(tasks) == 0 {
		return ""
	}
	return s.Fit(s.Paint("R resumes all after the reboot or crash: "+ui.WhoWas(tasks), color.FgYellow))
}

// resumeAll runs fl resume --all on each machine that has such a task.
func (d *dashboard) resumeAll() {
	tasks := d.interrupted()
	if len(tasks) == 0 {
		d.tell("no agent was interrupted by a reboot or a crash")
		return
	}
	d.question = &question{
		text: "Interrupted: " + ui.WhoWas(tasks) + ". Resume every agent that was running, in every repository?",
		back: d.view,
		yes: func() {
			started := map[fleet.NullString]bool{}
			for _, t := range tasks {
				if !started[t.Host] {
					started[t.Host] = true
					d.start(job{doing: "resuming…"}, append(where(t, d.fleet.Dir), "resume", "--all"))
				}
			}
		},
	}
}
