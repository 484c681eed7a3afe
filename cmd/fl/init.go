package main

import (
	"context"

	"fl/completions"
	"fl/shell"
)

func (a *app) shellInit() *command {
	c := newCommand("init", "SHELL", "print the set-up for bash, zsh or fish", `
		It puts the segment of fl prompt at the start of your prompt, and adds fl cd, completions, and Alt+g, which
		picks tasks and puts their names on the command line; on an empty line it types fl focus first.

		Set FL_SEGMENT=off to leave your prompt alone, as when starship or tmux shows the segment. SHELL may also be
		starship or tmux, for a snippet to add to its config file.`,
		`eval "$(fl init bash)"    # in ~/.bashrc`,
		`eval "$(fl init zsh)"     # in ~/.zshrc, after compinit`,
		`fl init fish | source     # in ~/.config/fish/config.fish`)
	c.needs = needs{takes: operands{kind: "SHELL", count: 1}, effect: onlyPrints}
	return c.runs(func(_ context.Context, args []string) error {
		if len(args) != 1 {
			return c.misuse("init needs the name of a shell")
		}
		setUp, known := shell.SetUp(args[0])
		if !known {
			return c.misuse("there is no set-up for %q", args[0]).Suggest(args[0], shell.Names)
		}
		return a.print(setUp + completions.For(args[0]))
	})
}
