package spawn

import (
	"context"
	"strconv"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/diag"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/state"
	"fl/lib/task"
)

// Fork returns the order for a task that starts from another's whole work and conversation, with its agent and settings.
func Fork(ctx context.Context, f *fleet.Fleet, t *fleet.Task, req Request) (Order, error) {
	if _, err := t.Work(ctx); err != nil {
		return Order{}, err
	}
	if t.IsQueued() {
		return Order{}, fault.New(fault.Refused, "%s is queued, so there is nothing to fork yet", t.Ref).Hint("fl wait %s", t.Ref).
			Offer(fault.StartNow, t.ID)
	}
	if err := task.Adopt(ctx, f, t); err != nil {
		return Order{}, err
	}

	req.Base = t.Name
	req.Stem = t.Name + "-fork"
	req.Subdir = t.Subdir
	req.Command = t.Command
	req.AgentArgs = t.AgentArgs
	req.ForkOf = t
	req.Forked = conversationToFork(t)
	diag.Tracef("fork %s: copies a conversation: %t", t.Ref, req.Forked != nil)
	if req.Forked == nil && req.Prompt == "" {
		req.Prompt = task.FirstPrompt(f.Store, t.ID)
		if t.Command == "" {
			f.Note("%s has no conversation that fl can copy, so the fork starts on its first prompt", t.Ref)
		}
	}
	return Order{Fleet: withSettingsOf(f, t), Request: req}, nil
}

// conversationToFork returns the conversation that a fork of t starts as a copy of, or nil.
func conversationToFork(t *fleet.Task) *state.Fork {
	if agent.Of(&t.Task).Forks(t.Status.Conversation) {
		return &state.Fork{Conversation: t.Status.Conversation.ID, Path: t.Path}
	}
	return t.Forked // set if t is a fork itself, and has not been spoken to since
}

// withSettingsOf returns f in the repository of t, with the settings of t wherever the user gave no flag.
func withSettingsOf(f *fleet.Fleet, t *fleet.Task) *fleet.Fleet {
	view := f.In(t.Git)
	inherit := func(setting config.Setting, value string) {
		_, overridden := f.Overrides[setting.Name]
		if !overridden && value != "" && value != "false" {
			view = view.With(setting, value)
		}
	}
	inherit(config.Yolo, strconv.FormatBool(t.Yolo))
	inherit(config.Sandbox, strconv.FormatBool(t.Sandbox))
	inherit(config.Wrap, t.Wrap)
	inherit(config.Setup, t.Setup)
	if t.Command == "" {
		inherit(config.Agent, t.Agent)
	}
	return view
}
