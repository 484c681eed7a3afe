package fleet

import (
	"time"

	"fl/lib/snapshot"
	"fl/lib/state"
)

// Row is a task in the published JSON. Fields are added, never renamed or retyped.
type Row struct {
	ID           string           `json:"id"`
	Ref          string           `json:"ref"`
	Name         string           `json:"name"`
	Label        *string          `json:"label"`
	Base         *string          `json:"base"`
	Repo         string           `json:"repo"`
	Path         string           `json:"path"`
	Branch       *string          `json:"branch"`
	Target       *string          `json:"target"`
	Agent        *string          `json:"agent"`
	Title        *string          `json:"title"`
	State        state.State      `json:"state"`
	Message      *string          `json:"message"`
	Since        string           `json:"since"`
	Unfinished   *state.Cause     `json:"unfinished"`
	Stage        Stage            `json:"stage"`
	Archived     bool             `json:"archived"`
	Error        *string          `json:"error"`
	PID          *int             `json:"pid"`
	ExitCode     *int             `json:"exit_code"`
	Conversation *string          `json:"conversation"`
	Tokens       *int             `json:"tokens"`
	Background   int              `json:"background"`
	Port         *int             `json:"port"`
	Review       *snapshot.Counts `json:"review"`
	Approved     bool             `json:"approved"`
	Check        *string          `json:"check"`
	PR           *PR              `json:"pr"`
	Host         *string          `json:"host"`
	Sandbox      bool             `json:"sandbox"`
}

// PR is a pull request in the published JSON.
type PR struct {
	Number int     `json:"number"`
	URL    string  `json:"url"`
	State  string  `json:"state"`
	CI     *string `json:"ci"`
}

func orNull[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

// Row returns the task as it is published.
func (t *Task) Row() Row {
	if t.published != nil {
		return *t.published
	}
	s := t.Status
	row := Row{
		Host: orNull(t.alias), Sandbox: t.Sandbox,
		ID: t.ID, Ref: t.Ref, Name: t.Name, Label: orNull(t.Label), Base: orNull(t.Base), Repo: t.Repo, Path: t.Path,
		Branch: orNull(t.Branch), Target: orNull(t.Target), Agent: orNull(t.Agent), Title: orNull(t.Title()),
		State: s.State, Message: orNull(s.Message), Since: s.Since.UTC().Format(time.RFC3339), Stage: t.Stage(),
		Archived: t.Archived, Unfinished: orNull(s.LastTurn.Unfinished), Error: orNull(t.MergeError()), PID: orNull(s.Process.PID), ExitCode: s.ExitCode,
		Conversation: orNull(s.Conversation.ID), Background: s.Background, Port: orNull(t.Port),
		Approved: t.IsApproved(), Check: orNull(t.Checked()),
	}
	if t.Review != nil {
		row.Review = &t.Review.Counts
	}
	if pr := t.PR; pr != nil && pr.Number > 0 {
		row.PR = &PR{pr.Number, pr.URL, pr.State, orNull(pr.CI)}
	}
	if row.Conversation != nil {
		row.Tokens = &s.Conversation.Tokens
	}
	return row
}

// Rows returns tasks as they are published.
func Rows(tasks []*Task) []Row {
	rows := make([]Row, len(tasks))
	for i, t := range tasks {
		rows[i] = t.Row()
	}
	return rows
}
