package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"fl/lib/forecast"
)

// Conflict is a forecast that two tasks will conflict or, when B is nil, that A will with its target.
type Conflict struct {
	A, B  *Task
	Files []string
}

// Conflicts forecasts those among tasks that have been counted.
func (f *Fleet) Conflicts(ctx context.Context, tasks []*Task) (conflicts []Conflict, err error) {
	tasks = slices.DeleteFunc(slices.Clone(tasks), func(t *Task) bool { return t.Review == nil || t.Review.Files == 0 })
	slices.SortFunc(tasks, func(a, b *Task) int { return cmp.Or(cmp.Compare(a.GitDir, b.GitDir), cmp.Compare(a.Name, b.Name)) })
	for len(tasks) > 0 {
		repo := tasks[0].GitDir
		refs, err := tasks[0].Branches()
		if err != nil {
			return nil, err
		}
		var parties []forecast.Party
		for _, t := range tasks {
			if t.GitDir == repo {
				parties = append(parties, forecast.Party{Work: t.work(refs), Summary: &t.Review.Summary, Lent: t.Lent, Group: t.Group})
			}
		}
		collisions, err := forecast.Run(ctx, parties, f.Store.CacheFile(fmt.Sprintf("conflicts-%.8x", sha256.Sum256([]byte(repo)))))
		if err != nil {
			return nil, err
		}
		for _, c := range collisions {
			conflict := Conflict{A: tasks[c.A], Files: c.Files}
			if c.B >= 0 {
				conflict.B = tasks[c.B]
			}
			conflicts = append(conflicts, conflict)
		}
		tasks = tasks[len(parties):]
	}
	return conflicts, nil
}

// rivals returns the names of all that each task conflicts with, by its id.
func rivals(conflicts []Conflict) map[string][]string {
	names := map[string][]string{}
	for _, c := range conflicts {
		if c.B == nil {
			names[c.A.ID] = append(names[c.A.ID], c.A.Target)
		} else {
			names[c.A.ID], names[c.B.ID] = append(names[c.A.ID], c.B.Name), append(names[c.B.ID], c.A.Name)
		}
	}
	return names
}
