// Package run starts, resumes and stops the agent of a task, and follows the changes of its state.
package run

import (
	"context"
	"fmt"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/diag"
	"fl/lib/env"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/hold"
	"fl/lib/hold/screen"
	"fl/lib/sandbox"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/text"
)

// Terminal is what an agent is told of the user's terminal until a viewer attaches.
type Terminal struct {
	Size      hold.Size
	Colours   screen.Colours
	Automated bool // there is no terminal: the automation API is the caller
}

// Launch is one start of a task's agent.
type Launch struct {
	Kind     agent.Kind
	Settings config.Config
	Last     state.Status // as the previous launch left it
	Prompt   string
	File     string // which of the task's files holds the prompt
	Terminal Terminal
	Event    string // the type of the event that is logged
}

// maxEventPrompt is how many characters of a prompt the event log keeps.
const maxEventPrompt = 100

// Start starts a task's agent under a holder. If the task is queued, the holder waits for the queue.
func Start(ctx context.Context, f *fleet.Fleet, t *state.Task, l Launch) error {
	idleStop, err := l.idleStop()
	if err != nil {
		return err
	}
	trusted := l.Kind.TrustsTask(t) // before the command line is made, so that no later answer is missed
	recipe, err := recipeFor(t, l, trusted)
	if err != nil {
		return err
	}
	invocation, err := l.invocation(f.Store, t)
	if err != nil {
		return err
	}
	script, err := pendingSetup(ctx, f.Store, t, l.Settings)
	if err != nil {
		return err
	}
	spec := hold.Spec{
		Store:     f.Store,
		Task:      *t,
		Dir:       startDir(t),
		Plan:      invocation,
		Env:       l.environment(f.Store, t),
		Recipe:    recipe,
		Table:     l.Kind.AgentSpec,
		IdleStop:  idleStop,
		Trusted:   trusted,
		Prompt:    text.Headline(l.Prompt, text.MaxMessage),
		Prompted:  l.Last.Prompted,
		LastTurn:  l.Last.LastTurn,
		Unread:    l.Last.Was == state.Done && l.Prompt == "",
		Prepare:   script,
		Size:      l.Terminal.Size,
		Colours:   l.Terminal.Colours,
		Automated: l.Terminal.Automated,
		Queued:    t.Queue != nil,
	}
	diag.Tracef("start %s: agent %s (sandbox: %t, wrapper: %t, set-up first: %t, queued: %t)",
		t.Name, l.Kind.Name, t.Sandbox, t.Wrap != "", script != "", spec.Queued)
	task.LogEvent(f, t, l.Event, state.Starting, text.Headline(l.Prompt, maxEventPrompt))
	return hold.Start(spec, task.Environment())
}

// invocation returns how the agent is run, inside the task's wrapper and sandbox.
func (l Launch) invocation(store state.Store, t *state.Task) (agent.Invocation, error) {
	launch := launchIn(t, store.TaskFile(t.ID, ""))
	launch.Args = t.AgentArgs
	launch.Yolo = t.Yolo
	launch.Prompt = l.Prompt
	launch.PromptFile = store.TaskFile(t.ID, l.File)
	launch.Continue = l.Last.Prompted && !t.Here
	launch.Conversation = l.Last.Conversation
	launch.Forked = t.Forked
	invocation, err := l.Kind.Invocation(launch)
	if err != nil {
		return agent.Invocation{}, err
	}
	if err := writeFiles(l.Kind, invocation); err != nil {
		return agent.Invocation{}, err
	}
	invocation.Files = nil // the holder needs none of them
	invocation.Argv, err = confineAgent(store, t, l.Kind, sandbox.Writable, launch.Folder, invocation.Argv)
	return invocation, err
}

// launchIn returns a launch that has only its places, in a task.
func launchIn(t *state.Task, folder string) agent.Launch {
	launch := agent.Launch{Self: env.Self(), Dir: startDir(t), Folder: folder}
	if launch.Dir != t.Path {
		launch.Subdir = t.Subdir
	}
	if !t.Untrusted {
		launch.Repo = t.Repo
	}
	return launch
}

func writeFiles(kind agent.Kind, invocation agent.Invocation) error {
	for path, content := range invocation.Files {
		if err := fsutil.Replace(path, []byte(content)); err != nil {
			return fmt.Errorf("write a file for %s: %w", kind.Name, err)
		}
	}
	return nil
}

// environment returns the agent's environment, less what its invocation adds.
func (l Launch) environment(store state.Store, t *state.Task) []string {
	promptFile := store.TaskFile(t.ID, l.File)
	entries := append(l.Kind.InItsHome(task.HeldEnvironment(store, t)),
		env.TaskID+"="+t.ID,
		env.TaskState+"="+store.Dir,
		"PWD="+startDir(t),
		env.PromptFile+"="+promptFile,
	)
	entries = append(entries, sshEnvironment(store, t)...)
	if l.Terminal.Automated {
		entries = append(entries, env.AutomationPrompt+"="+agent.Fitting(l.Prompt, promptFile))
	}
	return entries
}
