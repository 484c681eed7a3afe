package fleet

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"fl/lib/ledger"
	"fl/lib/state"
)

// Spending is what fl usage reports.
type Spending struct {
	Tasks  []TaskUsage `json:"tasks"`
	Limits []Limit     `json:"limits"`
}

// TaskUsage is what one task has spent.
type TaskUsage struct {
	ID      string     `json:"id"`
	Ref     string     `json:"ref"`
	Name    string     `json:"name"`
	Repo    string     `json:"repo"`
	Agent   NullString `json:"agent"`
	Host    NullString `json:"host"`
	Removed bool       `json:"removed"`
	Usage
}

// Spending returns what the shown tasks have spent from a moment on. Limits are an account's, so all tasks have a say in those.
// A task whose transcripts cannot be read is given as it was last counted, along with the error.
func (f *Fleet) Spending(ctx context.Context, ever, shown []*Task, since time.Time) (Spending, error) {
	spending := Spending{Tasks: make([]TaskUsage, len(shown)), Limits: []Limit{}}
	live, now := f.Store.Live(), time.Now()
	limits := make([][]Limit, len(shown))
	failures := make([]error, len(shown))
	var counting errgroup.Group
	counting.SetLimit(runtime.NumCPU())
	for i, t := range shown {
		counting.Go(func() error {
			var windows state.Windows
			spending.Tasks[i], windows, failures[i] = f.spentBy(ctx, t, live, since)
			limits[i] = LimitsOf(t.Agent, windows, now)
			return nil
		})
	}
	_ = counting.Wait() // each has left its own error
	for _, t := range ever {
		if !slices.Contains(shown, t) {
			limits = append(limits, LimitsOf(t.Agent, ledger.Load(f.Store, t.ID).Windows, now))
		}
	}
	spending.Join(Spending{Limits: slices.Concat(limits...)})
	return spending, errors.Join(failures...)
}

func (f *Fleet) spentBy(ctx context.Context, t *Task, live state.Live, since time.Time) (TaskUsage, state.Windows, error) {
	row := TaskUsage{
		ID:      t.ID,
		Ref:     t.Ref,
		Name:    t.Name,
		Repo:    t.Repo,
		Agent:   NullString(t.Agent),
		Host:    NullString(f.Alias),
		Removed: t.Removed,
	}
	if err := ctx.Err(); err != nil {
		return row, state.Windows{}, err
	}
	news := ledger.News{Opened: []state.Conversation{live.Status(t.ID).Conversation}}
	spent, updateErr := ledger.Update(ctx, f.Store, &t.Task, news)
	usage, err := spent.Since(f.Store, since)
	row.Usage = UsageOf(usage)
	return row, spent.Windows, errors.Join(updateErr, err)
}

// Join adds another machine's tasks. Of the reports of one agent's window, the fullest is kept.
func (s *Spending) Join(other Spending) {
	s.Tasks = append(s.Tasks, other.Tasks...)
	s.Limits = append(s.Limits, other.Limits...)
	slices.SortFunc(s.Limits, func(a, b Limit) int {
		return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Window, b.Window), cmp.Compare(b.UsedPercent, a.UsedPercent))
	})
	s.Limits = slices.CompactFunc(s.Limits, func(a, b Limit) bool { return a.Agent == b.Agent && a.Window == b.Window })
}
