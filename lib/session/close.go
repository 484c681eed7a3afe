package session

import (
	"fmt"
	"slices"
	"strings"

	"fl/lib/proc"
)

// closeTab closes a tab, but one that would end jobs only while a warning about those very jobs is showing.
func (s *Session) closeTab(tab Tab, view View) error {
	jobs, err := s.jobsEndingWith(tab)
	if err != nil {
		return fmt.Errorf("look for the tab's jobs: %w", err)
	}
	identity := fmt.Sprint(jobs)
	if len(jobs) == 0 || view.WarnedOf == identity {
		tab.Process.Terminate()
		return nil
	}
	var names []string
	for _, job := range jobs {
		names = append(names, job.Name)
	}
	slices.Sort(names)
	return s.change(func(v *View) {
		v.Trouble = "Alt+w again closes this tab and ends " + strings.Join(slices.Compact(names), ", ")
		v.WarnedOf = identity
	})
}

// jobsEndingWith returns the jobs of the shells that leave would end.
func (s *Session) jobsEndingWith(tab Tab) ([]proc.Job, error) {
	isLast := len(s.tabs()) == 1
	var ending []proc.Job
	for _, shell := range s.shells().Running() {
		endsWithSession := isLast && strings.HasPrefix(shell.Key, floatKey)
		if shell.Key != tab.Key && !endsWithSession {
			continue
		}
		jobs, err := s.shells().Status(shell.Key).Process.Jobs()
		if err != nil {
			return nil, err
		}
		for _, job := range jobs {
			if endsWithSession {
				job.Name += " in a floating shell"
			}
			ending = append(ending, job)
		}
	}
	return ending, nil
}
