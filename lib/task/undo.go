package task

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/review"
	"fl/lib/small"
	"fl/lib/state"
)

// Undone is what an undo did for one task.
type Undone struct {
	Name     string
	What     string // merge or rm
	Target   string
	MovedTo  string // the commit that the target went back to, if it did
	Stays    error  // why it did not
	Unwound  bool   // its files were put back as they had been
	Restored string // the path of the task, if it was brought back
}

// Undo reverses the last merge or removal of each named task or, with no names, this repository's last command.
func Undo(ctx context.Context, f *fleet.Fleet, names []string) (done []Undone, err error) {
	if err := followMove(ctx, f); err != nil {
		return nil, err
	}
	if names == nil {
		names = []string{""}
	}
	var steps []*state.Step
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		found, err := lastSteps(ctx, f, name)
		if err != nil {
			return nil, err
		}
		steps = append(steps, found...)
	}
	if len(steps) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(steps, func(a, b *state.Step) int { return b.Time.Compare(a.Time) }) // a target goes back a step at a time
	err = intending(f.Store, state.Intent{Op: opUndo, Steps: steps}, func() error {
		for _, step := range steps {
			undone, err := undoStep(ctx, f, step)
			if err != nil {
				return err
			}
			done = append(done, undone)
		}
		return nil
	})
	return done, err
}

// followMove corrects the steps of a repository that has been moved to where fl runs, with its trash inside it.
func followMove(ctx context.Context, f *fleet.Fleet) error {
	place, err := f.Place()
	if err != nil || place.Repo == nil {
		return err
	}
	moved := func(step *state.Step) bool {
		return step.Removal != nil && !small.Exists(step.Task.GitDir) && small.Exists(trashDir(place.Repo, step))
	}
	if records, err := f.Store.Load(); err != nil || !slices.ContainsFunc(records.Steps, moved) {
		return err
	}
	return f.Store.Update(ctx, func(records *state.Records) error {
		for _, step := range records.Steps {
			if t, removal := &step.Task, step.Removal; moved(step) {
				removal.Admin = strings.Replace(removal.Admin, t.GitDir, place.Repo.Common, 1)
				removal.Trash = strings.Replace(removal.Trash, t.GitDir, place.Repo.Common, 1)
				t.Repo, t.GitDir = place.Repo.Root, place.Repo.Common
			}
		}
		return nil
	})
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
	local := func(t *state.Task) bool { return f.IsLocal(place, t) }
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
		case name == "" && local(t) && step.Command != "" && (len(here) == 0 || step.Command == here[0].Command):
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
		return nil, fault.New(fault.Failed, "no merge, rm or rewind of %q is on record", name).Hint("see what is: fl undo --list").Suggest(name, names)
	case len(elsewhere) > 1:
		return nil, fault.New(fault.Usage, "%q was in several repositories", name).Hint("name one, as in: fl undo %s", elsewhere[0].Task.Repo+":"+name)
	}
	return elsewhere, nil
}

func undoStep(ctx context.Context, f *fleet.Fleet, step *state.Step) (u Undone, err error) {
	u = Undone{Name: step.Task.Name, What: step.Kind(), Target: step.Task.Target}
	repo := repoOf(&step.Task)
	if !step.Task.Here {
		unlockTargets, err := LockTargets(ctx, f, repo)
		if err != nil {
			return u, err
		}
		defer unlockTargets()
		unlock, err := lockWorktrees(ctx, f, repo)
		if err != nil {
			return u, err
		}
		defer unlock()
	}
	ctx = context.WithoutCancel(ctx)
	records, err := f.Store.Load()
	if err != nil {
		return u, err
	}
	if records.Step(step.ID) == nil { // by another undo, or by taking the lock if it was cut short
		u.Restored = step.Task.Path
		return u, nil
	}
	step = records.Step(step.ID)
	t := &step.Task
	if step.Landing != nil {
		if u.Stays, err = retreat(ctx, repo, t.Target, *step.Landing); err != nil {
			return u, err
		}
		if u.Stays == nil {
			if err := review.RecordUndo(ctx, repo, step.Landing.After); err != nil {
				return u, err
			}
			// Without its approval, cron does not land it again.
			u.MovedTo, t.Merged, t.Approved, step.Landing = step.Landing.Before, time.Time{}, nil, nil
		} else if step.Removal == nil {
			return u, fault.New(fault.Refused, "cannot undo the merge of %s: %w", t.Name, u.Stays).Hint("git revert %s", step.Landing.After[:12])
		}
		step.Command = "" // a landing that stays can still be undone by name, once what came after it has been
	}
	if step.Removal != nil {
		err = restore(ctx, f, repo, step)
		u.Name, u.Restored, step.Removal = t.Name, t.Path, nil
	} else if u.MovedTo != "" {
		review.ForgetHandOver(t.Path)
		err = f.Store.Update(ctx, func(records *state.Records) error {
			if kept := records.Task(t.ID); kept != nil {
				kept.Merged, kept.Approved = time.Time{}, nil
			}
			records.PutStep(step)
			return nil
		})
	}
	if err == nil && step.Rewind != nil && u.Stays == nil {
		err, u.Unwound = unwind(ctx, f.In(repo), step), true
	}
	if err == nil {
		logEvent(f, t, "undo", state.Dormant, u.What)
	}
	return u, err
}

func repoOf(t *state.Task) *git.Repo { return &git.Repo{Root: t.Repo, Common: t.GitDir} }

// unwind reverses a rewind, or what an agent did when a merge was handed back to it.
func unwind(ctx context.Context, f *fleet.Fleet, step *state.Step) error {
	t, err := f.ByID(ctx, step.Task.ID)
	if err == nil {
		err = Return(ctx, f, t, *step.Rewind)
	}
	if step.Rewind = nil; err != nil {
		return err
	}
	return f.Store.SaveStep(ctx, step)
}
