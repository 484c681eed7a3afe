package forecast

import (
	"testing"

	"fl/lib/snapshot"
)

func TestOverlaps(t *testing.T) {
	type changes = []snapshot.Change
	change := func(status, path string) changes { return changes{{Status: status, Path: path}} }
	rename := func(from, to string) changes { return changes{{Status: "R", From: from, Path: to}} }
	tests := []struct {
		name string
		a, b changes
		want bool
	}{
		{"no changes", nil, change("M", "f"), false},
		{"different files", change("M", "f"), change("M", "g"), false},
		{"different files of one folder", change("M", "d/f"), change("A", "d/g"), false},
		{"a name that only starts alike", change("A", "d"), change("A", "d.x/f"), false},
		{"both edit a file", change("M", "d/f"), change("M", "d/f"), true},
		{"both add a file", change("A", "f"), change("A", "f"), true},
		{"an edit and a deletion", change("M", "f"), change("D", "f"), true},
		{"an edit and a change of type", change("M", "f"), change("T", "f"), true},
		{"a file where the other has a folder", change("A", "d"), change("A", "d/e/f"), true},
		{"an edit of a renamed file", rename("f", "g"), change("M", "f"), true},
		{"a new file at a rename's destination", rename("f", "g"), change("A", "g"), true},
		{"a new file in a folder that may be renamed", rename("d/f", "e/f"), change("A", "d/new"), true},
		{"a new file deep in such a folder", change("D", "d/e/f"), change("A", "d/x/new"), true},
		{"an edit in such a folder", rename("d/f", "e/f"), change("M", "d/g"), false},
		{"a new file outside such a folder", change("D", "d/f"), change("A", "e/new"), false},
		{"the top folder is never renamed", change("D", "f"), change("A", "g"), false},
		{"a name that is not UTF-8, and its cached form", change("M", "caf\xe9"), change("M", "caf\ufffd"), true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			a, b := areaOf(snapshot.FootprintOf(test.a)), areaOf(snapshot.FootprintOf(test.b))
			if got := a.overlaps(b); got != test.want {
				t.Errorf("got %v, want %v", got, test.want)
			}
			if got := b.overlaps(a); got != test.want {
				t.Errorf("the other way round: got %v, want %v", got, test.want)
			}
		})
	}
}
