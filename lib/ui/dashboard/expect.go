package dashboard

import (
	"cmp"

	"fl/lib/fleet"
)

// A merge or an approval names the work that the user was shown, so that nothing written since can ride along.

// noteShown records that a diff of a task is going to the screen. While a question is up the first one stands,
// since the user may be answering as another is drawn.
func (d *dashboard) noteShown(taskID, snapshot string) {
	if d.shown == nil {
		d.shown = map[string]string{}
	}
	asking := d.question != nil || d.deciding
	if !asking || d.shown[taskID] == "" {
		d.shown[taskID] = snapshot
	}
}

// asShown returns the arguments that name some tasks, each as its diff was last shown or else as its row has it.
func (d *dashboard) asShown(tasks []*fleet.Row) []string {
	var flags []string
	for _, t := range tasks {
		var inRow string
		if t.Review != nil {
			inRow = t.Review.Snapshot
		}
		if id := cmp.Or(d.shown[t.ID], inRow); id != "" {
			flags = append(flags, "--expect="+id)
		}
	}
	return append(flags, byID(tasks...)...)
}
