package spawn

import (
	"context"
	"slices"
	"strings"

	"fl/lib/background"
	"fl/lib/config"
	"fl/lib/diag"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/include"
	"fl/lib/layout"
	"fl/lib/proc"
	"fl/lib/spare"
	"fl/lib/task"
)

// WarmCommand is the subcommand of fl that calls WarmCaches.
const WarmCommand = "_warm"

// sourceMark comes between a task's id and its spareSource, in an argument of WarmCommand.
const sourceMark = "="

// warmCachesSoon has WarmCaches run in the background, for the tasks of a batch whose worktrees are large.
func warmCachesSoon(batch []*spawning) {
	var args []string
	for _, s := range batch {
		if s.err != nil || !s.record.OwnsDir {
			continue
		}
		if s.spareSource != "" || spare.Pays(s.worktree) {
			args = append(args, s.record.ID+sourceMark+s.spareSource)
		}
	}
	if len(args) == 0 {
		return
	}
	background.Start(task.Environment(), "", append([]string{WarmCommand}, args...)...) // without it fl is only slower
}

// WarmCaches does what follows a spawn, when nothing else wants the machine: it makes the new worktrees quick to read,
// and makes a spare checkout for the next spawn. A failure only costs time, so it is only traced.
func WarmCaches(ctx context.Context, f *fleet.Fleet, args []string) {
	proc.Yield()
	sources := map[string]string{}
	for _, arg := range args {
		id, source, _ := strings.Cut(arg, sourceMark)
		sources[id] = source
	}
	tasks, err := f.Recorded(ctx)
	if err != nil {
		diag.Errorf("warm caches: read the tasks: %v", err)
	}
	tasks = slices.DeleteFunc(tasks, func(t *fleet.Task) bool {
		_, named := sources[t.ID]
		return t.Worktree == nil || !named
	})
	for _, t := range tasks {
		if err := git.RefreshIndex(ctx, t.Worktree.Git(), t.Worktree.IndexFile()); err != nil { // as when the agent holds the index
			diag.Tracef("warm caches: refresh the index of %s: %v", t.Name, err)
		}
	}
	for _, t := range tasks {
		if err := makeSpareIfWanted(ctx, f, t, sources[t.ID]); err != nil && t.Worktree.Verify() == nil { // it may have been removed meanwhile
			diag.Errorf("warm caches: make a spare checkout like %s: %v", t.Name, err)
		}
	}
}

func makeSpareIfWanted(ctx context.Context, f *fleet.Fleet, t *fleet.Task, source string) error {
	c, err := f.Config(ctx, t.Git)
	if err != nil {
		return err
	}
	wanted, err := c.On(config.Spare)
	if !wanted {
		return err
	}
	places, err := layout.FoldersOf(t.Git, c)
	if err != nil {
		return err
	}
	if spare.Pays(t.Worktree) {
		if err := spare.Make(ctx, t.Git, places, t.Target, t.Worktree); err != nil {
			return err
		}
	}
	if source == "" {
		return nil
	}
	return include.MakeSpare(ctx, t.Git, places, source, t.Worktree)
}
