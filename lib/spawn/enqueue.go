package spawn

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"fl/lib/config"
	"fl/lib/env"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/state"
	"fl/lib/task"
)

// enqueue works out what each task of a batch is to wait for. It leaves any error in that task's err.
func enqueue(ctx context.Context, batch []*spawning) {
	id := state.NewID()
	for _, s := range batch {
		queue := state.Queue{MaxRunning: s.MaxRunning, Spawner: os.Getenv(env.TaskID)}
		shares := func(other *spawning) bool {
			return other != s && other.record.Repo == s.record.Repo && other.kind.Name == s.kind.Name
		}
		if slices.ContainsFunc(batch, shares) && !s.kind.Trusts(s.record.Repo) {
			s.record.Batch = id
		}
		for _, name := range s.After {
			first, err := s.prerequisite(ctx, name)
			if s.err = cmp.Or(s.err, err); first != nil {
				queue.After = append(queue.After, state.Prerequisite{ID: first.ID, Name: first.Name})
				if first.Repo == s.record.Repo && !s.Here && first.Target != s.record.Target && s.Base+s.Flags[config.Target.Name] == "" {
					s.err = fault.New(fault.Usage, "%s lands on %s, so a task that starts from %s would lack its work", name, first.Target, s.record.Target).
						Hint("say which you mean, as in: --target %s", first.Target)
				}
			}
		}
		if len(queue.After) > 0 && !s.record.OwnsBranch && !s.Here {
			s.Note("branch %s exists, so it will start from where it is and not from the new %s", s.record.Branch, s.record.Target)
		} else if len(queue.After) > 0 && !s.Here {
			if queue.Start = s.start; s.Base != "" && s.record.Base != s.record.Target && !slices.Contains(s.After, s.Base) {
				s.err = fault.New(fault.Usage, "a task that waits for a merge starts from its target, not from %s", s.Base).Hint("leave out the base")
			}
		}
		if len(queue.After) > 0 || s.MaxRunning > 0 || s.record.Batch != "" {
			s.record.Queue = &queue
		}
	}
	refuseCycles(batch)
}

// prerequisite returns the task that a name in --after means, or nil if it has merged and gone.
func (s *spawning) prerequisite(ctx context.Context, name string) (*fleet.Task, error) {
	t := task.FindByName(s.tasks, name)
	if t == nil || t.Name != name {
		var err error
		if t, err = s.Find(ctx, name); err != nil {
			if steps, _ := task.LastSteps(ctx, s.Fleet, name); len(steps) == 1 && steps[0].Landing != nil {
				return nil, nil
			}
			return nil, fmt.Errorf("after: %w", err)
		}
	}
	if t.Here {
		return nil, fault.New(fault.Usage, "%s was started with --here, so it will never merge", name).Hint("wait for it instead: fl wait %s", name)
	}
	return t, task.Adopt(ctx, s.Fleet, t)
}

// refuseCycles need look no further than the batch, since no older task can wait for a new one.
func refuseCycles(batch []*spawning) {
	byID, sound := map[string]*spawning{}, map[*spawning]bool{}
	for _, s := range batch {
		byID[s.record.ID] = s
	}
	var visit func(s *spawning, path []string) bool
	visit = func(s *spawning, path []string) bool {
		if s == nil || s.record.Queue == nil || sound[s] {
			return true
		}
		name := s.record.Name
		if i := slices.Index(path, name); i >= 0 {
			s.err = fault.New(fault.Usage, "these tasks wait for each other: %s", strings.Join(append(path[i:], name), " after ")).Hint("take one after out")
			return false
		}
		sound[s] = !slices.ContainsFunc(s.record.Queue.After, func(p state.Prerequisite) bool { return !visit(byID[p.ID], append(path, name)) })
		return sound[s]
	}
	_ = slices.ContainsFunc(batch, func(s *spawning) bool { return !visit(s, nil) })
}
