package pr

import (
	"fmt"
	"testing"
	"time"
)

func TestOutcomeCountsOnlyStandingChecks(t *testing.T) {
	job := func(workflow, name string, run int, conclusion string) check {
		return check{
			WorkflowName: workflow, Name: name, Conclusion: conclusion,
			StartedAt: time.Unix(int64(run), 0), DetailsURL: fmt.Sprintf("https://h/o/r/actions/runs/%d/job/1", run),
		}
	}
	for name, c := range map[string]struct {
		checks []check
		want   string
	}{
		"none":                 {nil, ""},
		"cancelled, then good": {[]check{job("ci", "a", 2, "SUCCESS"), job("ci", "a", 1, "CANCELLED")}, "passed"},
		"cancelled, queued":    {[]check{job("ci", "a", 1, "CANCELLED"), {WorkflowName: "ci", Name: "a"}}, "pending"},
		"next run's other job": {[]check{job("ci", "b", 9, "CANCELLED"), job("ci", "a", 10, "")}, "pending"},
		"failed, then rerun":   {[]check{job("ci", "a", 1, "FAILURE"), job("ci", "a", 2, "SUCCESS")}, "passed"},
		"good, then failed":    {[]check{job("ci", "a", 1, "SUCCESS"), job("ci", "a", 2, "FAILURE")}, "failed"},
		"only cancelled":       {[]check{job("ci", "a", 1, "CANCELLED"), job("ci", "b", 1, "SUCCESS")}, "failed"},
		"another workflow":     {[]check{job("ci", "a", 1, "CANCELLED"), job("docs", "a", 2, "SUCCESS")}, "failed"},
		"a commit status":      {[]check{{Context: "jenkins", State: "ERROR"}, job("ci", "a", 1, "")}, "failed"},
	} {
		if got := outcomeOf(c.checks); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestParseRepository(t *testing.T) {
	want := repository{host: "github.com", owner: "o", name: "r"}
	for _, address := range []string{"https://github.com/o/r", "git@github.com:o/r.git", "ssh://git@github.com:22/o/r.git/"} {
		if got := parseRepository(address); got != want {
			t.Errorf("%s: got %v", address, got)
		}
	}
	for _, address := range []string{"", "/o/r", "file:///o/r", "https://host/a/b/c"} {
		if got := parseRepository(address); got != (repository{}) {
			t.Errorf("%s: got %v", address, got)
		}
	}
}

func TestQuoteMarksEveryLine(t *testing.T) {
	if got, want := quote("a\r\n\n\x1b[201~b\n"), "> a\n> \n> b"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
