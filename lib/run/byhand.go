package run

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"fl/lib/agent"
	"fl/lib/env"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/proc"
	"fl/lib/state"
	"fl/lib/task"
)

// ByHand takes a global hook from an agent that the user started themselves, and writes the status that a holder would.
func ByHand(ctx context.Context, store state.Store, kind string, hook agent.Hook) error {
	if hook.Conversation == "" || hook.Subagent != "" && hook.Event != "PermissionRequest" {
		return nil
	}
	unlock, err := state.Lock(ctx, filepath.Join(store.Dir, "by-hand.lock"), 2*time.Second)
	if err != nil {
		return err
	}
	defer unlock()
	// Claude Code is one process to a conversation, through any /clear. Codex's hooks may come from a server that all share.
	process := proc.Identify(hook.Reporter)
	identity := hook.Conversation
	if kind == "claude" {
		identity = fmt.Sprint(process)
	}
	known := store.CacheFile(fmt.Sprintf("by-hand-%.8x", sha256.Sum256([]byte(identity))))
	records, err := store.Load()
	if err != nil {
		return err
	}
	id, _ := fsutil.Read(known)
	t := records.Task(string(id))
	if t == nil && hook.Event != "SessionEnd" {
		if t, err = enrol(ctx, fleet.At(ctx, store, hook.Dir), kind, hook); err == nil {
			err = fsutil.Replace(known, []byte(t.ID))
		}
	}
	if t == nil || err != nil {
		return err
	}
	was := store.Status(t.ID)
	if was.Held {
		return nil
	}
	status := state.Status{State: was.State, Message: was.Message, Since: was.Since, Process: process, ByHand: true, Prompted: true,
		Conversation: was.Conversation, Actions: was.Actions + 1, TurnEnded: was.TurnEnded, Tab: os.Getenv(env.Tab)}
	// A task keeps its conversation until a new one has been spoken to.
	glanced := hook.Source == "startup" || hook.Event == "SessionEnd"
	if status.Conversation.ID == "" || status.Conversation.ID != hook.Conversation && !glanced {
		status.Conversation = state.Conversation{ID: hook.Conversation, Transcript: hook.Transcript}
	}
	status.Conversation = agent.Named(kind).Refresh(status.Conversation)
	if said := hook.State(); said != "" || !was.ByHand {
		status.State, status.Message, status.Since = cmp.Or(said, state.Idle), hook.Message, time.Now()
	}
	status.LastTurn = was.LastTurn.After(was.State, hook.State())
	if hook.Event == "SessionEnd" {
		if hook.Source == "clear" || hook.Source == "resume" { // the same agent goes on with another
			return nil
		}
		_ = os.Remove(known)
		byUser := hook.Source == "prompt_input_exit" // a shutdown gives another reason
		return store.SaveFinalStatus(t.ID, state.Status{
			State: state.Dormant, Since: time.Now(), Prompted: true, Conversation: status.Conversation, LastTurn: was.CutShort(byUser),
		})
	}
	if hook.Event == "Stop" {
		status.TurnEnded = status.Since
	}
	if err := store.Publish(t.ID, status); err != nil || status.State == was.State {
		return err
	}
	store.Unmark(t.ID, "")
	store.Log(state.NewEvent(t, "state", status.State, status.Message))
	new(Follower).Follow(*t, status, false)
	return nil
}

// enrol finds the task of an agent that fl has not heard from: by its conversation, else by its worktree. Else it makes one.
func enrol(ctx context.Context, f *fleet.Fleet, kind string, hook agent.Hook) (*state.Task, error) {
	tasks, err := f.List(ctx, true)
	if err != nil {
		return nil, err
	}
	place, _ := f.Place() // it need not be in git
	tasks = slices.DeleteFunc(tasks, func(t *fleet.Task) bool { return t.Removed })
	i := slices.IndexFunc(tasks, func(t *fleet.Task) bool { return t.Status.Conversation.ID == hook.Conversation })
	if i < 0 {
		i = slices.IndexFunc(tasks, func(t *fleet.Task) bool {
			return t.Worktree != nil && t.Path == place.Top && t.Status.Process.PID == 0 && cmp.Or(t.Agent, kind) == kind
		})
	}
	if i >= 0 {
		return &tasks[i].Task, task.Edit(ctx, f, tasks[i], func(r *state.Task) { r.Agent = kind })
	}
	t := task.InPlace(ctx, f.Dir, place)
	tasks = slices.DeleteFunc(tasks, func(other *fleet.Task) bool { return other.Repo != t.Repo })
	t.Agent, t.Name = kind, task.FreeName(task.Slug(kind+" "+filepath.Base(f.Dir)), tasks, git.Refs{})
	return &t, f.Store.Update(ctx, func(records *state.Records) error {
		task.AssignPort(records, &t)
		records.Tasks = append(records.Tasks, &t)
		return nil
	})
}
