package ui

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/state"
)

// Was says what a task was doing until a reboot or a crash, or returns "" if that is not worth saying.
func Was(t *fleet.Row) string {
	if t.Was == nil || t.Stage == fleet.Queued {
		return ""
	}
	switch *t.Was {
	case state.Idle:
		return ""
	case state.Done:
		return "unread"
	}
	return Text(*t.Was)
}

// AfterReboot returns a note for each machine whose agents were lost in the middle of something.
func AfterReboot(rows []*fleet.Row) []string {
	byHost := map[fleet.NullString][]*fleet.Row{}
	for _, row := range rows {
		if Was(row) != "" {
			byHost[row.Host] = append(byHost[row.Host], row)
		}
	}
	var notes []string
	for _, host := range slices.Sorted(maps.Keys(byHost)) {
		command := "fl resume --all"
		if host != "" {
			command = "fl --on " + shellescape.Quote(Text(host)) + " resume --all"
		}
		notes = append(notes, fmt.Sprintf("stopped by a reboot or a crash: %s; to carry on: %s", WhoWas(byHost[host]), command))
	}
	return notes
}

// WhoWas lists tasks by what they were doing, most urgent first.
func WhoWas(rows []*fleet.Row) string {
	var groups []string
	for _, s := range state.States {
		group := slices.DeleteFunc(slices.Clone(rows), func(row *fleet.Row) bool { return *row.Was != s })
		if len(group) > 0 {
			groups = append(groups, fmt.Sprintf("%d %s (%s)", len(group), Was(group[0]), Text(fault.List(fleet.RowRefs(group)))))
		}
	}
	return strings.Join(groups, ", ")
}
