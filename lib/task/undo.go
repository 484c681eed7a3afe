package task

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/state"
)

// Undone is what an undo did for one task.
type Undone struct {
	Name     string
	What     string // merge or rm
	Target   string
	MovedTo  string // the commit that the target went back to, if it did
	Stays    error  // why it did not
	Restored string // the path of the task, if it was brought back
}

// Undo reverses the last merge or removal of the named task or, with no name, this repository's last command.
func Undo(ctx context.Context, f *fleet.Fleet, name string) (done []Undone, err error) {
	steps, err := lastSteps(ctx, f, name)
	if err != nil || len(steps) == 0 {
		return nil, err
	}
	if t := steps[0].Task; !t.Here {
		unlockTargets, err := LockTargets(ctx, f, repoOf(&t))
		if err != nil {
			return nil, err
		}
		defer unlockTargets()
	}
	for _, step := range steps {
		undone, err := undoStep(context.WithoutCancel(ctx), f, step.ID)
		if err != nil {
			return done, err
		}
		done = append(done, undone)
	}
	return done, nil
}

// lastSteps returns the steps to reverse, last first.
func lastSteps(ctx context.Context, f *fleet.Fleet, name string) ([]*state.Step, error) {
	place, err := f.Place()
	if err != nil {
		return nil, err
	}
	records, err := f.Store.Load()
	if err != nil {
		return nil, err
	}
	local := func(t *state.Task) bool {
		return place.Repo != nil && t.GitDir == place.Repo.Common || place.Repo == nil && t.GitDir == "" && t.Repo == f.Dir
	}
	if name == "." {
		t, err := f.Find(ctx, name)
		if err != nil {
			return nil, err
		}
		name = t.Name
	}
	var here, elsewhere []*state.Step
	var names []string
	for _, step := range slices.Backward(records.Steps) {
		t := &step.Task
		names = append(names, t.Name)
		switch {
		case name == "" && local(t) && (len(here) == 0 || step.Command == here[0].Command):
			here = append(here, step)
		case name == "":
		case name == t.Name && local(t), name == filepath.Base(t.Repo)+":"+t.Name, name == t.Repo+":"+t.Name:
			return []*state.Step{step}, nil
		case name == t.Name && !slices.ContainsFunc(elsewhere, func(s *state.Step) bool { return s.Task.Repo == t.Repo }):
			elsewhere = append(elsewhere, step)
		}
	}
	switch {
	case name == "" && place.Repo == nil && len(here) == 0:
		return nil, fault.New(fault.Failed, "%s is not in a git repository", f.Dir).Hint("name the task: fl undo NAME")
	case name == "":
		return here, nil
	case len(elsewhere) == 0:
		return nil, fault.New(fault.Failed, "no merge or rm of %q is on record", name).Hint("see what is: fl undo --list").Suggest(name, names)
	case len(elsewhere) > 1:
		return nil, fault.New(fault.Usage, "%q was in several repositories", name).Hint("name one, as in: fl undo %s", elsewhere[0].Task.Repo+":"+name)
	}
	return elsewhere, nil
}

func undoStep(ctx context.Context, f *fleet.Fleet, id string) (u Undone, err error) {
	load := func() (*state.Step, error) {
		records, err := f.Store.Load()
		if err != nil || records.Step(id) == nil {
			return nil, cmp.Or(err, errors.New("it has just been undone"))
		}
		return records.Step(id), nil
	}
	step, err := load()
	if err != nil {
		return u, err
	}
	t := &step.Task
	u = Undone{Name: t.Name, What: step.Kind(), Target: t.Target}
	repo := repoOf(t)
	if !t.Here {
		cutShort := step.Removal != nil && step.Removal.Pending
		unlock, err := lockWorktrees(ctx, f, repo)
		if err != nil {
			return u, err
		}
		defer unlock()
		if cutShort && step.Landing == nil { // taking the lock has put it back
			u.Restored = t.Path
			return u, nil
		}
		if step, err = load(); err != nil {
			return u, err
		}
		t = &step.Task
	}
	if step.Landing != nil {
		if u.Stays, err = retreat(ctx, repo, t.Target, *step.Landing); err != nil {
			return u, err
		}
		if u.Stays == nil {
			u.MovedTo, t.Merged = step.Landing.Before, time.Time{}
		} else if step.Removal == nil {
			return u, fault.New(fault.Refused, "cannot undo the merge of %s: %w", t.Name, u.Stays).Hint("git revert %s", step.Landing.After[:12])
		}
		step.Landing = nil
	}
	if step.Removal != nil {
		err = restore(ctx, f, repo, step)
		u.Name, u.Restored = t.Name, t.Path
	} else {
		err = f.Store.Update(ctx, func(records *state.Records) error {
			if kept := records.Task(t.ID); kept != nil {
				kept.Merged = time.Time{}
			}
			records.PutStep(step)
			return nil
		})
	}
	if err == nil {
		logEvent(f, t, "undo", state.Dormant, u.What)
	}
	return u, err
}

func repoOf(t *state.Task) *git.Repo { return &git.Repo{Root: t.Repo, Common: t.GitDir} }
