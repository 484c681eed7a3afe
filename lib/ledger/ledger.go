// Package ledger keeps what each task has spent, and which conversations it has had. A ledger outlasts its task,
// and the agent's transcripts.
//
// The ledgers' folder has, for a task:
//
//	ID.json       the Ledger: the totals, and how far each transcript has been read
//	ID.responses  each response once, so that reading a line again adds nothing
//	ID.lock
package ledger

import (
	"path/filepath"
	"strings"
	"time"

	"fl/lib/fsutil"
	"fl/lib/lookup"
	"fl/lib/state"
)

// Ledger is one task's.
type Ledger struct {
	Task          Task            `json:"task"`
	Usage         state.Usage     `json:"usage,omitzero"`
	Latest        time.Time       `json:"latest,omitzero"` // when it last spent anything
	Windows       state.Windows   `json:"windows,omitzero"`
	Conversations []*Conversation `json:"conversations,omitempty"`
}

// Task is what is remembered of a task once its record has gone.
type Task struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Repo    string    `json:"repo"`
	GitDir  string    `json:"git_dir,omitempty"`
	Agent   string    `json:"agent"`
	Created time.Time `json:"created"`
}

// Conversation is one that the task, or a subagent of it, has had.
type Conversation struct {
	ID         string `json:"id"`
	Format     string `json:"format"`               // see agent.Kind.Format
	Transcript string `json:"transcript,omitempty"` // "" until it has been found
	OfSubagent bool   `json:"of_subagent,omitempty"`
	Opened     int64  `json:"opened"` // in Unix seconds

	Read map[string]position `json:"read,omitempty"` // by the end of a path that begins like the transcript's

	Total  float64 `json:"total,omitempty"`  // the agent's running cost, as far as it has been counted
	Saved  float64 `json:"saved,omitempty"`  // what that starts from at the next launch
	Launch string  `json:"launch,omitempty"` // the one that last reported it
}

func folder(store state.Store) string { return filepath.Join(store.Dir, "usage") }

func file(store state.Store, id, kind string) string { return folder(store) + "/" + id + "." + kind }

// Load returns a task's ledger as it was last saved, which is empty if there is none.
// One that is damaged is as good as none, since it is made again from the responses and the transcripts.
func Load(store state.Store, id string) *Ledger {
	var l Ledger
	if !fsutil.ReadJSON(file(store, id, "json"), &l) {
		return &Ledger{}
	}
	return &l
}

// IDs returns the tasks that have a ledger.
func IDs(store state.Store) (ids []string, err error) {
	names, err := fsutil.List(folder(store))
	for _, name := range names {
		if id, found := strings.CutSuffix(name, ".json"); found {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Record returns as much of the task's record as the ledger has.
func (l *Ledger) Record() state.Task {
	t := l.Task
	return state.Task{ID: t.ID, Name: t.Name, Repo: t.Repo, GitDir: t.GitDir, Agent: t.Agent, Created: t.Created}
}

func taskOf(t *state.Task) Task {
	return Task{ID: t.ID, Name: t.Name, Repo: t.Repo, GitDir: t.GitDir, Agent: t.Agent, Created: t.Created}
}

// Since returns what the task has spent from a moment on.
func (l *Ledger) Since(store state.Store, moment time.Time) (state.Usage, error) {
	if moment.IsZero() {
		return l.Usage, nil
	}
	if l.Latest.Before(moment.Truncate(time.Millisecond)) {
		return state.Usage{}, nil
	}
	j, err := readJournal(store, l.Task.ID)
	if err != nil {
		return state.Usage{}, err
	}
	usage, _ := j.sum(moment)
	return usage, nil
}

func (l *Ledger) conversation(id string) *Conversation {
	return lookup.First(l.Conversations, func(c *Conversation) bool { return c.ID == id })
}
