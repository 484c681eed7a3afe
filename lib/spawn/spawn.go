// Package spawn makes tasks: one, a batch or a fork.
package spawn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/queue"
	"fl/lib/run"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/text"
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
	Beside       string             // a folder for the worktree, which is then named for the last part of its branch
	Conversation state.Conversation // a past one to go on with
	Forked       *state.Fork
	Untrusted    bool
	PR           *state.PullRequest // that it works on
	Terminal     run.Terminal

	After      []string // the names of tasks that must merge first
	MaxRunning int

	Index, Total int    // its place in a batch. If they are set, the prompt is a template
	Stem, Suffix string // with no Branch, it is named for the stem or the prompt, and then the suffix
}

// Order is a request, with the place and the settings that it is made in.
type Order struct {
	*fleet.Fleet
	Request
	Source string // where the user gave it, for errors
}

// spawning is a spawn under way, and what it has made so far.
type spawning struct {
	Order
	fleet.Place
	*stock
	config   config.Config
	kind     agent.Kind
	record   state.Task
	start    string // the commit that the new branch is made at
	begins   snapshot.Start
	parent   string // as in origin
	worktree *git.Worktree
	release  func()
	err      error
}

// One makes a task and returns once its agent runs, or is queued. If it fails, it undoes what it made.
func One(ctx context.Context, f *fleet.Fleet, req Request) (*state.Task, error) {
	started, err := All(ctx, []Order{{Fleet: f, Request: req}})
	return append(started, nil)[0], err
}

// All makes nothing unless every order is valid. After that, one that fails is undone and stops no other.
func All(ctx context.Context, orders []Order) (started []*state.Task, err error) {
	if len(orders) == 0 {
		return nil, nil
	}
	var batch []*spawning
	places := map[string]fleet.Place{}
	for _, order := range orders {
		s := &spawning{Order: order, release: func() {}}
		defer func() { s.release() }()
		batch, s.err = append(batch, s), s.describe(ctx, places)
	}
	if err := failures(batch); err != nil {
		return nil, err
	}
	var unfinished atomic.Bool
	var workers sync.WaitGroup
	registered, count := make(chan *spawning, len(batch)), runtime.NumCPU()+1
	if batch[0].Plan {
		count = 8 // the time goes on the model
	}
	for range min(count, len(batch)) {
		workers.Go(func() {
			for s := range registered {
				if !s.finish(ctx, len(batch) == 1) {
					unfinished.Store(true)
				}
			}
		})
	}
	intent, err := register(ctx, batch, func(s *spawning) { registered <- s })
	close(registered)
	if workers.Wait(); err != nil {
		return nil, err
	}
	intent.End(!unfinished.Load())
	warmCachesSoon(batch)
	for _, s := range batch {
		if s.err == nil {
			started = append(started, &s.record)
			trash.KeepReserves(s.Store, &s.record)
		}
	}
	if slices.ContainsFunc(started, func(t *state.Task) bool { return t.Queue != nil }) {
		err = queue.AdvanceNow(context.WithoutCancel(ctx), orders[0].Fleet)
	}
	return started, errors.Join(failures(batch), err)
}

// failures returns each of a batch's errors once, with the order that it was first met in.
func failures(batch []*spawning) error {
	var all []error
	seen := map[string]bool{}
	for _, s := range batch {
		if s.err == nil || seen[s.err.Error()] {
			continue
		}
		if seen[s.err.Error()] = true; s.Source == "" {
			all = append(all, s.err)
		} else {
			all = append(all, fmt.Errorf("%s: %w", s.Source, s.err))
		}
	}
	return errors.Join(all...)
}

// describe checks the request and fills in all of the record that does not depend on other tasks.
func (s *spawning) describe(ctx context.Context, places map[string]fleet.Place) (err error) {
	if s.Prompt, err = task.CleanPrompt(s.Prompt); err != nil {
		return err
	}
	named := make(chan error, 1)
	go func() {
		if s.Branch != "" {
			named <- task.CheckName(ctx, s.Branch)
		}
		close(named)
	}()
	var known bool
	if s.Place, known = places[s.Dir]; !known {
		if s.Place, err = s.Fleet.Place(); err != nil {
			return err
		}
		places[s.Dir] = s.Place
	}
	if s.Repo == nil && !s.Here {
		return fault.New(fault.Failed, "%s is not in a git repository", s.Dir).Hint("change to one, or work in place with: fl spawn --here")
	}
	if s.config, err = s.Config(ctx, s.Repo); err != nil {
		return err
	}
	if s.Plan && (s.Here || s.Prompt == "") {
		return fault.New(fault.Usage, "a plan needs a prompt, and a worktree to be kept in").Hint("give a prompt, and leave out --here")
	}
	if s.Plan && len(s.After) > 0 {
		return fault.New(fault.Usage, "a plan would be made now, without the work that the task waits for").Hint("leave out --plan or --after")
	}
	if s.Command != "" {
		s.kind = agent.ForCommand(s.Command)
	} else if !s.Dormant {
		if s.kind, err = agent.Choose(s.config, s.config.Get(config.Agent)); err != nil {
			return err
		}
	}
	if s.record = (state.Task{ID: state.NewID(), Created: time.Now()}); s.Here {
		s.record = task.InPlace(ctx, s.Dir, s.Place)
	} else {
		s.record.Repo, s.record.GitDir = s.Repo.Root, s.Repo.Common
	}
	r := &s.record
	s.kind.Record(r)
	r.AgentArgs, r.Command, r.Forked = s.AgentArgs, s.Command, s.Forked
	r.Setup, r.PR, r.Untrusted = s.Flags[config.Setup.Name], s.PR, s.Untrusted
	if r.Yolo, err = s.config.On(config.Yolo); err == nil {
		err = run.ChooseConfinement(s.config, r)
	}
	return cmp.Or(err, <-named)
}

// promptFor returns the prompt of the task, if it is given that name.
func (s *spawning) promptFor(name string) string {
	if s.Total == 0 {
		return s.Prompt
	}
	return strings.NewReplacer("{{index}}", strconv.Itoa(s.Index), "{{count}}", strconv.Itoa(s.Total), "{{branch}}", name).Replace(s.Prompt)
}

func summary(prompt string) string {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	return text.Headline(firstLine, 100)
}
