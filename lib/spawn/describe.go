package spawn

import (
	"cmp"
	"context"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/run"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/text"
)

// describeAll begins a spawn for each order. An order that is not valid has the reason in its spawn's err.
func describeAll(ctx context.Context, orders []Order) []*spawning {
	var batch []*spawning
	places := map[string]fleet.Place{}
	for _, order := range orders {
		s := &spawning{Order: order}
		s.err = s.describe(ctx, places)
		batch = append(batch, s)
	}
	return batch
}

// describe checks the request, and fills in all of the record that does not depend on other tasks.
func (s *spawning) describe(ctx context.Context, places map[string]fleet.Place) error {
	var err error
	s.Prompt, err = task.CleanPrompt(s.Prompt)
	if err != nil {
		return err
	}
	branchChecked := checkBranchInBackground(ctx, s.Branch)
	if err := s.findPlace(places); err != nil {
		return err
	}
	s.config, err = s.Config(ctx, s.Repo)
	if err != nil {
		return err
	}
	if err := s.checkPlanRequest(); err != nil {
		return err
	}
	s.kind, err = s.chooseKind()
	if err != nil {
		return err
	}
	if s.ForkOf != nil {
		s.kind = s.kind.InHomeOf(&s.ForkOf.Task, s.ForkOf.Status.Conversation)
	}
	if err := s.beginRecord(ctx); err != nil {
		return err
	}
	return <-branchChecked
}

// checkBranchInBackground checks the name that the user gave, if any. That runs git, so other work goes on meanwhile.
func checkBranchInBackground(ctx context.Context, branch string) <-chan error {
	result := make(chan error, 1)
	go func() {
		defer close(result)
		if branch != "" {
			result <- task.CheckName(ctx, branch)
		}
	}()
	return result
}

// findPlace finds the repository that the order is given in. Places holds those found so far, by directory.
func (s *spawning) findPlace(places map[string]fleet.Place) error {
	if _, known := places[s.Dir]; !known {
		place, err := s.Fleet.Place()
		if err != nil {
			return err
		}
		places[s.Dir] = place
	}
	s.Place = places[s.Dir]
	if s.Repo == nil && !s.Here {
		return fault.New(fault.Failed, "%s is not in a git repository", s.Dir).
			Hint("change to one, or work in place with: fl spawn --here")
	}
	return nil
}

func (s *spawning) checkPlanRequest() error {
	if !s.Plan {
		return nil
	}
	if s.Here || s.Prompt == "" {
		return fault.New(fault.Usage, "a plan needs a prompt, and a worktree to be kept in").
			Hint("give a prompt, and leave out --here")
	}
	if len(s.After) > 0 {
		return fault.New(fault.Usage, "a plan would be made now, without the work that the task waits for").
			Hint("leave out --plan or --after")
	}
	return nil
}

func (s *spawning) chooseKind() (agent.Kind, error) {
	if s.Command != "" {
		return agent.ForCommand(s.Command), nil
	}
	if s.Dormant {
		return agent.Kind{}, nil
	}
	return agent.Choose(s.config, s.config.Get(config.Agent))
}

// beginRecord makes the task's record from the request and the settings.
func (s *spawning) beginRecord(ctx context.Context) error {
	if s.Here {
		s.record = task.InPlace(ctx, s.Dir, s.Place)
	} else {
		s.record = state.Task{ID: state.NewID(), Created: time.Now(), Repo: s.Repo.Root, GitDir: s.Repo.Common}
		s.record.Subdir = cmp.Or(s.Subdir, subdirOf(s.Top, s.Dir))
	}
	r := &s.record
	s.kind.Record(r)
	r.AgentArgs = s.AgentArgs
	r.Command = s.Command
	r.Forked = s.Forked
	r.Setup = s.Overrides[config.Setup.Name]
	r.PR = s.PR
	r.Untrusted = s.Untrusted

	yolo, err := s.config.On(config.Yolo)
	if err != nil {
		return err
	}
	r.Yolo = yolo
	if err := s.chooseVerify(); err != nil {
		return err
	}
	if _, err := s.config.Duration(config.IdleStop); err != nil { // before anything is made
		return err
	}
	return run.ChooseConfinement(s.config, r)
}

// subdirOf returns the path of a folder from the top of its checkout, or "" for the top itself or no checkout.
func subdirOf(top, dir string) string {
	real, _ := filepath.EvalSymlinks(dir) // one that has gone is in no checkout
	subdir, isBelow := strings.CutPrefix(real, top+"/")
	if top == "" || !isBelow {
		return ""
	}
	return subdir
}

// promptFor returns the prompt that the task has if it is given that branch.
func (s *spawning) promptFor(branch string) string {
	if s.Total == 0 {
		return s.Prompt
	}
	placeholders := strings.NewReplacer(
		"{{index}}", strconv.Itoa(s.Index),
		"{{count}}", strconv.Itoa(s.Total),
		"{{branch}}", branch,
	)
	return placeholders.Replace(s.Prompt)
}

// summary returns the start of a prompt's first line.
func summary(prompt string) string {
	const maxLength = 100
	firstLine, _, _ := strings.Cut(strings.TrimSpace(text.Plain(prompt)), "\n")
	return text.Headline(firstLine, maxLength)
}
