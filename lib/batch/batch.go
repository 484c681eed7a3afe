// Package batch reads task files, and turns each entry into the orders for its tasks.
package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/spawn"
)

// MaxTasks is the most that one batch may make.
const MaxTasks = 500

// Entry asks for one task, or for several that are alike.
type Entry struct {
	Prompt, Agent, Command string
	Branch, Prefix         string
	Count                  int
	Base, Dir              string
	After                  []string
	Source                 string // where it is in its file, if it is in one
}

// Or fills in what an entry leaves out from the command line's.
func (e Entry) Or(defaults Entry) Entry {
	if e.Agent == "" && e.Command == "" {
		e.Agent, e.Command = defaults.Agent, defaults.Command
	}
	e.Base, e.After = cmp.Or(e.Base, defaults.Base), slices.Concat(e.After, defaults.After)
	return e
}

// Orders returns those of the entries. Each takes from shared all that an entry cannot say.
func Orders(ctx context.Context, f *fleet.Fleet, entries []Entry, shared spawn.Request) (orders []spawn.Order, err error) {
	views := map[string]*fleet.Fleet{"": f}
	for _, e := range entries {
		agents := strings.Fields(strings.ReplaceAll(e.Agent, ",", " "))
		failure := e.check(agents)
		if views[e.Dir] == nil && failure == nil {
			views[e.Dir], failure = at(ctx, f, e.Dir)
		}
		if failure != nil && e.Source != "" {
			failure = fmt.Errorf("%s: %w", e.Source, failure)
		}
		if err = errors.Join(err, failure); err != nil {
			continue
		}
		if len(orders)+max(e.Count, 1)*max(len(agents), 1) > MaxTasks {
			return nil, tooMany()
		}
		orders = append(orders, e.orders(views[e.Dir], agents, shared)...)
	}
	return orders, err
}

func tooMany() error {
	return fault.New(fault.Usage, "the batch is over the limit of %d tasks", MaxTasks).Hint("split it")
}

func (e Entry) check(agents []string) error {
	switch {
	case e.Count > MaxTasks:
		return tooMany()
	case e.Branch != "" && (e.Count > 1 || e.Prefix != ""):
		return fault.New(fault.Usage, "a branch names one task, so it cannot go with a count or a prefix").Hint("give only the prefix")
	case e.Command != "" && len(agents) > 0:
		return fault.New(fault.Usage, "give an agent or a cmd, not both").Hint("see: fl help spawn")
	case len(slices.Compact(slices.Sorted(slices.Values(agents)))) < len(agents):
		return fault.New(fault.Usage, "an agent is named twice").Hint("for several of one kind, give a count")
	}
	return nil
}

func at(ctx context.Context, f *fleet.Fleet, dir string) (*fleet.Fleet, error) {
	if dir = fsutil.FromHome(dir); !filepath.IsAbs(dir) {
		dir = filepath.Join(f.Dir, dir)
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, fault.New(fault.Usage, "cwd: %w", err).Hint("give the path of a repository")
	}
	view := fleet.At(ctx, f.Store, dir)
	view.Overrides, view.Note = f.Overrides, f.Note
	return view, nil
}

func (e Entry) orders(f *fleet.Fleet, agents []string, req spawn.Request) (orders []spawn.Order) {
	req.Prompt, req.Command, req.Base, req.After = e.Prompt, e.Command, e.Base, e.After
	count := max(e.Count, 1)
	if e.Count > 0 || e.Prefix != "" || e.Source != "" || len(agents) > 1 { // a lone prompt is no template, whatever it holds
		req.Total = count
	}
	if len(agents) == 0 {
		agents = []string{""}
	}
	if count*len(agents) > 1 {
		req.Group = &spawn.Group{}
	}
	for req.Index = 1; req.Index <= count; req.Index++ {
		for _, kind := range agents {
			order := spawn.Order{Fleet: f, Request: req, Source: e.Source}
			if kind != "" {
				order.Fleet = f.With(config.Agent, kind)
			}
			if e.Prefix != "" || count > 1 {
				order.Suffix = fmt.Sprint("-", req.Index)
			}
			if len(agents) > 1 {
				order.Suffix += "-" + strings.ToLower(kind)
			}
			if name := cmp.Or(e.Branch, e.Prefix); name != "" {
				order.Branch = name + order.Suffix
			}
			orders = append(orders, order)
		}
	}
	return orders
}
