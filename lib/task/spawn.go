package task

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/plan"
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
	Untrusted    bool
	PR           *state.PullRequest // that it works on
	Terminal     Terminal
}

// spawning is a spawn under way, and what it has made so far.
type spawning struct {
	*fleet.Fleet
	site
	Request
	record   state.Task
	start    string // the commit that the new branch is made at
	parent   string // as in origin
	worktree *git.Worktree
	release  func()
}

// Spawn makes a task and returns once its agent runs. If it fails, it undoes what it made.
func Spawn(ctx context.Context, f *fleet.Fleet, req Request) (*state.Task, error) {
	s := &spawning{Fleet: f, Request: req, release: func() {}}
	kind, err := s.describe(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { s.release() }()
	if err = s.register(ctx); err == nil && s.record.OwnsDir {
		if err = s.Repo.Populate(ctx, s.worktree, s.start); err == nil && !s.record.Untrusted {
			err = Include(ctx, s.includeSource(), s.worktree)
		}
	}
	if err == nil && s.Plan {
		s.Prompt, err = Plan(ctx, s.config, kind.Name, s.record.Path, s.Prompt)
		if err == nil {
			err = plan.Save(s.worktree, s.Prompt)
		}
	}
	if err == nil {
		err = SetPrompt(f.Store, s.record.ID, s.Prompt)
	}
	if err = cmp.Or(err, ctx.Err()); err == nil && s.Dormant {
		logEvent(f, &s.record, "spawn", state.Dormant, s.record.Summary)
	} else if err == nil {
		err = launch(f, &s.record, launching{kind, s.config, state.Status{Conversation: s.Conversation}, s.Prompt, promptFile, s.Terminal, "spawn"})
	}
	if err != nil {
		return nil, errors.Join(err, s.rollBack(context.WithoutCancel(ctx)))
	}
	return &s.record, nil
}

// includeSource returns the user's checkout that ignored files are copied from: this one, unless it is a task's.
func (s *spawning) includeSource() string {
	if s.Top == "" || slices.ContainsFunc(s.tasks, func(t *fleet.Task) bool { return t.OwnsDir && t.Path == s.Top }) {
		return s.Repo.Root
	}
	return s.Top
}

// describe checks the request and fills in all of the record that does not depend on other tasks.
func (s *spawning) describe(ctx context.Context) (kind agent.Kind, err error) {
	if s.Prompt, err = CleanPrompt(s.Prompt); err != nil {
		return kind, err
	}
	if s.site.Place, err = s.Fleet.Place(); err != nil {
		return kind, err
	}
	if s.Repo == nil && !s.Here {
		return kind, fault.New(fault.Failed, "%s is not in a git repository", s.Dir).Hint("change to one, or work in place with: fl spawn --here")
	}
	if s.config, err = s.Config(ctx, s.Repo); err != nil {
		return kind, err
	}
	if s.Plan && (s.Here || s.Prompt == "") {
		return kind, fault.New(fault.Usage, "a plan needs a prompt, and a worktree to be kept in").Hint("give a prompt, and leave out --here")
	}
	if s.Command != "" {
		kind = agent.ForCommand(s.Command)
	} else if !s.Dormant {
		if kind, err = agent.Choose(s.config, s.config.Get(config.Agent)); err != nil {
			return kind, err
		}
	}
	firstLine, _, _ := strings.Cut(strings.TrimSpace(s.Prompt), "\n")
	if s.record = (state.Task{ID: state.NewID(), Created: time.Now()}); s.Here {
		s.record = inPlace(ctx, s.Dir, s.site.Place)
	} else {
		s.record.Repo, s.record.GitDir = s.Repo.Root, s.Repo.Common
	}
	r := &s.record
	r.Summary, r.Agent, r.AgentArgs, r.Command = agent.Headline(firstLine, 100), kind.Name, s.AgentArgs, s.Command
	r.Setup, r.PR, r.Untrusted = s.Flags[config.Setup.Name], s.PR, s.Untrusted
	if s.record.Yolo, err = s.config.On(config.Yolo); err == nil && s.Branch != "" {
		err = CheckName(ctx, s.Branch)
	}
	return kind, err
}

// register names the task, records it, and makes its branch and its empty worktree. The slow checkout needs no lock.
func (s *spawning) register(ctx context.Context) (err error) {
	var unlock func()
	if s.Repo == nil {
		unlock, err = state.Lock(ctx, filepath.Join(s.Store.Dir, "names.lock"), time.Minute)
	} else {
		unlock, err = lockWorktrees(ctx, s.Fleet, s.Repo)
	}
	if err != nil {
		return err
	}
	defer unlock()
	if s.tasks, err = s.List(ctx, false); err != nil {
		return err
	}
	s.tasks = slices.DeleteFunc(s.tasks, func(t *fleet.Task) bool { return t.Repo != s.record.Repo })
	if err := s.place(ctx); err != nil {
		return err
	}
	if s.release, err = s.Store.Claim(s.record.ID, state.ToStart); err != nil {
		return err
	}
	r := &s.record
	err = s.Store.Update(ctx, func(records *state.Records) error {
		assignPort(records, r)
		records.Tasks = append(records.Tasks, r)
		if parent := records.Task(s.parent); parent != nil {
			parent.Lent = append(parent.Lent, s.start)
		}
		return nil
	})
	if err == nil && r.OwnsBranch { // made from a commit, so it tracks nothing that a push could go to
		err = s.Repo.Git().UpdateRefs(ctx, "fl: created from "+r.Base, "create "+git.Heads+r.Branch+" "+s.start)
		r.OwnsBranch = err == nil
	}
	switch {
	case err != nil || s.Here:
	case r.OwnsDir:
		s.worktree, err = s.Repo.Add(ctx, r.Path, r.Branch, r.ID)
	default:
		err = s.worktree.SetOwner(r.ID)
	}
	return err
}

// place chooses the task's name, branch, directory, base and target.
func (s *spawning) place(ctx context.Context) (err error) {
	r := &s.record
	if !s.Here {
		if s.refs, err = s.Repo.Refs(ctx); err != nil {
			return err
		}
	}
	if r.Name = s.Branch; r.Name == "" {
		r.Name = freeName(Slug(cmp.Or(r.Summary, s.Conversation.Title, r.Agent)), s.tasks, s.refs)
	}
	if other := named(s.tasks, r.Name); other != nil && (other.Recorded || s.Here) {
		return fault.New(fault.Failed, "task %s already exists", other.Name).Hint("go on with it: fl resume %s; or choose another --branch", other.Name)
	}
	if s.Here {
		return nil
	}
	o, err := s.origin(ctx, s.Fleet, s.Base)
	if err != nil {
		return err
	}
	r.Branch, r.Base, r.Target, s.start, s.parent = r.Name, o.base, o.target, o.commit, o.parent
	r.Untrusted = r.Untrusted || o.untrusted
	if tip := s.refs.Tips[r.Branch]; tip != "" {
		if has, _ := s.Repo.Git().Contains(ctx, tip, o.commit); s.PR != nil && !has {
			return fault.New(fault.Failed, "your branch %s lacks commits of pull request %d", r.Branch, s.PR.Number).Hint("bring it up to date, or choose another --branch")
		}
		if s.start = tip; s.Base != "" {
			s.Note("branch %s exists, so it stays where it is and does not start from %s", r.Branch, s.Base)
		}
		if err := s.reuse(ctx); err != nil || s.worktree != nil {
			return err
		}
	} else if clash := clashingBranch(s.refs, r.Branch); clash != "" {
		return fault.New(fault.Failed, "branch %s would clash with branch %s", r.Branch, clash).
			Hint("try: --branch %s", freeName(r.Branch, s.tasks, s.refs))
	} else if r.OwnsBranch = true; s.Branch != "" && s.Base == "" && s.config.Git["remote.origin.url"] != "" {
		if tip, _ := s.Repo.Git().Resolve(ctx, "refs/remotes/origin/"+r.Branch); tip != "" { // as git switch would
			r.Base, s.start = "origin/"+r.Branch, tip
		}
	}
	r.Path, r.OwnsDir = freePath(s.Repo.WorktreeDir(), r.Name, s.tasks), true
	if s.Beside != "" {
		r.Path = freePath(s.Beside, path.Base(r.Name), s.tasks)
	}
	return nil
}

// reuse checks that an existing branch can have a task, and finds its worktree if it has one.
func (s *spawning) reuse(ctx context.Context) error {
	r := &s.record
	w, err := s.Repo.Checkout(ctx, r.Branch)
	switch {
	case err != nil:
		return err
	case r.Branch == r.Target || w != nil && w.GitDir == s.Repo.Common:
		return fault.New(fault.Failed, "branch %s is the target, or is checked out in the repository itself", r.Branch).
			Hint("choose another --branch, or work in place with --here")
	case w == nil:
		return nil
	case w.Missing():
		return fault.New(fault.Failed, "branch %s is checked out in %s, which is gone", r.Branch, w.Path).Hint("fl rm %s", r.Branch)
	}
	if i := slices.IndexFunc(s.tasks, func(t *fleet.Task) bool { return t.Recorded && t.ID == w.Owner }); i >= 0 {
		return fault.New(fault.Failed, "branch %s belongs to task %s", r.Branch, s.tasks[i].Name).Hint("fl resume %s", s.tasks[i].Name)
	}
	s.worktree, r.Path = w, w.Path
	return w.Verify()
}

// rollBack deletes only what this spawn made. No agent has run in it.
func (s *spawning) rollBack(ctx context.Context) (err error) {
	r := s.record
	if records, err := s.Store.Load(); err != nil || records.Task(r.ID) == nil {
		return nil //nolint:nilerr // nothing is made before the record is
	}
	if r.OwnsDir && s.worktree != nil {
		err = errors.Join(removeAll(s.worktree.Path), removeAll(s.worktree.GitDir))
	}
	if r.OwnsDir {
		_ = os.Remove(filepath.Dir(r.Path)) // if it is empty
	}
	if r.OwnsBranch {
		err = errors.Join(err, s.Repo.Git().UpdateRefs(ctx, "fl: spawn failed", "delete "+git.Heads+r.Branch+" "+s.start))
	}
	return errors.Join(err, removeAll(s.Store.TaskFile(r.ID, "")), s.Store.Update(ctx, func(records *state.Records) error {
		records.DropTask(r.ID)
		return nil
	}))
}
