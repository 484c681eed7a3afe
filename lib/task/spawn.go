package task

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
	"fl/lib/include"
	"fl/lib/plan"
	"fl/lib/review"
	"fl/lib/state"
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
	Terminal     Terminal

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
	begins   review.Start
	parent   string // as in origin
	worktree *git.Worktree
	release  func()
	err      error
}

// Spawn makes a task and returns once its agent runs, or is queued. If it fails, it undoes what it made.
func Spawn(ctx context.Context, f *fleet.Fleet, req Request) (*state.Task, error) {
	started, err := SpawnAll(ctx, []Order{{Fleet: f, Request: req}})
	return append(started, nil)[0], err
}

// SpawnAll makes nothing unless every order is valid. After that, one that fails is undone and stops no other.
func SpawnAll(ctx context.Context, orders []Order) (started []*state.Task, err error) {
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
	settleSoon(batch)
	for _, s := range batch {
		if s.err == nil {
			started = append(started, &s.record)
			keepReserves(s.Store, &s.record)
		}
	}
	if slices.ContainsFunc(started, func(t *state.Task) bool { return t.Queue != nil }) {
		err = advance(context.WithoutCancel(ctx), orders[0].Fleet)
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
	if s.Prompt, err = CleanPrompt(s.Prompt); err != nil {
		return err
	}
	named := make(chan error, 1)
	go func() {
		if s.Branch != "" {
			named <- CheckName(ctx, s.Branch)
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
		s.record = inPlace(ctx, s.Dir, s.Place)
	} else {
		s.record.Repo, s.record.GitDir = s.Repo.Root, s.Repo.Common
	}
	r := &s.record
	r.Agent, r.AgentArgs, r.Command, r.Forked = s.kind.Name, s.AgentArgs, s.Command, s.Forked
	r.Setup, r.PR, r.Untrusted = s.Flags[config.Setup.Name], s.PR, s.Untrusted
	if r.Yolo, err = s.config.On(config.Yolo); err == nil {
		err = chooseConfinement(s.config, r)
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
	return agent.Headline(firstLine, 100)
}

// finish fills a task or else undoes it, and reports whether it could do either.
func (s *spawning) finish(ctx context.Context, alone bool) bool {
	defer s.release()
	if s.err = cmp.Or(s.err, ctx.Err()); s.err == nil {
		s.err = s.fill(ctx, alone)
	}
	if s.err == nil {
		return true
	}
	stuck := s.rollBack(context.WithoutCancel(ctx))
	if s.err = errors.Join(s.err, stuck); !alone {
		s.err = fmt.Errorf("%s was not started: %w", s.record.Name, s.err)
	}
	return stuck == nil
}

// fill does the slow part of a spawn, which needs no lock. One that is not alone leaves the other processors to the rest.
func (s *spawning) fill(ctx context.Context, alone bool) error {
	r := &s.record
	confineGit(ctx, r, s.worktree)
	if r.OwnsDir {
		if err := s.furnish(ctx, alone); err != nil {
			return err
		}
	}
	if s.Plan {
		if err := s.makePlan(ctx); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	} else if s.Dormant {
		logEvent(s.Fleet, r, "spawn", state.Dormant, r.Summary)
		return nil
	}
	return launch(ctx, s.Fleet, r, launching{s.kind, s.config, state.Status{Conversation: s.Conversation}, s.Prompt, promptFile, s.Terminal, "spawn"})
}

// furnish gives a new worktree its files, tracked and ignored.
func (s *spawning) furnish(ctx context.Context, alone bool) error {
	if err := s.begins.Save(s.worktree); err != nil {
		return fmt.Errorf("record where %s starts: %w", s.record.Name, err)
	}
	if err := s.checkOut(ctx, alone); err != nil || s.record.Untrusted {
		return err
	}
	if err := include.Copy(ctx, s.includeSource(), s.worktree); err != nil {
		return err
	}
	return include.CopyHooks(ctx, s.Repo, s.includeSource(), s.worktree)
}

// makePlan puts a plan in the place of the task's prompt.
func (s *spawning) makePlan(ctx context.Context) (err error) {
	if s.Prompt, err = Plan(ctx, s.Fleet, s.config, s.kind.Name, s.record, s.Prompt); err != nil {
		return err
	}
	if err := plan.Save(s.worktree, s.Prompt); err != nil {
		return err
	}
	return SetPrompt(s.Store, s.record.ID, s.Prompt)
}

// includeSource returns the user's checkout that ignored files are copied from: this one, unless it is a task's.
func (s *spawning) includeSource() string {
	if s.Top == "" || slices.ContainsFunc(s.tasks, func(t *fleet.Task) bool { return t.OwnsDir && t.Path == s.Top }) {
		return s.Repo.Root
	}
	return s.Top
}
