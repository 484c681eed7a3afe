package main

import (
	"context"
	"flag"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const tagline = "run a fleet of coding agents, each in its own git worktree"

func (a *app) help() *command {
	c := newCommand("help", "[COMMAND]", "list the commands, or explain one", "The manual has the same, and more: man fl.")
	c.needs = needs{takes: operands{kind: "COMMAND", count: 1}, effect: onlyPrints}
	return c.runs(func(_ context.Context, args []string) error {
		if len(args) == 0 {
			return a.print(a.overview()...)
		}
		about, err := a.find(args[0])
		if err != nil {
			return err
		}
		return a.print(about.help()...)
	})
}

func (a *app) overview() []string {
	lines := []string{"fl - " + tagline, "", "Usage: fl [--on HOST] [-C DIR] COMMAND [ARGS]"}
	for _, g := range a.groups() {
		if g.title == "" {
			continue
		}
		lines = append(lines, "", g.title)
		for _, c := range g.commands {
			lines = append(lines, fmt.Sprintf("  %-10s %s", c.Name, c.ShortHelp))
		}
	}
	return append(lines, "", "NAME is a task, REPO:NAME, HOST::NAME, . for this one, or - for names on stdin.", "More: fl help COMMAND, man fl")
}

// valueMark parts the name of a flag's value from its description, where that does not mention it.
const valueMark = "\x00"

// option is a flag as help shows it.
type option struct{ name, value, help string }

func flagName(f *flag.Flag) string {
	if len(f.Name) == 1 {
		return "-" + f.Name
	}
	return "--" + f.Name
}

func (c *command) options() (options []option) {
	c.FlagSet.VisitAll(func(f *flag.Flag) {
		value, help := flag.UnquoteUsage(f)
		if _, rest, marked := strings.Cut(help, valueMark); marked {
			help = rest
		}
		options = append(options, option{flagName(f), value, help})
	})
	return options
}

func (c *command) paragraphs() []string {
	paragraphs := strings.Split(c.LongHelp, "\n\n")
	for i, paragraph := range paragraphs {
		paragraphs[i] = strings.Join(strings.Fields(paragraph), " ")
	}
	return paragraphs
}

func wrap(text string, width int) string {
	// A flag's name must not break at its dashes.
	return strings.ReplaceAll(ansi.Wordwrap(strings.ReplaceAll(text, "-", "‑"), width, ""), "‑", "-")
}

func (c *command) help() []string {
	const width, indent = 79, 24
	lines := []string{"fl " + c.Name + " - " + c.ShortHelp, "", "Usage: " + c.ShortUsage}
	for _, paragraph := range c.paragraphs() {
		lines = append(lines, "", wrap(paragraph, width))
	}
	for i, o := range c.options() {
		if i == 0 {
			lines = append(lines, "", "Flags:")
		}
		help := strings.ReplaceAll(wrap(o.help, width-indent), "\n", "\n"+strings.Repeat(" ", indent))
		flag := "  " + o.name + " " + o.value
		if len(flag) >= indent {
			lines = append(lines, flag)
			flag = ""
		}
		lines = append(lines, fmt.Sprintf("%-*s%s", indent, flag, help))
	}
	for i, example := range c.examples {
		if i == 0 {
			lines = append(lines, "", "Examples:")
		}
		lines = append(lines, "  "+example)
	}
	return lines
}
