package spawn

import (
	"fmt"
	"strings"

	"fl/lib/state"
)

// Group is a group of attempts that is yet to be made. It is named for the first of its tasks.
type Group struct{ name string }

// joinGroup gives the task the group of its attempts, if it is one.
func (s *spawning) joinGroup(records *state.Records) {
	if s.Group == nil {
		return
	}
	if s.Group.name == "" {
		stem := s.record.Name
		if end := strings.LastIndex(stem, s.Suffix); end > 0 {
			stem = stem[:end]
		}
		s.Group.name = freeGroup(records, s.record.GitDir, stem)
	}
	s.record.Group = s.Group.name
}

// freeGroup returns a name that no group of a repository has, not even one that an undo could bring back.
// Its number follows a dot, since stem-2 is likely to be a task.
func freeGroup(records *state.Records, gitDir, stem string) string {
	taken := map[string]bool{}
	for _, t := range records.Tasks {
		if t.GitDir == gitDir {
			taken[t.Group] = true
		}
	}
	for _, step := range records.Steps {
		if step.Task.GitDir == gitDir {
			taken[step.Task.Group] = true
		}
	}
	name := stem
	for n := 2; taken[name]; n++ {
		name = fmt.Sprint(stem, ".", n)
	}
	return name
}
