package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/remote"
	"fl/lib/search"
)

func (a *app) grep() *command {
	c := newCommand("grep", "PATTERN [NAME...]", "search prompts and conversations", `
		Prints each line that matches in the prompts and conversations of this repository's tasks, removed ones too,
		oldest first: the task's ref, who said it (user, agent or tool) and the line, separated by tabs in a pipe.
		It searches what fl peek -n shows, which has the calls of tools and not their output, for as long as the
		agent keeps the transcript. PATTERN is a regular expression in RE2's syntax. With no match the exit code is 1.`,
		`fl grep -i 'rate limit'`,
		`fl grep -l -F 'TODO(auth)' | fl usage -`)
	var how search.Options
	c.FlagSet.BoolVar(&how.IgnoreCase, "i", false, "ignore case")
	c.FlagSet.BoolVar(&how.Fixed, "F", false, "take the pattern as plain text")
	c.FlagSet.BoolVar(&how.FirstOnly, "l", false, "print only the ref of each task that has a match; with --json, its first match")
	all := c.FlagSet.Bool("all", false, "search every repository's tasks, and those of the remotes")
	asJSON := c.jsonFlag()
	c.setting(a, config.Remotes)
	c.needs = needs{takes: anyWords, makesGarbage: true}
	return c.runs(func(ctx context.Context, args []string) error {
		if len(args) == 0 {
			return c.misuse("grep needs a pattern")
		}
		pattern, err := search.Compile(args[0], how)
		if err != nil {
			return err
		}
		tasks, namesByHost, err := a.grepScope(ctx, args[1:], *all)
		if err != nil {
			return err
		}
		theirs := remote.Ask[[]search.Match](ctx, a.Fleet, slices.Sorted(maps.Keys(namesByHost)), func(host string) []string {
			flags := []string{fmt.Sprint("-i=", how.IgnoreCase), fmt.Sprint("-F=", how.Fixed), fmt.Sprint("-l=", how.FirstOnly)}
			return slices.Concat([]string{"grep", "--all", "--json"}, flags, []string{"--", args[0]}, namesByHost[host])
		})
		out := matchPrinter{app: a, pattern: pattern, asJSON: *asJSON, kept: []search.Match{}}
		searchErr := pattern.Search(ctx, a.Fleet, tasks, out.add)
		answers, down := theirs()
		a.tellDown(down, nil)
		for _, matches := range answers {
			if err := out.add(matches); err != nil {
				return err
			}
		}
		return out.finish(searchErr)
	})
}

// grepScope returns the tasks to search here, and the remotes to ask, each with its names or with none for all.
func (a *app) grepScope(ctx context.Context, args []string, all bool) (tasks []*fleet.Task, byHost map[string][]string, err error) {
	names, err := a.names(args)
	if err != nil {
		return nil, nil, err
	}
	byHost, err = a.namesByHost(ctx, names)
	if err != nil {
		return nil, nil, err
	}
	names = byHost[""]
	delete(byHost, "")
	if len(args) == 0 {
		for _, host := range a.hostsInScope(ctx, all) {
			byHost[host] = nil
		}
	} else if len(names) == 0 {
		return nil, byHost, nil
	}
	ever, err := a.Ever(ctx)
	if err != nil {
		return nil, nil, err
	}
	tasks, err = a.Among(ctx, ever, names, all)
	return tasks, byHost, err
}

// matchPrinter prints matches as they come or, as JSON, at the end.
type matchPrinter struct {
	*app
	pattern *search.Pattern
	asJSON  bool
	kept    []search.Match
	found   bool
}

func (p *matchPrinter) add(matches []search.Match) error {
	p.found = p.found || len(matches) > 0
	if p.asJSON {
		p.kept = append(p.kept, matches...)
		return nil
	}
	lines := make([]string, len(matches))
	for i, match := range matches {
		lines[i] = p.out.Match(match, p.pattern)
	}
	return p.print(lines...)
}

func (p *matchPrinter) finish(searchErr error) error {
	if p.asJSON {
		if err := p.printJSON(p.kept); err != nil {
			return err
		}
	}
	if searchErr != nil || p.found {
		return searchErr
	}
	return reported{fault.New(fault.Failed, "nothing matches")}
}
