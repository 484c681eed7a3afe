package main

import (
	"context"

	"fl/lib/ui"
)

func (a *app) prompt() *command {
	c := newCommand("prompt", "", "print a segment for a shell prompt or status line", `
		Prints how many agents are waiting, done and working, in all repositories, and nothing when none is. It
		never runs git, and never fails for the state of the fleet.

		In a template, {{STATE}} is the count of a state. {{STATE TEXT}} is TEXT, with the count in place of #, and
		is left out when that is zero. The default is '{{waiting ?#}} {{done ✔#}} {{paused ‖#}} {{working ●#}}'.`,
		`fl prompt --format '{{waiting # need you}}'`)
	format := c.FlagSet.String("format", ui.DefaultSegment, "use this `TEMPLATE`")
	shell := list(c, "shell", "add colours, in the form that this `PROGRAM` needs: bash, zsh, fish or tmux", []string{"bash", "zsh", "fish", "tmux"})
	asJSON := c.jsonFlag()
	c.needs = needs{effect: onlyPrints}
	return c.runs(func(context.Context, []string) error {
		if a.Fleet == nil {
			return nil
		}
		counts := a.Store.Live().Counts()
		if *asJSON {
			return a.printJSON(counts)
		}
		if len(*shell) == 0 && a.out.Colour {
			*shell = []string{"fish"} // which wants nothing around its escapes
		}
		if segment := ui.Segment(*format, counts, append(*shell, "")[0]); segment != "" {
			_ = a.print(segment)
		}
		return nil
	})
}
