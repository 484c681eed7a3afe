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
	"fl/lib/diag"
	"fl/lib/env"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/ledger"
	"fl/lib/proc"
	"fl/lib/state"
	"fl/lib/task"
)

// handHook is a global hook from an agent that the user started themselves.
type handHook struct {
	agent.Hook
	store   state.Store
	kind    agent.Kind
	process proc.ID
}

// ByHand takes a global hook from an agent that the user started themselves, and writes the status that a holder would.
func ByHand(ctx context.Context, store state.Store, kind agent.Kind, hook agent.Hook) error {
	onlyOfSubagent := hook.Subagent != "" && hook.Event != "PermissionRequest"
	if hook.Conversation == "" || onlyOfSubagent {
		return nil
	}
	unlock, err := state.Lock(ctx, filepath.Join(store.Dir, "by-hand.lock"), 2*time.Second)
	if err != nil {
		return fmt.Errorf("wait for other hooks: %w", err)
	}
	defer unlock()

	h := handHook{Hook: hook, store: store, kind: kind, process: proc.Identify(hook.Reporter)}
	t, err := h.findTask(ctx)
	if err != nil {
		return fmt.Errorf("find the task of a %s started by hand: %w", kind.Name, err)
	}
	if t == nil {
		return nil
	}
	was := store.Status(t.ID)
	if was.Held {
		return nil
	}
	if hook.Event == "SessionEnd" {
		return h.saveEnd(t, was)
	}
	return h.publish(t, was)
}

// taskIDFile returns the file that remembers which task the agent is.
func (h handHook) taskIDFile() string {
	identity := fmt.Sprint(h.process)
	if h.kind.SharesProcess() {
		identity = h.Conversation
	}
	return h.store.CacheFile(fmt.Sprintf("by-hand-%.8x", sha256.Sum256([]byte(identity))))
}

// findTask returns the agent's task, enrolling it if need be. It returns nil for an agent whose first hook is its last.
func (h handHook) findTask(ctx context.Context) (*state.Task, error) {
	records, err := h.store.Load()
	if err != nil {
		return nil, err
	}
	id, _ := fsutil.Read(h.taskIDFile()) // there is none before its first hook
	t := records.Task(string(id))
	if t != nil || h.Event == "SessionEnd" {
		return t, nil
	}
	t, err = h.enrol(ctx)
	if err != nil {
		return nil, err
	}
	return t, fsutil.Replace(h.taskIDFile(), []byte(t.ID))
}

// enrol finds the task of an agent that fl has not heard from: by its conversation, else by its worktree. Else it makes one.
func (h handHook) enrol(ctx context.Context) (*state.Task, error) {
	f := fleet.At(ctx, h.store, h.Dir)
	tasks, err := f.List(ctx, true)
	if err != nil {
		return nil, err
	}
	tasks = slices.DeleteFunc(tasks, func(t *fleet.Task) bool { return t.Removed })
	place, _ := f.Place() // it need not be in git

	for _, t := range tasks {
		if t.Status.Conversation.ID == h.Conversation {
			return h.takeOver(ctx, f, t)
		}
	}
	for _, t := range tasks {
		vacant := t.Worktree != nil && t.Path == place.Top && t.Status.Process.PID == 0
		suitsKind := t.Agent == "" || t.Agent == h.kind.Name
		if vacant && suitsKind {
			return h.takeOver(ctx, f, t)
		}
	}

	t := task.InPlace(ctx, f.Dir, place)
	h.kind.Record(&t)
	neighbours := slices.DeleteFunc(tasks, func(other *fleet.Task) bool { return other.Repo != t.Repo })
	t.Name = task.FreeName(task.Slug(h.kind.Name+" "+filepath.Base(f.Dir)), neighbours, git.Refs{})
	return &t, f.Store.Update(ctx, func(records *state.Records) error {
		task.AssignPort(records, &t)
		records.Tasks = append(records.Tasks, &t)
		return nil
	})
}

// takeOver makes the agent that of an existing task.
func (h handHook) takeOver(ctx context.Context, f *fleet.Fleet, t *fleet.Task) (*state.Task, error) {
	return &t.Task, task.Edit(ctx, f, t, func(r *state.Task) {
		if r.AgentLike != h.kind.Name { // a wrapper runs the built-in kind's global hooks, and is still the one to resume
			h.kind.Record(r)
			return
		}
		h.kind.RecordHomeValue(r)
	})
}

// conversationAfter returns the task's conversation. A task keeps the one that it has until a new one has been spoken to.
func (h handHook) conversationAfter(was state.Conversation) state.Conversation {
	spokenTo := h.Source != "startup" && h.Event != "SessionEnd"
	switched := was.ID != h.Conversation && spokenTo
	if was.ID == "" || switched {
		return h.kind.Refresh(state.Conversation{ID: h.Conversation, Transcript: h.Transcript})
	}
	return h.kind.Refresh(was)
}

// saveEnd records that the agent has exited.
func (h handHook) saveEnd(t *state.Task, was state.Status) error {
	if h.Source == "clear" || h.Source == "resume" { // the same agent goes on with another conversation
		return nil
	}
	_ = os.Remove(h.taskIDFile())             // it is only a cache
	byUser := h.Source == "prompt_input_exit" // a shutdown gives another reason
	status := state.Status{
		State:        state.Dormant,
		Since:        time.Now(),
		Prompted:     true,
		Conversation: h.conversationAfter(was.Conversation),
		LastTurn:     was.CutShort(byUser),
	}
	return h.store.SaveFinalStatus(t.ID, h.withUsage(t, status))
}

// withUsage brings the task's ledger up to date, and puts its totals in a status.
func (h handHook) withUsage(t *state.Task, status state.Status) state.Status {
	news := ledger.News{Opened: []state.Conversation{status.Conversation}, Launch: fmt.Sprint(h.process), Hurried: true}
	spent, _ := ledger.Update(context.Background(), h.store, t, news) // the next hook tries again, and fl usage says why not
	status.Usage, status.Windows = spent.Usage, spent.Windows
	return status
}

// publish saves the running agent's status, and announces a change of state.
func (h handHook) publish(t *state.Task, was state.Status) error {
	status := h.withUsage(t, h.statusAfter(was))
	status.Client = h.client(t, was)
	if h.MarksTurn() {
		if err := h.store.SetReply(t.ID, h.Reply); err != nil {
			diag.Errorf("%s: %v", t.Name, err)
		}
	}
	if err := h.store.Publish(t.ID, status); err != nil {
		return fmt.Errorf("save the status of %s: %w", t.Name, err)
	}
	if status.State == was.State {
		return nil
	}
	h.store.Unmark(t.ID, "")
	h.store.Log(h.store.StateEvent(t, status))
	new(Follower).Follow(*t, status, false)
	return nil
}

// client returns the program through which the user has been talking to an agent in a shared server, if one has been seen.
func (h handHook) client(t *state.Task, was state.Status) proc.ID {
	var known proc.ID
	if was.Process == h.process {
		known = was.Client
	}
	if known.Alive() {
		return known
	}
	return cmp.Or(h.kind.ClientIn(t.Path, h.process), known)
}

func (h handHook) statusAfter(was state.Status) state.Status {
	said := h.State()
	status := state.Status{
		State:        was.State,
		Message:      was.Message,
		Since:        was.Since,
		Process:      h.process,
		ByHand:       true,
		Prompted:     true,
		Conversation: h.conversationAfter(was.Conversation),
		Actions:      was.Actions + 1,
		TurnEnded:    was.TurnEnded,
		LastTurn:     was.LastTurn.After(was.State, said),
		Tab:          os.Getenv(env.Tab),
	}
	if said != "" || !was.ByHand {
		status.State = cmp.Or(said, state.Idle)
		status.Message = h.Message
		status.Since = time.Now()
	}
	if h.Event == "Stop" {
		status.TurnEnded = status.Since
	}
	return status
}
