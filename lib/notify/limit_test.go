package notify

import (
	"testing"
	"time"

	"fl/lib/state"
)

func TestFirstOfLimit(t *testing.T) {
	store := state.Store{Dir: t.TempDir()}
	soon := time.Now().Add(time.Hour)
	for _, step := range []struct {
		what, account string
		resets        time.Time
		want          bool
	}{
		{what: "the first", account: "a", resets: soon, want: true},
		{what: "another task's", account: "a", resets: soon.Add(time.Second)},
		{what: "one with no reset, meanwhile", account: "a"},
		{what: "another account's", account: "b", want: true},
		{what: "a retry", account: "b"},
		{what: "the next window's", account: "a", resets: soon.Add(5 * time.Hour), want: true},
	} {
		got, err := FirstOfLimit(t.Context(), store, step.account, step.resets)
		if err != nil || got != step.want {
			t.Errorf("%s: got %t, %v", step.what, got, err)
		}
	}
}
