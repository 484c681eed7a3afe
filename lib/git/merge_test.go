package git_test

import (
	"slices"
	"strings"
	"testing"

	"fl/lib/dev/testkit"
	"fl/lib/git"
)

func TestManyMergesInOneProcessAgreeWithOneEach(t *testing.T) {
	dir, ctx := testkit.Isolate(t), t.Context()
	commits := strings.Fields(testkit.Sh(t, dir, `git init -q r; cd r; mkdir d; seq 30 >f; seq 40 60 >d/a; seq 70 90 >d/b
		git add .; git commit -qm start; start=$(git rev-parse HEAD)
		for change in 'echo x >>f' 'echo y >>f; echo y >"new file"' '(echo z; cat f) >g; mv g f' 'rm f' 'mv f moved' 'echo n >d/new' \
			'mv d e' 'mkdir x y; mv d/a x; mv d/b y' 'echo file >p' 'mkdir p; echo q >p/q; echo z >"new file"'; do
			git checkout -q --detach $start; eval "$change"; git add -A; git commit -qm change; git rev-parse HEAD
		done`))
	var merges []git.Sides
	for i, ours := range commits {
		for _, theirs := range commits[i+1:] {
			merges = append(merges, git.Sides{Ours: ours, Theirs: theirs})
		}
	}
	g := git.In(dir + "/r")
	got, err := g.ConflictsOfEach(ctx, merges)
	if git.Exited(err, 129) {
		t.Skip("git merge-tree --stdin needs git 2.39")
	}
	if err != nil {
		t.Fatal(err)
	}
	for i, sides := range merges {
		_, want, err := g.Merge(ctx, sides.Ours, sides.Theirs)
		if err != nil || !slices.Equal(got[i], want) {
			t.Errorf("merge %d: got %q, want %q (%v)", i, got[i], want, err)
		}
	}
	for _, file := range []string{"f", "new file", "p"} {
		if !slices.Contains(slices.Concat(got...), file) {
			t.Errorf("no merge conflicts in %q", file)
		}
	}
}
