package recovery

import (
	"testing"
	"time"

	"fl/lib/state"
)

func TestRetryPolicy(t *testing.T) {
	now := time.Now()
	for _, test := range []struct {
		name     string
		tries    int
		ago      time.Duration
		hurry    bool
		try      bool
		patience time.Duration
	}{
		{name: "first try", try: true, patience: 10 * time.Second},
		{name: "after many failures", tries: 100, try: true, patience: 10 * time.Second},
		{name: "first try in a hurry", hurry: true, try: true, patience: time.Second / 2},
		{name: "second try in a hurry", tries: 1, hurry: true, try: true},
		{name: "last eager try", tries: 4, hurry: true, try: true},
		{name: "in the pause", tries: 5, ago: 59 * time.Second, hurry: true},
		{name: "after the pause", tries: 5, ago: time.Minute, hurry: true, try: true},
	} {
		failure := state.Failure{Tries: test.tries, Last: now.Add(-test.ago)}
		if got := shouldTry(failure, test.hurry, now); got != test.try {
			t.Errorf("%s: tried is %t, want %t", test.name, got, test.try)
		}
		if got := patienceForGit(failure, test.hurry); got != test.patience {
			t.Errorf("%s: waits %v for git, want %v", test.name, got, test.patience)
		}
	}
}
