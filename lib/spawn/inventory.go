package spawn

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/task"
)

// inventory is a repository's tasks, branches and worktree paths, with those that a batch is about to add.
type inventory struct {
	tasks   []*fleet.Task
	refs    git.Refs
	paths   []string
	planned map[string]origin // what --base gets from each of the batch's names

	instructions sync.Map // the search of each checkout, as findInstructions returns it
}

// readInventory reads what the task's repository has now. The caller holds the lock on its worktrees.
func (s *spawning) readInventory(ctx context.Context) (*inventory, error) {
	tasks, err := s.WithPlace(s.Place).List(ctx, false)
	if err != nil {
		return nil, err
	}
	tasks = slices.DeleteFunc(tasks, func(t *fleet.Task) bool { return t.Repo != s.record.Repo })
	inv := &inventory{tasks: tasks, planned: map[string]origin{}}
	if s.Here {
		return inv, nil
	}

	inv.paths, err = task.TakenPaths(ctx, s.Repo, tasks)
	if err != nil {
		return nil, err
	}
	if len(tasks) > 0 && tasks[0].Git != nil { // the listing may have read the branches already
		inv.refs, err = tasks[0].Branches()
	} else {
		inv.refs, err = s.Repo.Refs(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("read the branches of %s: %w", s.Repo.Root, err)
	}
	return inv, nil
}

// reserve takes a task's name, branch and directory, as far as the rest of its batch is concerned.
func (inv *inventory) reserve(s *spawning) {
	r := &s.record
	inv.tasks = append(inv.tasks, &fleet.Task{Task: *r, Ref: r.Name, Recorded: true})
	inv.paths = append(inv.paths, r.Path)
	if s.Here {
		return
	}
	inv.refs.Tips[r.Branch] = s.startCommit
	inv.planned[r.Name] = origin{
		base:      r.Name,
		commit:    s.startCommit,
		target:    r.Target,
		untrusted: r.Untrusted,
		sandboxed: r.Sandbox,
		below:     s.workStart,
		stack:     r.Stack,
	}.stackedOn(r.ID)
}

// tip returns the commit that a local branch is at, or "" if there is no such branch.
func (inv *inventory) tip(branch string) string { return inv.refs.Tips[branch] }

func (inv *inventory) branchNames() []string { return slices.Sorted(maps.Keys(inv.refs.Tips)) }

func (inv *inventory) freeName(name string) string { return task.FreeName(name, inv.tasks, inv.refs) }
