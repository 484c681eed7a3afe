package queue

import (
	"context"

	"fl/lib/agent"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/lookup"
	"fl/lib/state"
	"fl/lib/task"
)

func factsOf(t *fleet.Task) *facts {
	return &facts{
		id:       t.ID,
		name:     t.Name,
		repo:     t.Repo,
		agent:    t.Agent,
		account:  agent.Of(&t.Task).Account(),
		batch:    t.Batch,
		waitsFor: t.Queue,
		state:    t.Status.State,
		stage:    t.Stage(),
		held:     t.Status.Held,
		claimed:  t.Claim != "",
		prompted: t.Status.Prompted,
		removed:  t.Removed,
	}
}

// fleetProbes answers the rules' questions from git and the agents' settings. It lasts for one pass over the queue.
type fleetProbes struct {
	ctx     context.Context
	fleet   *fleet.Fleet
	tasks   []*fleet.Task
	records *state.Records
}

func (p fleetProbes) task(id string) *fleet.Task {
	return lookup.First(p.tasks, func(t *fleet.Task) bool { return t.ID == id })
}

func (p fleetProbes) hasMerged(id string) bool {
	return mergedOnRecord(p.records, id, func(step *state.Step) bool {
		t := &step.Task
		holds, err := task.RepoOf(t).Git().Contains(p.ctx, git.Heads+t.Target, step.Landing.After)
		return err == nil && holds
	})
}

func (p fleetProbes) hasNoChanges(id string) bool {
	t := p.task(id)
	if t.Review == nil {
		p.fleet.Count(p.ctx, []*fleet.Task{t})
	}
	return t.Review != nil && t.Review.Files == 0
}

func (p fleetProbes) agentTrustsRepo(id string) bool {
	t := p.task(id)
	return agent.Of(&t.Task).TrustsTask(&t.Task)
}
