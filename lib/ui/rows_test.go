package ui

import (
	"strings"
	"testing"
	"time"

	"fl/lib/fleet"
	"fl/lib/snapshot"
	"fl/lib/state"
)

func TestRowsAt80Columns(t *testing.T) {
	work := &snapshot.Counts{Files: 12, Added: 340, Deleted: 25, Ahead: 3}
	soon := time.Now().Add(time.Hour)
	rows := []*fleet.Row{
		{Ref: "clean-vendor-dirs", State: state.Waiting, Stage: fleet.Active, Review: work, Message: "Bash: rm -rf vendor && git clean -fdx"},
		{Ref: "asks", State: state.Done, Stage: fleet.Ready, Review: work, Title: "Add it", ReplyLine: "Should I also drop the old sessions table?"},
		{Ref: "clash", State: state.Done, Stage: fleet.MergeFailed, Error: "it conflicts\nin f"},
		{Ref: "limited", State: state.Paused, Stage: fleet.Active, Title: "Port it", ResumesAt: &soon},
		{Ref: "busy", State: state.Working, Stage: fleet.Active, Review: work, Title: "Move the billing module to the new API"},
		{Ref: "later", State: state.Starting, Stage: fleet.Queued, Title: "Docs", Message: "after busy"},
		{Ref: "calm", State: state.Idle, Stage: fleet.Active, Title: "a\x1b[2J"},
		{Ref: "lost", State: state.Dormant, Stage: fleet.Active, Title: "Index", Was: new(state.Working)},
		{Ref: "one", State: state.Merged, Stage: fleet.Merged, Removed: true},
		{Ref: "two", State: state.Merged, Stage: fleet.Merged, Removed: true},
	}
	for _, row := range rows {
		row.Since = time.Now()
	}
	want := `STATE      AGE  NAME               LATEST
? waiting  now  clean-vendor-dirs  Bash: rm -rf vendor && git clean -fdx
✔ ready    now  asks               Should I also drop the old sessions table?
✖ stuck    now  clash              it conflicts
‖ paused   now  limited            until ` + soon.Format("15:04") + `: Port it
● working  now  busy               Move the billing module to the …  12 files ↑3
… queued   now  later              after busy: Docs
◦ idle     now  calm               a\x1b[2J
○ dormant  now  lost               was working: Index
✓ 2 merged: one, two  (fl ls --stage merged)`
	s := Style{Terminal: true, Width: 80}
	if got := strings.Join(s.Tasks(rows), "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := s.Tasks(rows[len(rows)-2:]); len(got) != 3 {
		t.Errorf("merged tasks that are listed alone are folded: %q", got)
	}
}

func TestEachStateHasItsOwnGlyph(t *testing.T) {
	owners := map[string]state.State{}
	for _, of := range state.States {
		glyph := lookOf(of).glyph
		if other, taken := owners[glyph]; taken {
			t.Errorf("%s and %s are both %s", of, other, glyph)
		}
		owners[glyph] = of
	}
}
