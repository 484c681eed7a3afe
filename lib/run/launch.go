// Package run starts, resumes and stops the agent of a task, and follows the changes of its state.
package run

import (
	"context"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/env"
	"fl/lib/fleet"
	"fl/lib/hold"
	"fl/lib/sandbox"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/text"
)

// Terminal is what an agent is told of the user's terminal until a viewer attaches.
type Terminal struct {
	Size      hold.Size
	Light     bool
	Automated bool // there is none: the automation API is the caller
}

// Launch is one start of a task's agent.
type Launch struct {
	Kind     agent.Kind
	Settings config.Config
	Last     state.Status // as its previous launch left it
	Prompt   string
	File     string // which of the task's files holds the prompt
	Terminal Terminal
	Event    string
}

// Start starts a task's agent under a holder.
func Start(ctx context.Context, f *fleet.Fleet, t *state.Task, l Launch) error {
	kind, last, prompt, file := l.Kind, l.Last, l.Prompt, f.Store.TaskFile(t.ID, l.File)
	plan, err := kind.Invocation(agent.Launch{
		Self: env.Self(), Dir: t.Path, Args: t.AgentArgs, Yolo: t.Yolo, Prompt: prompt, PromptFile: file,
		Continue: last.Prompted && !t.Here, Conversation: last.Conversation, Forked: t.Forked,
	})
	if err == nil {
		plan.Argv, err = confine(f.Store, t, kind, sandbox.Writable, plan.Argv)
	}
	if err != nil {
		return err
	}
	preparation, err := owedPreparation(ctx, f.Store, t, l.Settings)
	if err != nil {
		return err
	}
	entries := append(task.HeldEnvironment(f.Store, t), env.TaskID+"="+t.ID, env.TaskState+"="+f.Store.Dir, "PWD="+t.Path, env.PromptFile+"="+file)
	entries = append(entries, plan.Env...)
	if l.Terminal.Automated {
		entries = append(entries, env.AutomationPrompt+"="+agent.Fitting(prompt, file))
	}
	task.LogEvent(f, t, l.Event, state.Starting, text.Headline(prompt, 100))
	return hold.Start(hold.Spec{
		Store: f.Store, Task: *t, Plan: plan, Env: entries, Prompt: text.Headline(prompt, text.MaxMessage), Prompted: last.Prompted, LastTurn: last.LastTurn,
		Prepare: preparation, Size: l.Terminal.Size, Light: l.Terminal.Light, Automated: l.Terminal.Automated, Queued: t.Queue != nil,
	}, task.Environment())
}
