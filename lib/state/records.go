package state

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"fl/lib/lookup"
)

// Format is the version of state.json that this program reads and writes.
const Format = 1

// Records is the content of state.json.
type Records struct {
	Version int     `json:"version"`
	Tasks   []*Task `json:"tasks"`
	Steps   []*Step `json:"steps"` // what undo can reverse, oldest first
}

// Task is what fl remembers about a task. All that changes as its agent runs is in Status.
type Task struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Label   string    `json:"label,omitempty"`
	Summary string    `json:"summary,omitempty"` // the first line of the prompt
	Created time.Time `json:"created"`

	Repo   string `json:"repo"`
	GitDir string `json:"git_dir,omitempty"` // the repository's common directory; "" outside git
	Path   string `json:"path"`
	Subdir string `json:"subdir,omitempty"` // the folder of its worktree that its agent starts in, if not the top
	Branch string `json:"branch,omitempty"`
	Base   string `json:"base,omitempty"`
	Target string `json:"target,omitempty"`

	Stack []Ancestor `json:"stack,omitempty"` // the tasks that it was stacked on, its parent first

	Here       bool `json:"here,omitempty"`        // it has no worktree of its own
	OwnsBranch bool `json:"owns_branch,omitempty"` // fl made the branch
	OwnsDir    bool `json:"owns_dir,omitempty"`    // fl made the worktree
	Untrusted  bool `json:"untrusted,omitempty"`   // it is a stranger's code: it gets no copied files, and nothing is run in it unasked
	Archived   bool `json:"archived,omitempty"`

	Agent     string   `json:"agent,omitempty"`
	AgentLike string   `json:"agent_like,omitempty"` // the built-in kind that its agent's table said it is like
	AgentHome string   `json:"agent_home,omitempty"` // the folder of settings that the table gave its agent
	AgentArgs []string `json:"agent_args,omitempty"`
	Command   string   `json:"command,omitempty"`
	Yolo      bool     `json:"yolo,omitempty"`
	Port      int      `json:"port,omitempty"`
	Sandbox   bool     `json:"sandbox,omitempty"`
	Wrap      string   `json:"wrap,omitempty"`

	// AgentHomeValue is the value of the variable that moves its agent's folder of settings: "" if that was not set.
	AgentHomeValue *string `json:"agent_home_value,omitempty"`

	Queue  *Queue `json:"queue,omitempty"` // until its agent has been started
	Batch  string `json:"batch,omitempty"` // shared by tasks of which only one is to ask about trust
	Group  string `json:"group,omitempty"` // shared by the attempts at one prompt, and by no other task of the repository
	Forked *Fork  `json:"forked,omitempty"`

	Verify       bool          `json:"verify,omitempty"` // the merged result is checked after each turn
	Verification *Verification `json:"verification,omitempty"`

	Setup        string       `json:"setup,omitempty"` // if it was given as a flag
	Approved     *Approval    `json:"approved,omitempty"`
	Check        *Check       `json:"check,omitempty"`
	PR           *PullRequest `json:"pr,omitempty"`
	Lent         []string     `json:"lent,omitempty"`           // snapshots of it from which other tasks started
	Error        string       `json:"error,omitempty"`          // why the last merge failed
	ErrorOfCheck bool         `json:"error_of_check,omitempty"` // it failed for its check, and so counts only for as long as that does
	Merged       time.Time    `json:"merged,omitzero"`
}

// Queue is what a task waits for.
type Queue struct {
	After      []Prerequisite `json:"after,omitempty"`
	Start      string         `json:"start,omitempty"` // the commit that its branch was made at, if it is to start from its target instead
	MaxRunning int            `json:"max_running,omitempty"`
	Spawner    string         `json:"spawner,omitempty"` // the task whose agent made it
}

// Prerequisite is a task that must merge first.
type Prerequisite struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Fork is the conversation that a task's own starts as a copy of.
type Fork struct {
	Conversation string `json:"conversation"`
	Path         string `json:"path"` // where that was had
}

// Approval is the work that the user reviewed.
type Approval struct {
	Tree   string `json:"tree"`
	Head   string `json:"head"`
	Base   string `json:"base"`
	Target string `json:"target,omitempty"` // without one, it is for the task's target
}

// Check is the last check of a task, and all that it was about.
type Check struct {
	Result  string `json:"result"`
	Command string `json:"command"`
	Tip     string `json:"tip"`
	Tree    string `json:"tree"`
	Log     string `json:"log"`

	Included string `json:"included,omitempty"` // a digest of the ignored files that it had copies of
}

// The results of a check, here or in CI.
const (
	Passed    = "passed"
	NotPassed = "failed"
)

// Moment is a worktree's commit, index and files.
type Moment struct {
	Head  string `json:"head"`
	Index string `json:"index"`
	Tree  string `json:"tree"`
}

// Step is what one merge, removal, sync or rewind did to one task. It is saved before it is done.
type Step struct {
	ID      string    `json:"id"`
	Command string    `json:"command"` // shared by the steps of one command, which are undone together
	Time    time.Time `json:"time"`
	Task    Task      `json:"task"`
	Landing *Landing  `json:"landing,omitempty"`
	Removal *Removal  `json:"removal,omitempty"`
	Rewind  *Moment   `json:"rewind,omitempty"` // how the worktree was before
	Sync    *Shift    `json:"sync,omitempty"`   // set, with Rewind, for a sync

	OnUnchecked bool `json:"on_unchecked,omitempty"` // its landing is on top of a commit of the same batch that has not passed the check
}

// Shift is a change of a worktree at just the paths where two moments differ.
type Shift struct {
	From Moment `json:"from"`
	To   Moment `json:"to"`
}

// Landing is a move of a task's target.
type Landing struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// Removal says where the parts of a removed task are.
type Removal struct {
	Pending         bool   `json:"pending,omitempty"`  // it was begun, or its undo was, and has not finished
	Unmerged        bool   `json:"unmerged,omitempty"` // its refs never expire
	Irreplaceable   bool   `json:"precious,omitempty"` // its trash holds work that no ref can, and never expires
	Expired         bool   `json:"expired,omitempty"`  // its files are gone; its refs remain
	Stripped        bool   `json:"stripped,omitempty"` // its ignored files are gone; the rest remain
	LandedElsewhere bool   `json:"swept,omitempty"`    // its work had reached the target by some other route
	GitDir          string `json:"admin,omitempty"`    // where its git directory was
	Trash           string `json:"trash,omitempty"`    // where its files are
	Tip             string `json:"tip,omitempty"`      // where its branch was
	Snapshot        string `json:"snapshot,omitempty"`

	Inspected time.Time `json:"looked,omitzero"`  // when its files were last looked at. Any that are newer were written late
	Held      []string  `json:"held,omitempty"`   // the files that were held back from its snapshot
	Caches    []string  `json:"caches,omitempty"` // the folders that a tool can fill again
	Left      bool      `json:"left,omitempty"`   // the folder at its path was not known to be its own, and stayed there
}

// NewID returns a random id. With 50 bits, none is ever drawn twice.
func NewID() string { return strings.ToLower(rand.Text()[:10]) }

// Task returns the task with that id, or nil.
func (r *Records) Task(id string) *Task {
	return lookup.First(r.Tasks, func(t *Task) bool { return t.ID == id })
}

// DropTask forgets a task.
func (r *Records) DropTask(id string) {
	r.Tasks = slices.DeleteFunc(r.Tasks, func(t *Task) bool { return t.ID == id })
}

// Step returns the step with that id, or nil.
func (r *Records) Step(id string) *Step {
	return lookup.First(r.Steps, func(s *Step) bool { return s.ID == id })
}

// PutStep saves a step in place of its earlier version. A step with nothing left to undo is dropped.
func (r *Records) PutStep(step *Step) {
	if old := r.Step(step.ID); old != nil {
		*old = *step
	} else {
		r.Steps = append(r.Steps, step)
	}
	r.Steps = slices.DeleteFunc(r.Steps, func(s *Step) bool { return s.Landing == nil && s.Removal == nil && s.Rewind == nil })
}

// Kind names the command that took the step.
func (s *Step) Kind() string {
	switch {
	case s.Landing != nil:
		return "merge"
	case s.Removal != nil:
		return "rm"
	case s.Sync != nil:
		return "sync"
	}
	return "rewind"
}
