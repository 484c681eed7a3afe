package fleet

import (
	"time"

	"fl/lib/snapshot"
	"fl/lib/state"
)

// HostSeparator parts a host from a name on it. No task's name holds a colon.
const HostSeparator = "::"

// Addressed returns a name as the user must give it, which on another machine than theirs is with its host.
func (f *Fleet) Addressed(name string) string {
	if f.Alias == "" {
		return name
	}
	return f.Alias + HostSeparator + name
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// Elsewhere returns a task on another machine, from its row there. It can be shown, and only its ref can act on it.
func Elsewhere(host string, row Row) *Task {
	since, _ := time.Parse(time.RFC3339, row.Since)
	t := &Task{
		Host: host, Ref: row.Ref, published: &row, Removed: row.Stage == Merged && row.Review == nil,
		Task: state.Task{
			ID: row.ID, Name: row.Name, Label: orZero(row.Label), Summary: orZero(row.Title), Repo: row.Repo, Path: row.Path, Branch: orZero(row.Branch),
			Base: orZero(row.Base), Target: orZero(row.Target), Here: row.Target == nil, Archived: row.Archived, Agent: orZero(row.Agent), Error: orZero(row.Error),
		},
		Status: state.Status{
			State: row.State, Message: orZero(row.Message), Since: since, Background: row.Background, Held: row.PID != nil, LastTurn: state.Turn{Unfinished: orZero(row.Unfinished)},
			Conversation: state.Conversation{Tokens: orZero(row.Tokens)},
		},
	}
	if row.Review != nil {
		t.Review = &Review{Summary: snapshot.Summary{Counts: *row.Review}}
	}
	if pr := row.PR; pr != nil {
		t.PR = &state.PullRequest{Number: pr.Number, URL: pr.URL, State: pr.State, CI: orZero(pr.CI)}
	}
	return t
}
