package fleet

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"fl/lib/snapshot"
	"fl/lib/state"
)

// Row is a task as every view shows it, as another machine sends it, and as the published JSON has it.
// Fields are added, never renamed or retyped. After adding one, describe it in fl-json(5) and run make man,
// which also writes the page's type.
type Row struct {
	ID           string           `json:"id"`
	Ref          string           `json:"ref"`
	Name         string           `json:"name"`
	Label        NullString       `json:"label"`
	Base         NullString       `json:"base"`
	Parent       NullString       `json:"parent"`
	Group        NullString       `json:"group"`
	Repo         string           `json:"repo"`
	Path         string           `json:"path"`
	Branch       NullString       `json:"branch"`
	Target       NullString       `json:"target"`
	Agent        NullString       `json:"agent"`
	Title        NullString       `json:"title"`
	State        state.State      `json:"state"`
	Message      NullString       `json:"message"`
	Question     *state.Question  `json:"question"`
	Since        time.Time        `json:"since"`
	ResumesAt    *time.Time       `json:"resumes_at"`
	Was          *state.State     `json:"was"`
	Unfinished   *state.Cause     `json:"unfinished"`
	Stage        Stage            `json:"stage"`
	Archived     bool             `json:"archived"`
	Error        NullString       `json:"error"`
	Stuck        bool             `json:"stuck"`
	PID          *int             `json:"pid"`
	Asleep       bool             `json:"asleep"`
	StaysAwake   NullString       `json:"stays_awake"`
	ExitCode     *int             `json:"exit_code"`
	Conversation NullString       `json:"conversation"`
	Tokens       *int             `json:"tokens"`
	Background   int              `json:"background"`
	Port         *int             `json:"port"`
	Review       *snapshot.Counts `json:"review"`
	Approved     bool             `json:"approved"`
	Check        NullString       `json:"check"`
	PR           *PR              `json:"pr"`
	Host         NullString       `json:"host"`
	Sandbox      bool             `json:"sandbox"`
	Created      *time.Time       `json:"created"`
	Here         bool             `json:"here"`
	Removed      bool             `json:"removed"`
	Attachable   bool             `json:"attachable"`
	Guessed      bool             `json:"guessed"`
	Command      NullString       `json:"command"`
	Summary      NullString       `json:"summary"`
	TitledByUser bool             `json:"titled_by_user"`
	CheckLog     NullString       `json:"check_log"`
	Rivals       []string         `json:"rivals"`
	Usage        *Usage           `json:"usage"`
	Limits       []Limit          `json:"limits"`
	Reply        NullString       `json:"reply"`
	ReplyLine    NullString       `json:"reply_line"`
	Upstream     *Upstream        `json:"upstream"`
}

// PR is a pull request in the published JSON.
type PR struct {
	Number int        `json:"number"`
	URL    string     `json:"url"`
	State  string     `json:"state"`
	CI     NullString `json:"ci"`
}

// NullString is text that is null in JSON when it is empty.
type NullString string

// MarshalJSON leaves the escaping of HTML to the encoder that calls it.
func (s NullString) MarshalJSON() ([]byte, error) {
	if s == "" {
		return []byte("null"), nil
	}
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(string(s))
	return quoted.Bytes(), err
}

func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func orZero[T any](pointer *T) T {
	if pointer == nil {
		var zero T
		return zero
	}
	return *pointer
}

// Row returns the task as it is shown and published.
func (t *Task) Row() *Row {
	status := t.Status
	row := &Row{
		ID:           t.ID,
		Ref:          t.Ref,
		Name:         t.Name,
		Label:        NullString(t.Label),
		Base:         NullString(t.Base),
		Parent:       NullString(t.parentName()),
		Group:        NullString(t.Group),
		Repo:         t.Repo,
		Path:         t.Path,
		Branch:       NullString(t.Branch),
		Target:       NullString(t.Target),
		Agent:        NullString(t.Agent),
		Title:        NullString(t.Title()),
		State:        status.State,
		Message:      NullString(status.Message),
		Question:     t.Holder.Store.Question(t.ID, status),
		Since:        status.Since.UTC().Truncate(time.Second),
		ResumesAt:    orNull(status.ResumesAt.UTC().Truncate(time.Second)),
		Was:          orNull(status.Was),
		Unfinished:   orNull(status.LastTurn.Unfinished),
		Stage:        t.Stage(),
		Archived:     t.Archived,
		Error:        NullString(t.MergeError()),
		Stuck:        t.Stuck() != nil,
		PID:          orNull(status.Process.PID),
		Asleep:       status.Asleep,
		StaysAwake:   NullString(status.StaysAwake),
		ExitCode:     status.ExitCode,
		Conversation: NullString(status.Conversation.ID),
		Background:   status.Background,
		Port:         orNull(t.Port),
		Approved:     t.IsApproved(),
		Check:        NullString(t.Checked()),
		Host:         NullString(t.alias),
		Sandbox:      t.Sandbox,
		Created:      new(t.Created.UTC()),
		Here:         t.Here,
		Removed:      t.Removed,
		Attachable:   status.Held,
		Guessed:      status.LastTurn.Guessed,
		Command:      NullString(t.Command),
		Summary:      NullString(t.Summary),
		TitledByUser: status.Conversation.Named,
		Rivals:       append([]string{}, t.Rivals...),
		Limits:       LimitsOf(t.Agent, status.Windows, time.Now()),
	}
	if row.Asleep {
		row.PID = nil
	}
	t.addReply(row)
	if row.Conversation != "" {
		row.Tokens = new(status.Conversation.Tokens)
	}
	if status.Usage != (state.Usage{}) {
		row.Usage = new(UsageOf(status.Usage))
	}
	if t.Review != nil {
		row.Review = &t.Review.Counts
		row.Upstream = t.Review.upstream
	}
	if row.Check != "" {
		row.CheckLog = NullString(t.Check.Log)
	}
	if t.PR != nil && t.PR.Number > 0 {
		row.PR = &PR{Number: t.PR.Number, URL: t.PR.URL, State: t.PR.State, CI: NullString(t.PR.CI)}
	}
	return row
}

// ContextTokens returns how much context is in use, or 0 if that is unknown.
func (r *Row) ContextTokens() int { return orZero(r.Tokens) }

// Rows returns the row of each task.
func Rows(tasks []*Task) []*Row {
	rows := make([]*Row, len(tasks))
	for i, t := range tasks {
		rows[i] = t.Row()
	}
	return rows
}

// RowRefs returns the names that find the tasks of some rows.
func RowRefs(rows []*Row) []string {
	refs := make([]string, len(rows))
	for i, row := range rows {
		refs[i] = row.Ref
	}
	return refs
}

// SortRows puts the most urgent first, as Sort does for tasks.
func SortRows(rows []*Row) {
	slices.SortFunc(rows, func(a, b *Row) int {
		return cmp.Or(
			cmp.Compare(urgency(a.State, a.Stage, a.Archived), urgency(b.State, b.Stage, b.Archived)),
			orZero(a.Created).Compare(orZero(b.Created)),
			cmp.Compare(a.Ref, b.Ref))
	})
}

// ListedStates lists all that the state of a row can be, most urgent first.
var ListedStates = append(slices.Clone(state.States), state.Merged)

// urgency ranks a task for listing: the lower, the sooner it needs the user.
func urgency(agentState state.State, stage Stage, archived bool) int {
	rank := slices.Index(ListedStates, agentState)*len(Stages) + slices.Index(Stages, stage)
	if archived {
		rank += len(ListedStates) * len(Stages)
	}
	return rank
}

// Tally returns how many rows are in each state.
func Tally(rows []*Row) map[state.State]int {
	counts := map[state.State]int{}
	for _, s := range ListedStates {
		counts[s] = 0
	}
	for _, row := range rows {
		counts[row.State]++
	}
	return counts
}
