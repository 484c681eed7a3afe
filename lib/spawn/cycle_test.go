package spawn

import (
	"strings"
	"testing"

	"fl/lib/fault"
	"fl/lib/state"
)

// batchOf makes a batch from words such as "a:b,c", which is a task a that waits for b and c.
func batchOf(words string) []*spawning {
	var batch []*spawning
	for word := range strings.FieldsSeq(words) {
		name, after, waits := strings.Cut(word, ":")
		s := &spawning{record: state.Task{ID: "id-" + name, Name: name}}
		s.Source = "line of " + name
		if waits {
			s.record.Queue = &state.Queue{}
			for other := range strings.SplitSeq(after, ",") {
				s.record.Queue.After = append(s.record.Queue.After, state.Prerequisite{ID: "id-" + other, Name: other})
			}
		}
		batch = append(batch, s)
	}
	return batch
}

func TestABatchWithoutACycleIsAccepted(t *testing.T) {
	for _, words := range []string{"a b", "a b:a c:b", "a:b b:c c", "a b:a c:a d:b,c", "a:older b:older,a"} {
		batch := batchOf(words)
		refuseCycle(batch)
		if err := failures(batch); err != nil {
			t.Errorf("%s: %v", words, err)
		}
	}
}

func TestACycleIsRefusedOnceByItsFirstTask(t *testing.T) {
	tests := []struct{ words, first, cycle string }{
		{words: "a:a", first: "a", cycle: "a after a"},
		{words: "a:b b:a", first: "a", cycle: "a after b after a"},
		{words: "a:c b:a c:b", first: "a", cycle: "a after c after b after a"},
		{words: "a:b b:c c:b", first: "b", cycle: "b after c after b"},
		{words: "a:older,b,c b:older c:a", first: "a", cycle: "a after c after a"},
		{words: "a:b b:a c:d d:c", first: "a", cycle: "a after b after a"},
	}
	for _, test := range tests {
		batch := batchOf(test.words)
		refuseCycle(batch)
		err := failures(batch)
		want := "line of " + test.first + ": these tasks wait for each other: " + test.cycle
		if fault.CodeOf(err) != fault.Usage || err.Error() != want {
			t.Errorf("%s: got %v, want the usage error %q", test.words, err, want)
		}
	}
}
