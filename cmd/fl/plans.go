package main

import (
	"context"
	"strings"

	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/plan"
	"fl/lib/text"
	"fl/lib/web"
)

func (a *app) plans() *command {
	c := newCommand("plans", "[list | show] [NAME [ID]]", "list a task's plans, or print one", `
		A plan is made by fl spawn --plan, or through fl serve: a read-only run of an agent turns the prompt into
		Markdown, which the task's agent then gets. The last 20 are kept in the worktree's .plans, and are no part of
		its diff or its merge. With no ID, show prints the newest.

		In place of NAME, --org, --repo and --branch name a worktree in the work folder of fl serve.`,
		`fl plans show fix-login | less`)
	org := c.FlagSet.String("org", "", "the `ORG` folder in the work folder")
	repo := c.FlagSet.String("repo", "", "the `REPO` folder in that")
	branch := c.FlagSet.String("branch", "", "the `BRANCH` of the worktree")
	id := c.FlagSet.String("plan-id", "", "show the plan with this `ID`")
	c.setting(a, config.Workdir)
	asJSON := c.jsonFlag()
	c.needs = needs{takes: operands{verbs: []string{"list", "show"}, kind: taskName, count: 1, words: true}}
	return c.runs(func(ctx context.Context, args []string) error {
		verb := "list"
		if len(args) > 0 && (args[0] == "list" || args[0] == "show") {
			verb, args = args[0], args[1:]
		}
		if len(args) == 2 && verb == "show" {
			*id, args = args[1], args[:1]
		}
		if *org+*repo+*branch != "" {
			if *org == "" || *repo == "" || *branch == "" || len(args) > 0 {
				return c.misuse("give a name, or all of --org, --repo and --branch")
			}
			t, err := web.TaskAt(ctx, a.Fleet, *org, *repo, *branch)
			if err != nil {
				return err
			}
			return a.tellPlans(t, verb, *id, *asJSON)
		}
		return a.withTask(ctx, c, args, func(t *fleet.Task) error { return a.tellPlans(t, verb, *id, *asJSON) })
	})
}

func (a *app) tellPlans(t *fleet.Task, verb, id string, asJSON bool) error {
	if err := t.CheckPresent(); err != nil {
		return err
	}
	if verb == "show" {
		content, err := plan.Read(t.Path, id)
		switch {
		case err != nil:
			return err
		case asJSON:
			return a.printJSON(content)
		case a.out.Terminal:
			content = text.Printable(content)
		}
		return a.print(strings.TrimSuffix(content, "\n"))
	}
	plans, err := plan.List(t.Path)
	switch {
	case err != nil:
		return err
	case asJSON:
		return a.printJSON(plans)
	case len(plans) == 0 && a.out.Terminal:
		a.note("%s has no plans", t.Ref)
	}
	var rows [][]string
	for _, p := range plans {
		rows = append(rows, []string{p.ID, a.out.When(p.Created)})
	}
	return a.print(a.out.Table([]string{"ID", "MADE"}, rows)...)
}
