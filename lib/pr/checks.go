package pr

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"fl/lib/state"
	"fl/lib/text"
)

const pending = "pending"

// check is a run of a check, or else a commit status, which has only Context, State and TargetURL.
type check struct {
	Name, WorkflowName, Conclusion, DetailsURL string
	Context, State, TargetURL                  string
	StartedAt                                  time.Time
}

func (c check) title() string {
	return strings.TrimPrefix(c.WorkflowName+" / "+cmp.Or(c.Name, c.Context), " / ")
}

func (c check) result() string { return cmp.Or(c.Conclusion, c.State) }

func (c check) outcome() string {
	switch c.result() {
	case "SUCCESS", "NEUTRAL", "SKIPPED":
		return state.Passed
	case "", "PENDING", "EXPECTED":
		return pending
	}
	return state.NotPassed
}

var actionsJob = text.LazyRegexp(`/actions/runs/(\d+)/jobs?/(\d+)`)

// job returns the ids of the check's run and job in GitHub Actions, or "" for a check of any other kind.
func (c check) job() (run, job string) {
	ids := actionsJob().FindStringSubmatch(c.DetailsURL)
	if ids == nil {
		return "", ""
	}
	return ids[1], ids[2]
}

// replaces reports whether c is a later run of another check.
func (c check) replaces(other check) bool {
	if c.title() == other.title() && c.StartedAt.IsZero() { // it is still queued
		return c.outcome() == pending && other.outcome() != pending
	}
	if !c.StartedAt.After(other.StartedAt) {
		return false
	}
	if c.title() == other.title() {
		return other.outcome() != pending || !other.StartedAt.IsZero()
	}
	// A workflow's next run need not have the same jobs: some have yet to be made, or to get their matrix's names.
	run, _ := c.job()
	otherRun, _ := other.job()
	isNextRun := c.WorkflowName != "" && c.WorkflowName == other.WorkflowName && isGreater(run, otherRun)
	return isNextRun && other.Conclusion == "CANCELLED"
}

// isGreater compares two whole numbers in decimal.
func isGreater(a, b string) bool {
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) > 0
}

// standing returns the checks that no later run has replaced. GitHub lists them all.
func standing(checks []check) []check {
	return slices.DeleteFunc(slices.Clone(checks), func(c check) bool {
		return slices.ContainsFunc(checks, func(later check) bool { return later.replaces(c) })
	})
}

// outcomeOf sums up a pull request's checks, as "" if it has none.
func outcomeOf(checks []check) string {
	checks = standing(checks)
	for _, worst := range []string{state.NotPassed, pending, state.Passed} {
		if slices.ContainsFunc(checks, func(c check) bool { return c.outcome() == worst }) {
			return worst
		}
	}
	return ""
}
