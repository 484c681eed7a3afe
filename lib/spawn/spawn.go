// Package spawn makes tasks: one, a batch or a fork.
//
// A spawn has three steps. Describing checks each request, and changes nothing. Registering holds the lock on the
// repository's worktrees while it makes the records, the branches and the empty worktrees. Starting needs no lock:
// it checks out the files and starts the agents, several tasks at once.
package spawn

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/layout"
	"fl/lib/queue"
	"fl/lib/run"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/trash"
)

// Request is a task to be started.
type Request struct {
	Prompt       string
	Branch       string
	Base         string
	Command      string // a shell command, in place of an agent
	AgentArgs    []string
	Here         bool
	Plan         bool               // the agent gets a plan that is made from the prompt
	Dormant      bool               // no agent is chosen or started; a resume gives it the prompt
	Conversation state.Conversation // a past conversation to go on with
	Forked       *state.Fork
	ForkOf       *fleet.Task // the task whose account the agent keeps
	Subdir       string      // as in the record; by default where in its checkout the order is given
	Untrusted    bool
	PR           *state.PullRequest // the pull request that the task works on
	Terminal     run.Terminal

	After      []string // the names of tasks that must merge first
	MaxRunning int

	Index, Total int    // the task's place in a batch. If they are set, the prompt is a template
	Group        *Group // shared by the requests that are attempts at one prompt
	Stem, Suffix string // with no Branch, the task is named for the stem or the prompt, and then the suffix
}

// Order is a request, with the place and the settings that it is made in.
type Order struct {
	*fleet.Fleet
	Request
	Source string // where the user gave the order, for errors
}

// spawning is a spawn under way, and what it has made so far.
type spawning struct {
	Order
	fleet.Place
	config    config.Config
	kind      agent.Kind
	folders   layout.Folders
	branches  layout.Branches
	inventory *inventory // shared with the batch's other tasks in the same repository

	record       state.Task
	startCommit  string         // the commit that the task's branch is at
	workStart    snapshot.Start // where the task's own work begins
	parentID     string         // as in origin
	worktree     *git.Worktree
	spareSource  string // the checkout whose included files are worth a spare, if any
	releaseClaim func() // nil until the task is claimed
	err          error
}

// One makes a task and returns once its agent runs, or is queued. If it fails, it undoes what it made.
func One(ctx context.Context, f *fleet.Fleet, req Request) (*state.Task, error) {
	started, err := All(ctx, []Order{{Fleet: f, Request: req}})
	if len(started) == 0 {
		return nil, err
	}
	return started[0], err
}

// All makes a task for each order, and returns the tasks that it started or queued.
// It makes nothing unless every order is valid. After that, a task that fails is undone and stops no other.
func All(ctx context.Context, orders []Order) ([]*state.Task, error) {
	if len(orders) == 0 {
		return nil, nil
	}
	batch := describeAll(ctx, orders)
	if err := failures(batch); err != nil {
		return nil, err
	}

	defer unclaimAll(batch)
	if err := registerAndStart(ctx, batch); err != nil {
		return nil, err
	}
	warmCachesSoon(batch)

	var started []*state.Task
	for _, s := range batch {
		if s.err == nil {
			started = append(started, &s.record)
			trash.KeepReserves(s.Store, &s.record)
		}
	}
	var queueErr error
	if slices.ContainsFunc(started, func(t *state.Task) bool { return t.Queue != nil }) {
		queueErr = queue.AdvanceNow(context.WithoutCancel(ctx), orders[0].Fleet)
	}
	return started, errors.Join(failures(batch), queueErr)
}

// registerAndStart starts each task as soon as it is registered, so that checkouts overlap with later registrations.
// If it fails, it has made nothing. What goes wrong for a single task is left in that task's err.
func registerAndStart(ctx context.Context, batch []*spawning) error {
	workers := newWorkerPool(ctx, batch)
	intent, err := register(ctx, batch, workers.add)
	needsRecovery := workers.wait()
	if err != nil {
		return err
	}
	intent.End(!needsRecovery)
	return nil
}

// failures returns each distinct error of a batch, with the source of the first order that met it.
func failures(batch []*spawning) error {
	var all []error
	seen := map[string]bool{}
	for _, s := range batch {
		if s.err == nil || seen[s.err.Error()] {
			continue
		}
		seen[s.err.Error()] = true
		if s.Source == "" {
			all = append(all, s.err)
		} else {
			all = append(all, fmt.Errorf("%s: %w", s.Source, s.err))
		}
	}
	return errors.Join(all...)
}

func unclaimAll(batch []*spawning) {
	for _, s := range batch {
		s.unclaim()
	}
}

func (s *spawning) unclaim() {
	if s.releaseClaim != nil {
		s.releaseClaim()
	}
}
