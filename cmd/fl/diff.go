package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/message"
	"fl/lib/snapshot"
)

func (a *app) diff() *command {
	c := newCommand("diff", "[NAME [OTHER]]", "show what a merge would bring", `
		Shows the task's commits, edits and untracked files as one patch against its target as that is now. If they
		conflict it says so, and shows the task's own changes instead. On a terminal it uses git's pager; in a pipe
		the patch is one that git apply takes. It is never cut short, and never touches the agent's index.
		Files that a merge would hold back are named on stderr.

		For a task that has been merged and has nothing more to bring, even a removed one, it shows what landed.

		With two tasks, it shows what would turn the first one's result into the other's.`,
		`fl diff --stat fix-login`)
	stat := c.FlagSet.Bool("stat", false, "show a summary of each file's changes")
	nameStatus := c.FlagSet.Bool("name-status", false, "show each file's name, and how it changed")
	sinceSeen := c.FlagSet.Bool("since-seen", false, "show only what has changed since you last ran fl diff for its patch, or approved it")
	asJSON := c.jsonFlag()
	c.needs = needs{takes: operands{kind: taskName, count: 2}, makesGarbage: true}
	return c.runs(func(ctx context.Context, args []string) error {
		a.Eager = true
		var other *fleet.Task
		if len(args) == 2 && !*sinceSeen {
			var err error
			if other, err = a.Find(ctx, args[1]); err != nil {
				return err
			}
			args = args[:1]
		}
		return a.withTaskEver(ctx, c, args, func(t *fleet.Task) error {
			defer a.busy("reading %s", t.Ref)()
			d, err := a.patchOf(ctx, t, other, *sinceSeen, other == nil && !*stat && !*nameStatus && !*asJSON)
			if err != nil {
				return err
			}
			format := []string{"--patch"}
			switch {
			case *asJSON:
				changes, err := d.Changes(ctx)
				if err != nil {
					return err
				}
				return a.printJSON(changes)
			case *nameStatus:
				format = []string{"--name-status"}
			case *stat:
				const uncut = 10000
				format = []string{fmt.Sprint("--stat=", cmp.Or(a.out.Width, uncut)), "--stat-graph-width=50"}
			}
			return a.paged(ctx, t.Git, "diff", func(w io.Writer) error {
				return d.Write(ctx, w, a.out.Colour, format...)
			})
		})
	})
}

// patchOf returns the patch to show, and says what a reader must know beside it.
func (a *app) patchOf(ctx context.Context, t, other *fleet.Task, sinceSeen, seen bool) (snapshot.Patch, error) {
	if other == nil && !sinceSeen {
		landed, err := a.onlyLanded(ctx, t)
		if landed != nil || err != nil {
			return landed, err
		}
	}
	s, err := diffOf(ctx, t, other, sinceSeen, seen)
	if err != nil {
		return nil, err
	}
	for _, note := range s.Notes(t.Ref) {
		a.note("%s", note)
	}
	a.noteHeld(s.Held)
	a.tell(message.Message{Snapshot: s.Identity.ID()})
	return s, nil
}

func (a *app) noteHeld(held []string) {
	if len(held) > 0 {
		a.note("held back: %s; to land one, git add it or give fl merge --include PATH", fault.List(held))
	}
}

func diffOf(ctx context.Context, t, other *fleet.Task, sinceSeen, seen bool) (snapshot.Shown, error) {
	if other == nil && !sinceSeen {
		return t.Show(ctx, seen)
	}
	s, err := t.Snapshot(ctx)
	if err != nil {
		return snapshot.Shown{}, err
	}
	var d snapshot.Diff
	if sinceSeen {
		d, _, err = s.SinceSeen(ctx)
	} else {
		d, err = t.Compare(ctx, s, other)
	}
	if err != nil {
		return snapshot.Shown{}, err
	}
	return s.Show(ctx, d, seen)
}
