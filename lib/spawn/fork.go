package spawn

import (
	"context"
	"os"
	"strconv"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/state"
	"fl/lib/task"
)

// Fork returns the order for a task that starts from another's whole work and conversation, with its agent and settings.
func Fork(ctx context.Context, f *fleet.Fleet, t *fleet.Task, req Request) (Order, error) {
	if _, err := t.Work(ctx); err != nil {
		return Order{}, err
	} else if t.IsQueued() {
		return Order{}, fault.New(fault.Refused, "%s is queued, so there is nothing to fork yet", t.Ref).Hint("fl wait %s", t.Ref)
	} else if err := task.Adopt(ctx, f, t); err != nil {
		return Order{}, err
	}
	view := f.In(t.Git)
	inherit := func(s config.Setting, value string) {
		if _, told := f.Flags[s.Name]; !told && value != "" && value != "false" {
			view = view.With(s, value)
		}
	}
	inherit(config.Yolo, strconv.FormatBool(t.Yolo))
	inherit(config.Sandbox, strconv.FormatBool(t.Sandbox))
	inherit(config.Wrap, t.Wrap)
	inherit(config.Setup, t.Setup)
	if req.Command = t.Command; t.Command == "" {
		inherit(config.Agent, t.Agent)
	}
	req.Base, req.Stem, req.AgentArgs = t.Name, t.Name+"-fork", t.AgentArgs
	if kind := agent.Of(&t.Task); kind.Forks(t.Status.Conversation) {
		req.Forked = &state.Fork{Conversation: t.Status.Conversation.ID, Path: t.Path}
	} else if t.Forked != nil {
		req.Forked = t.Forked // it has not been spoken to since it was forked itself
	} else if req.Prompt == "" {
		first, _ := os.ReadFile(f.Store.TaskFile(t.ID, task.PromptFile)) // it may have had none
		if req.Prompt = string(first); t.Command == "" {
			f.Note("%s has no conversation that fl can copy, so the fork starts on its first prompt", t.Ref)
		}
	}
	return Order{Fleet: view, Request: req}, nil
}
