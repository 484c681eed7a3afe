package dashboard

import "fl/lib/fault"

// sync brings the chosen tasks up to date. It asks first, since it rewrites their commits.
func (d *dashboard) sync() {
	tasks := d.chosen()
	resolve := func() {
		resolving := job{doing: "resolving " + names(tasks) + "… Esc cancels", cancellable: true}
		d.start(resolving, append([]string{"sync", "--resolve"}, byID(tasks...)...))
	}
	d.confirm(tasks, "Fetch, and bring "+names(tasks)+" up to date? (u undoes it)", func() {
		d.start(job{
			doing:  "syncing " + names(tasks) + "…",
			failed: func(code fault.Code, reason string) { d.offerHandBack(code, reason, resolve) },
		}, append([]string{"sync"}, byID(tasks...)...))
	})
}
