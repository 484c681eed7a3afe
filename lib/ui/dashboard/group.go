package dashboard

import (
	"context"

	"fl/lib/fleet"
	"fl/lib/ui"
)

// groupPage puts a task beside the other attempts of its group.
func groupPage(ctx context.Context, f *fleet.Fleet, s ui.Style, t *fleet.Task) ([]string, error) {
	group, err := f.GroupOf(ctx, t)
	if err != nil {
		return nil, err
	}
	f.Count(ctx, group)
	attempts, err := f.Attempts(ctx, group)
	return s.Attempts(attempts), err
}

// alternativesTo returns the other attempts of a task's group that have not been removed.
func (d *dashboard) alternativesTo(t *fleet.Row) (others []*fleet.Row) {
	for _, other := range d.Rows {
		sameGroup := t.Group != "" && other.Group == t.Group && other.Repo == t.Repo && other.Host == t.Host
		if sameGroup && other.ID != t.ID && !other.Removed {
			others = append(others, other)
		}
	}
	return others
}

// pick merges the attempt under the cursor, and removes the rest of its group.
func (d *dashboard) pick() {
	t := d.current()
	if t == nil {
		return
	}
	others := d.alternativesTo(t)
	if len(others) == 0 {
		d.complain(t.Ref + " has no other attempts; m merges it")
		return
	}
	d.askToMerge([]*fleet.Row{t}, " and remove "+names(others), "--pick")
}
