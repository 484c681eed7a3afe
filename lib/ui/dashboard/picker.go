package dashboard

import (
	"cmp"
	"context"
	"os"
	"slices"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/hold"
	"fl/lib/ui"
)

// PreviewCommand is the subcommand of fl that calls Preview.
const PreviewCommand = "_preview"

// Pick lets the user choose tasks, with each one's diff beside the list. The terminal is on stderr.
func Pick(ctx context.Context, f *fleet.Fleet, purpose string, several bool) ([]*fleet.Task, error) {
	tasks, err := f.List(ctx, false)
	if err != nil {
		return nil, err
	}
	if tasks = slices.DeleteFunc(tasks, func(t *fleet.Task) bool { return t.Archived || t.Removed }); len(tasks) == 0 {
		return nil, fault.New(fault.Failed, ui.HowToStart)
	}
	f.Count(ctx, tasks)
	style := ui.Style{Terminal: true, Colour: ui.ColourWanted(), Width: listWidth(hold.TerminalSize(os.Stderr).Cols)}
	rows := table(style, fleet.Rows(tasks), false)
	for i, t := range tasks {
		rows[i] = t.ID + "\t" + rows[i]
	}
	args := []string{"--prompt=fl " + purpose + " ", "--preview=" + PreviewCommand + " {r1}", "--footer=Enter choose · Esc cancel"}
	if several {
		args = append(args, "--multi", "--footer=Enter choose · Tab mark several · Esc cancel")
	}
	ids, err := runPicker(rows, nil, args...)
	var picked []*fleet.Task
	for _, id := range ids {
		t, err := f.ByID(ctx, id) // the choice may have taken a while
		if err != nil {
			return nil, err
		}
		picked = append(picked, t)
	}
	return picked, err
}

// Preview returns what the picker shows of a task.
func Preview(ctx context.Context, f *fleet.Fleet, s ui.Style, id, v string) ([]string, error) {
	t, err := f.ByID(ctx, id)
	if err != nil {
		return nil, err
	}
	if view(v) == taskView {
		f.Count(ctx, []*fleet.Task{t})
	}
	lines, _ := localPage(ctx, f, s, t, cmp.Or(view(v), diffView))
	return lines, nil
}
