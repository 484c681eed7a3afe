package spawn

import (
	"cmp"
	"context"

	"fl/lib/config"
	"fl/lib/diag"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/layout"
	"fl/lib/lookup"
	"fl/lib/task"
)

// placeAll places the tasks of a batch in turn, each clear of those before it. It changes nothing on disk.
func placeAll(ctx context.Context, batch []*spawning) error {
	inventories := map[string]*inventory{}
	for _, s := range batch {
		r := &s.record
		if inventories[r.Repo] == nil {
			inv, err := s.readInventory(ctx)
			if err != nil {
				return err
			}
			inventories[r.Repo] = inv
		}
		s.inventory = inventories[r.Repo]
		s.err = s.place(ctx)
		if s.err != nil {
			continue
		}
		diag.Tracef("spawn %s: base %q at %.12s, target %q, in %s (new branch: %t, new worktree: %t)",
			r.Name, r.Base, s.startCommit, r.Target, r.Path, r.OwnsBranch, r.OwnsDir)
		s.Prompt = s.promptFor(s.branches.For(r.Name))
		r.Summary = summary(s.Prompt)
		s.inventory.reserve(s)
	}
	return failures(batch)
}

// place chooses the task's name, base, target, branch and directory.
func (s *spawning) place(ctx context.Context) error {
	r := &s.record
	if err := s.readLayout(ctx); err != nil {
		return err
	}
	r.Name = s.chooseName()
	if err := s.checkNameIsFree(); err != nil {
		return err
	}
	if s.Here {
		return nil
	}

	o, err := s.chooseOrigin(ctx)
	if err != nil {
		return err
	}
	s.applyOrigin(o)

	r.Branch = s.branches.For(r.Name)
	if s.inventory.tip(r.Branch) != "" {
		err = s.useExistingBranch(ctx, o)
	} else {
		err = s.useNewBranch(ctx)
	}
	if err != nil {
		return err
	}
	if s.worktree != nil { // the branch has one already
		r.Path = s.worktree.Path
		return nil
	}

	s.workStart = s.findWorkStart(ctx, o)
	if r.Untrusted { // agents extend their trust in a repository to the folders below it
		s.folders = s.folders.Outside()
	}
	r.Path = task.FreePath(s.folders.Word(r.Name), s.folders.Worktree, s.inventory.paths)
	r.Stack = s.stackFrom(o)
	r.OwnsDir = true
	return nil
}

func (s *spawning) chooseName() string {
	if s.Branch != "" {
		return s.Branch
	}
	stem := s.branches.WithoutPrefix(s.Stem)
	if stem == "" {
		stem = task.DistinctSlug(cmp.Or(summary(s.promptFor("")), s.Conversation.Title, s.record.Agent), s.inventory.tasks)
	}
	return task.FreeNameUnder(s.branches, stem+s.Suffix, s.inventory.tasks, s.inventory.refs)
}

func (s *spawning) checkNameIsFree() error {
	name := s.record.Name
	if _, planned := s.inventory.planned[name]; planned {
		return fault.New(fault.Usage, "the batch names %s twice", name).Hint("give each task a branch of its own")
	}
	other := task.FindByName(s.inventory.tasks, name)
	if other == nil {
		return nil
	}
	if !other.Recorded && !s.Here { // a worktree that fl did not make, which the task can take over
		return nil
	}
	return fault.New(fault.Failed, "task %s already exists", other.Name).
		Hint("go on with it: fl resume %s; or choose another --branch", other.Name).Offer(fault.ShowTerminal, other.ID)
}

// applyOrigin has the task start from o, and be confined like the code that it starts with.
func (s *spawning) applyOrigin(o origin) {
	s.startCommit = o.commit
	s.parentID = o.parentID
	r := &s.record
	r.Base = o.base
	r.Target = o.target
	if o.untrusted {
		r.Untrusted = true
		r.Verify = r.Verify && s.askedToVerify()
	}
	_, sandboxOverridden := s.Overrides[config.Sandbox.Name]
	if o.sandboxed && !sandboxOverridden {
		r.Sandbox = true
	}
}

// useExistingBranch has the task start where its branch is, and in the branch's worktree if it has one.
func (s *spawning) useExistingBranch(ctx context.Context, o origin) error {
	branch := s.record.Branch
	s.startCommit = s.inventory.tip(branch)
	if s.PR != nil {
		upToDate, _ := s.Repo.Git().Contains(ctx, s.startCommit, o.commit) // if git cannot tell, it is refused
		if !upToDate {
			return fault.New(fault.Failed, "your branch %s lacks commits of pull request %d", branch, s.PR.Number).
				Hint("bring it up to date, or choose another --branch")
		}
	}
	if s.Base != "" {
		s.Note("branch %s exists, so it stays where it is and does not start from %s", branch, s.Base)
	}
	var err error
	s.worktree, err = s.findReusableWorktree(ctx)
	return err
}

// findReusableWorktree checks that an existing branch can have a task, and returns its worktree, or nil if it has none.
func (s *spawning) findReusableWorktree(ctx context.Context) (*git.Worktree, error) {
	branch := s.record.Branch
	w, err := s.Repo.Checkout(ctx, branch)
	if err != nil {
		return nil, err
	}
	inPrimary := w != nil && w.GitDir == s.Repo.Common
	if branch == s.record.Target || inPrimary {
		return nil, fault.New(fault.Failed, "branch %s is the target, or is checked out in the repository itself", branch).
			Hint("choose another --branch, or work in place with --here")
	}
	if w == nil {
		return nil, nil
	}
	if w.Missing() {
		return nil, fault.New(fault.Failed, "branch %s is checked out in %s, which is gone", branch, w.Path).
			Hint("fl rm %s", branch)
	}
	owner := lookup.First(s.inventory.tasks, func(t *fleet.Task) bool { return t.Recorded && t.ID == w.Owner })
	if owner != nil {
		return nil, fault.New(fault.Failed, "branch %s belongs to task %s", branch, owner.Name).Hint("fl resume %s", owner.Name).
			Offer(fault.ShowTerminal, owner.ID)
	}
	if err := w.Verify(); err != nil {
		return nil, err
	}
	return w, nil
}

// useNewBranch checks that the task's branch can be made. As with git switch, a branch that the user named,
// and gave no base, starts from origin's branch of that name if there is one.
func (s *spawning) useNewBranch(ctx context.Context) error {
	r := &s.record
	if clash := task.ClashingBranch(s.inventory.refs, r.Branch); clash != "" {
		return fault.New(fault.Failed, "branch %s would clash with branch %s", r.Branch, clash).
			Hint("try: --branch %s", s.inventory.freeName(r.Branch))
	}
	r.OwnsBranch = true
	if s.Branch == "" || s.Base != "" || !s.hasRemote("origin") {
		return nil
	}
	remoteTip, _ := s.Repo.Git().Resolve(ctx, git.Origin+r.Branch) // without it, the branch starts from the target
	if remoteTip != "" {
		r.Base = "origin/" + r.Branch
		s.startCommit = remoteTip
	}
	return nil
}

// readLayout reads the settings that say where the task's worktree goes, and what its branch is called.
func (s *spawning) readLayout(ctx context.Context) error {
	if s.Here {
		return nil
	}
	var err error
	s.folders, err = layout.FoldersOf(s.Repo, s.config)
	if err != nil {
		return err
	}
	if s.Branch != "" { // the user's own name for the branch is taken as it is
		return nil
	}
	s.branches, err = layout.BranchesOf(ctx, s.Repo, s.config)
	return err
}
