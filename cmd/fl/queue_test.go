package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fl/lib/dev/testkit"
)

// TestQueueLandsWhatPasses merges good, bad and mutually breaking tasks. Each task adds a file, whose name starts with its kind.
// The target must never be at a tree that fails, and no task may be left out that passes beside those that landed.
func TestQueueLandsWhatPasses(t *testing.T) {
	testkit.Seed(usualCases)
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		f := newRandomFleet(t, false)
		defer func() { _ = testkit.EndAll(f.dir) }()
		f.must(`git config fl.check "echo >>$PWD/../runs; ! ls bad-* && ! { ls cat-* && ls dog-*; }"`)
		kinds := rapid.SliceOfN(rapid.SampledFrom(strings.Fields("good cat dog bad")), 4, 5).Draw(t, "kinds")
		var names []string
		for i, kind := range kinds {
			names = append(names, fmt.Sprint(kind, "-", i))
			f.must("fl spawn --branch %s --cmd 'touch %[1]s'; fl wait %[1]s", names[i])
		}
		f.may([]int{4}, "fl merge %s", strings.Join(names, " "))
		filesAt := func(commit string) []string { return strings.Fields(f.must("git ls-tree --name-only %s", commit)) }
		for tip := range strings.FieldsSeq(f.must("git reflog --format=%%H main")) {
			if !getAlong(filesAt(tip)) {
				t.Fatalf("main was at %s, which fails", tip)
			}
		}
		landed := filesAt("main")
		leftOut := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(landed, name) })
		for _, name := range leftOut {
			if getAlong(slices.Concat(landed, []string{name})) {
				t.Fatalf("%s was left out, though it passes beside %v", name, landed)
			}
		}
		if runs := f.must("grep -c '' ../runs"); len(leftOut) == 0 && runs != "1" {
			t.Fatalf("%s checks for tasks that are all good", runs)
		}
	})
}

// getAlong is what the check says of some files.
func getAlong(files []string) bool {
	has := func(kind string) bool {
		return slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(file, kind+"-") })
	}
	fight := has("cat") && has("dog")
	return !has("bad") && !fight
}
