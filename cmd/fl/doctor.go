package main

import (
	"context"
	"errors"
	"slices"

	"github.com/fatih/color"

	"fl/lib/doctor"
	"fl/lib/recovery"
	"fl/lib/ui"
)

func (a *app) doctor() *command {
	c := newCommand("doctor", "", "check the set-up, and say how to fix it", `
		Checks git, the agents and whether they trust this repository, the state folder, the settings and
		notifications. The exit code is 1 if something is broken, and 0 if there are only warnings.

		--repair replaces a state file that is damaged or gone with what git and the event log know, and keeps the old
		one. Tasks come back with their agents, targets and conversations, and removed ones can be undone. Approvals,
		labels and the undo of earlier merges may not.`)
	repair := c.FlagSet.Bool("repair", false, "first rebuild the state file, if it is damaged or gone")
	asJSON := c.jsonFlag()
	c.needs = needs{runsPrograms: true}
	return c.runs(func(ctx context.Context, _ []string) (err error) {
		if *repair {
			records, kept, err := recovery.Rebuild(ctx, a.Fleet)
			if err != nil {
				return err
			} else if records == nil {
				a.note("the state file needs no repair")
			} else if a.note("rebuilt the state file, with %s and %s", ui.Plural(len(records.Tasks), "task"), ui.Plural(len(records.Steps), "removal")); kept != "" {
				a.note("the damaged one is kept as %s", kept)
			}
		}
		done := a.busy("checking")
		findings := doctor.Examine(ctx, a.Fleet)
		if done(); slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Broken }) {
			err = reported{errors.New("something is broken")}
		}
		if *asJSON {
			return errors.Join(err, a.printJSON(findings))
		}
		var rows [][]string
		for _, f := range findings {
			level := a.out.Paint(string(f.Level), map[doctor.Level]color.Attribute{doctor.Fine: color.FgGreen, doctor.Warning: color.FgYellow, doctor.Broken: color.FgRed}[f.Level])
			if row := []string{level, f.Check, ui.Text(f.Message)}; !a.out.Terminal {
				rows = append(rows, append(row, ui.Text(f.Fix)))
			} else if rows = append(rows, row); f.Fix != "" {
				rows = append(rows, []string{"", "", a.out.Dim("fix: ") + ui.Text(f.Fix)})
			}
		}
		return errors.Join(err, a.print(ui.Style{Terminal: a.out.Terminal}.Table(nil, rows)...))
	})
}
