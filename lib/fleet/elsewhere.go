package fleet

import (
	"encoding/json"
	"errors"
	"fmt"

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

// ParseRows reads the list of rows that a host has sent. For the JSON null it returns nil.
func ParseRows(host string, list []byte) ([]*Row, error) {
	var rows []*Row
	if err := json.Unmarshal(list, &rows); err != nil {
		return nil, fmt.Errorf("read the tasks of %s: %w", host, err)
	}
	for _, row := range rows {
		if row == nil {
			return nil, errors.New("a task of " + host + " is null")
		}
		row.Host = NullString(host)
		if row.Limits == nil { // an earlier release sends none
			row.Limits = []Limit{}
		}
		if row.Created == nil {
			row.inferMissing()
		}
		if row.Removed && row.State == state.Dormant { // as an earlier release has it
			row.State = state.Merged
		}
	}
	return rows, nil
}

// inferMissing completes a row from a release that sends nothing after the sandbox field.
func (r *Row) inferMissing() {
	r.Here = r.Target == ""
	r.Removed = r.Stage == Merged && r.Review == nil
	r.Attachable = r.PID != nil
	r.Rivals = []string{}
	if r.Review != nil && r.Review.Held == nil {
		r.Review.Held = []string{}
	}
}
