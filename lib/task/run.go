package task

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"time"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/hold"
	"fl/lib/mux"
	"fl/lib/proc"
	"fl/lib/sandbox"
	"fl/lib/small"
	"fl/lib/state"
)

// Terminal is what an agent is told of the user's terminal until a viewer attaches.
type Terminal struct {
	Size      hold.Size
	Light     bool
	Automated bool // there is none: the automation API is the caller
}

// Environment returns the caller's environment, less fl's secrets and all that ties it to one repository, task, agent or terminal.
func Environment() []string {
	var secrets []string
	for _, s := range config.Secrets {
		secrets = append(secrets, s.EnvName())
	}
	return proc.Without(os.Environ(), slices.Concat(git.LocalEnv, agent.SessionMarkers, secrets, []string{
		envShell, envAutomation, agent.EnvProgram, git.EnvRunFor, hold.EnvID, hold.EnvState, envLanding, EnvTab, "FL_REPO", "FL_TASK", "FL_TASK_PORT", "FL_PROMPT_FILE", "PWD", "OLDPWD", "COLUMNS", "LINES",
		"GIT_AUTHOR_DATE", "GIT_REFLOG_ACTION", // as a commit hook has them
	})...)
}

// TaskEnvironment returns the environment of all that runs on a task's behalf, in the directory that its record names.
func TaskEnvironment(store state.Store, t *state.Task) []string {
	return append(EnvironmentIn(t, t.Path), "FL_REPO="+t.Repo, "FL_TASK="+t.Name, "FL_TASK_PORT="+strconv.Itoa(t.Port), "FL_PROMPT_FILE="+store.TaskFile(t.ID, promptFile))
}

// heldEnvironment is that of a task's program whose terminal is a holder's, whatever multiplexer this one is in.
func heldEnvironment(store state.Store, t *state.Task) []string {
	env := proc.Without(TaskEnvironment(store, t), mux.Variables...)
	if term := os.Getenv("TERM"); term == "" || term == "dumb" { // as under cron
		env = append(env, "TERM=xterm-256color")
	}
	return env
}

// envAutomation holds the prompt of an agent that the automation API started.
const envAutomation = "AGENTRIX_PROMPT"

// launching is one start of a task's agent.
type launching struct {
	kind     agent.Kind
	settings config.Config
	last     state.Status // as its previous launch left it
	prompt   string
	file     string // which of the task's files holds the prompt
	terminal Terminal
	event    string
}

// launch starts a task's agent under a holder.
func launch(ctx context.Context, f *fleet.Fleet, t *state.Task, l launching) error {
	kind, last, prompt, file := l.kind, l.last, l.prompt, f.Store.TaskFile(t.ID, l.file)
	plan, err := kind.Plan(agent.Launch{
		Self: proc.Self(), Dir: t.Path, Args: t.AgentArgs, Yolo: t.Yolo, Prompt: prompt, PromptFile: file,
		Continue: last.Prompted && !t.Here, Conversation: last.Conversation, Forked: t.Forked,
	})
	if err == nil {
		plan.Argv, err = confine(f.Store, t, kind, sandbox.Writable, plan.Argv)
	}
	if err != nil {
		return err
	}
	preparation, err := owedPreparation(ctx, f.Store, t, l.settings)
	if err != nil {
		return err
	}
	env := append(heldEnvironment(f.Store, t), hold.EnvID+"="+t.ID, hold.EnvState+"="+f.Store.Dir, "PWD="+t.Path, "FL_PROMPT_FILE="+file)
	if l.terminal.Automated {
		env = append(env, envAutomation+"="+agent.Fitting(prompt, file))
	}
	logEvent(f, t, l.event, state.Starting, agent.Headline(prompt, 100))
	return hold.Start(hold.Spec{
		Store: f.Store, Task: *t, Plan: plan, Env: env, Prompt: agent.Headline(prompt, agent.MaxMessage), Prompted: last.Prompted, LastTurn: last.LastTurn,
		Prepare: preparation, Size: l.terminal.Size, Light: l.terminal.Light, Automated: l.terminal.Automated, Queued: t.Queue != nil,
	}, Environment())
}

// Resume starts a task's agent again, in its recorded conversation if it has one, and reports whether it had to.
// A task that has no agent yet, or is to change it, gets the one that the settings name.
func Resume(ctx context.Context, f *fleet.Fleet, t *fleet.Task, terminal Terminal) (started bool, err error) {
	if t.Status.Held {
		return false, checkConfined(f, t)
	}
	if err := checkUnclaimed(ctx, t); err != nil {
		return false, err
	}
	return resume(ctx, f, t, "", terminal)
}

// Tell gives a task's agent a message, resuming it with that if it is not running.
func Tell(ctx context.Context, f *fleet.Fleet, t *fleet.Task, message string, terminal Terminal) error {
	if t.Refresh(); t.Status.Held {
		return Send(ctx, f, t, message)
	}
	_, err := resume(ctx, f, t, message, terminal)
	return err
}

func resume(ctx context.Context, f *fleet.Fleet, t *fleet.Task, message string, terminal Terminal) (started bool, err error) {
	if t.Status.ByHand && t.Status.Process.PID != 0 {
		return false, Explain(t, hold.ErrGone)
	}
	if err := t.Present(); err != nil {
		return false, err
	}
	_ = PinTurn(ctx, f, t) // the holder's own attempt logs a failure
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
	l := launching{kind, c, t.Status, message, promptFile, terminal, "resume"}
	if message != "" {
		l.file = "message"
		if err := small.Replace(f.Store.TaskFile(t.ID, l.file), []byte(message)); err != nil {
			return false, err
		}
	} else if !t.Status.Prompted { // it never got past its setup, or a start-up dialog
		prompt, _ := os.ReadFile(f.Store.TaskFile(t.ID, promptFile))
		l.prompt = string(prompt)
	}
	if !t.IsQueued() {
		t.Queue = nil
	}
	if err = launch(ctx, f, &t.Task, l); err == nil && t.Queue != nil {
		err = advance(ctx, f)
	}
	held := func() bool { t.Refresh(); return t.Status.Held }
	if fault.CodeOf(err) == fault.Refused && proc.Await(ctx, 2*time.Second, held) {
		return false, nil // another resume was quicker
	}
	t.Refresh()
	return err == nil, err
}

func chooseAgain(ctx context.Context, f *fleet.Fleet, t *fleet.Task, c config.Config) (kind agent.Kind, err error) {
	name := cmp.Or(c.Flags[config.Agent.Name], t.Agent, c.Get(config.Agent))
	if kind = agent.ForCommand(t.Command); name != agent.Program {
		if kind, err = agent.Choose(c.Or(config.Wrap, t.Wrap), name); err != nil {
			return kind, err
		}
	}
	yolo := t.Yolo
	if _, given := c.Flags[config.Yolo.Name]; given || t.Agent == "" {
		if yolo, err = c.On(config.Yolo); err != nil {
			return kind, err
		}
	}
	was := t.Task
	if err := chooseConfinement(c, &t.Task); err != nil {
		return kind, err
	}
	if kind.Name == t.Agent && yolo == t.Yolo && was.Sandbox == t.Sandbox && was.Wrap == t.Wrap {
		return kind, nil
	}
	if err := Adopt(ctx, f, t); err != nil {
		return kind, err
	}
	if kind.Name != t.Agent { // one agent's arguments and conversation mean nothing to another
		t.AgentArgs, t.Forked, t.Status.Conversation = nil, nil, state.Conversation{}
	}
	t.Agent, t.Yolo = kind.Name, yolo
	return kind, f.Store.UpdateTask(ctx, t.ID, func(r *state.Task) {
		r.Agent, r.AgentArgs, r.Forked, r.Yolo, r.Sandbox, r.Wrap = t.Agent, t.AgentArgs, t.Forked, t.Yolo, t.Sandbox, t.Wrap
	})
}

// Send types a message to a task's agent and submits it.
func Send(ctx context.Context, f *fleet.Fleet, t *fleet.Task, text string) error {
	text, err := CleanPrompt(text)
	if err != nil {
		return err
	}
	if text == "" {
		return fault.New(fault.Usage, "the message is empty").Hint("to press Enter alone: fl send %s --keys enter", t.Ref)
	}
	_ = PinTurn(ctx, f, t) // the holder's own attempt logs a failure
	return Explain(t, t.Holder.Send(ctx, text))
}

// Explain turns hold.ErrGone into an error that names the task and the next step.
func Explain(t *fleet.Task, err error) error {
	if errors.Is(err, hold.ErrGone) && t.Status.ByHand && t.Status.Process.PID != 0 {
		return fault.New(fault.Refused, "%s was started by hand, in a terminal that fl does not hold", t.Ref).Hint("go to it there, or exit it and run: fl resume %s", t.Ref)
	} else if errors.Is(err, hold.ErrGone) {
		return fault.New(fault.Failed, "%s is not running", t.Ref).Hint("fl resume %s", t.Ref)
	}
	return err
}
