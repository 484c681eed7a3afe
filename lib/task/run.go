package task

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/hold"
	"fl/lib/proc"
	"fl/lib/state"
)

const promptFile = "prompt"

// Terminal is what an agent is told of the user's terminal until a viewer attaches.
type Terminal struct {
	Size  hold.Size
	Light bool
}

// Environment returns the caller's environment, less all that ties it to one repository, task, agent or terminal.
func Environment() []string {
	return proc.Without(os.Environ(), slices.Concat(git.LocalEnv, agent.SessionMarkers, []string{
		hold.EnvID, hold.EnvState, envLanding, "FL_TASK", "FL_TASK_PORT", "FL_PROMPT_FILE", "PWD", "OLDPWD", "COLUMNS", "LINES",
		"GIT_AUTHOR_DATE", "GIT_REFLOG_ACTION", // as a commit hook has them
	})...)
}

// TaskEnvironment returns the environment of all that runs on a task's behalf.
func TaskEnvironment(store state.Store, t *state.Task) []string {
	return append(Environment(), "FL_TASK="+t.Name, "FL_TASK_PORT="+strconv.Itoa(t.Port), "FL_PROMPT_FILE="+store.TaskFile(t.ID, promptFile))
}

// launch starts a task's agent under a holder. Last is the status that its previous launch left.
func launch(f *fleet.Fleet, t *state.Task, kind agent.Kind, last state.Status, prompt string, terminal Terminal, event string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// Hooks must outlive an upgrade that replaces the file, so they name the link that the user runs, if there is one.
	if link, err := exec.LookPath("fl"); err == nil && filepath.IsAbs(link) && sameFile(link, self) {
		self = link
	}
	plan, err := kind.Plan(agent.Launch{
		Self: self, Dir: t.Path, Args: t.AgentArgs, Yolo: t.Yolo, Prompt: prompt, PromptFile: f.Store.TaskFile(t.ID, promptFile),
		Continue: last.Prompted && !t.Here, Conversation: last.Conversation,
	})
	if err != nil {
		return err
	}
	env := append(TaskEnvironment(f.Store, t), hold.EnvID+"="+t.ID, hold.EnvState+"="+f.Store.Dir, "PWD="+t.Path)
	if term := os.Getenv("TERM"); term == "" || term == "dumb" { // as under cron
		env = append(env, "TERM=xterm-256color")
	}
	logEvent(f, t, event, state.Starting, agent.Headline(prompt, 100))
	return hold.Start(hold.Spec{
		Store: f.Store, Task: *t, Plan: plan, Env: env, Prompt: agent.Headline(prompt, agent.MaxMessage), Prompted: last.Prompted,
		Size: terminal.Size, Light: terminal.Light,
	}, Environment())
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// Resume starts a task's agent again, in its recorded conversation if it has one, and reports whether it had to.
// A task that has no agent yet, or is to change it, gets the one that the settings name.
func Resume(ctx context.Context, f *fleet.Fleet, t *fleet.Task, terminal Terminal) (started bool, err error) {
	if t.Status.Held {
		return false, nil
	}
	if err := cmp.Or(t.Present(), checkUnclaimed(t)); err != nil {
		return false, err
	}
	c, err := f.Config(ctx, t.Git)
	if err != nil {
		return false, err
	}
	kind, err := chooseAgain(ctx, f, t, c)
	if err != nil {
		return false, err
	}
	if t.Status.Process.Alive() { // it lost its holder, and two must not share a conversation
		if _, err := Stop(ctx, f, t); err != nil {
			return false, err
		}
	}
	var prompt []byte
	if !t.Status.Prompted { // it never got past a start-up dialog
		prompt, _ = os.ReadFile(f.Store.TaskFile(t.ID, promptFile))
	}
	err = launch(f, &t.Task, kind, t.Status, string(prompt), terminal, "resume")
	if t.Refresh(); fault.CodeOf(err) == fault.Refused && t.Status.Held {
		return false, nil // another resume was quicker
	}
	return err == nil, err
}

func chooseAgain(ctx context.Context, f *fleet.Fleet, t *fleet.Task, c config.Config) (kind agent.Kind, err error) {
	name := cmp.Or(c.Flags[config.Agent.Name], t.Agent, c.Get(config.Agent))
	if kind = agent.ForCommand(t.Command); name != agent.Program {
		if kind, err = agent.Choose(c, name); err != nil {
			return kind, err
		}
	}
	yolo := t.Yolo
	if _, given := c.Flags[config.Yolo.Name]; given || t.Agent == "" {
		if yolo, err = c.On(config.Yolo); err != nil {
			return kind, err
		}
	}
	if kind.Name == t.Agent && yolo == t.Yolo {
		return kind, nil
	}
	if err := Adopt(ctx, f, t); err != nil {
		return kind, err
	}
	if kind.Name != t.Agent { // one agent's arguments and conversation mean nothing to another
		t.AgentArgs, t.Status.Conversation = nil, state.Conversation{}
	}
	t.Agent, t.Yolo = kind.Name, yolo
	return kind, f.Store.UpdateTask(ctx, t.ID, func(r *state.Task) { r.Agent, r.AgentArgs, r.Yolo = t.Agent, t.AgentArgs, t.Yolo })
}

// Stop ends a task's agent and all that it started, keeps its work, and reports whether anything was running.
func Stop(ctx context.Context, f *fleet.Fleet, t *fleet.Task) (stopped bool, err error) {
	const grace = 3 * time.Second
	if t.Agent == "" {
		return false, nil
	}
	if os.Getenv(hold.EnvID) == t.ID { // this very terminal is about to close
		signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
	}
	pid := f.Store.Holder(t.ID)
	if pid < 0 {
		return false, fault.New(fault.Failed, "cannot tell whether %s is running", t.Ref).Hint("check that you can read %s", f.Store.TaskFile(t.ID, ""))
	}
	holder := proc.Identify(pid)
	answered := pid != 0 && t.Holder.ExpectStop(ctx) == nil
	t.Refresh()
	stopped, err = proc.Tree{Mark: hold.EnvID + "=" + t.ID, Parent: holder, Root: t.Status.Process}.End(ctx, grace)
	if err != nil {
		return stopped, err
	}
	released := func() bool { return f.Store.Holder(t.ID) == 0 }
	if !answered || !proc.Await(ctx, grace, released) {
		holder.Kill()
	}
	if !proc.Await(ctx, grace, released) {
		return stopped, cmp.Or(ctx.Err(), errors.New("the holder of "+t.Ref+" does not end"))
	}
	if t.Refresh(); f.Store.Abandoned(t.ID) {
		err = f.Store.Settle(t.ID, t.Status)
	}
	if stopped {
		logEvent(f, &t.Task, "stop", t.Status.State, "")
	}
	return stopped, err
}

// Send types a message to a task's agent and submits it.
func Send(ctx context.Context, t *fleet.Task, text string) error {
	text, err := CleanPrompt(text)
	if err != nil {
		return err
	}
	if text == "" {
		return fault.New(fault.Usage, "the message is empty").Hint("to press Enter alone: fl send %s --keys enter", t.Ref)
	}
	return Explain(t, t.Holder.Send(ctx, text))
}

// Explain turns hold.ErrGone into an error that names the task and the next step.
func Explain(t *fleet.Task, err error) error {
	if errors.Is(err, hold.ErrGone) {
		return fault.New(fault.Failed, "%s is not running", t.Ref).Hint("fl resume %s", t.Ref)
	}
	return err
}

// StopAll stops tasks side by side, and then tells report of each that it could.
func StopAll(ctx context.Context, f *fleet.Fleet, tasks []*fleet.Task, report func(t *fleet.Task, stopped bool)) error {
	var group errgroup.Group
	group.SetLimit(16)
	stopped, failures := make([]bool, len(tasks)), make([]error, len(tasks))
	for i, t := range tasks {
		group.Go(func() error {
			stopped[i], failures[i] = Stop(ctx, f, t)
			return nil
		})
	}
	_ = group.Wait()
	for i, t := range tasks {
		if failures[i] == nil {
			report(t, stopped[i])
		}
	}
	return errors.Join(failures...)
}

// Edit changes a task's record, making one first if it has none.
func Edit(ctx context.Context, f *fleet.Fleet, t *fleet.Task, change func(*state.Task)) error {
	if t.Removed {
		return t.Present()
	}
	if err := Adopt(ctx, f, t); err != nil {
		return err
	}
	change(&t.Task)
	return f.Store.UpdateTask(ctx, t.ID, change)
}

// Archive hides a task from listings, or shows it again.
func Archive(ctx context.Context, f *fleet.Fleet, t *fleet.Task, archived bool) error {
	if t.Removed && archived {
		return dismiss(ctx, f, t)
	}
	return Edit(ctx, f, t, func(r *state.Task) { r.Archived = archived })
}
