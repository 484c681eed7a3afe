package git_test

import (
	"slices"
	"strings"
	"testing"

	"fl/lib/git"
	"fl/lib/testkit"
)

func TestLocalEnvCoversGits(t *testing.T) {
	for name := range strings.FieldsSeq(testkit.Sh(t, testkit.Isolate(t), "git rev-parse --local-env-vars")) {
		if name != "GIT_CONFIG_COUNT" && !slices.Contains(git.LocalEnv, name) {
			t.Errorf("%s would be inherited", name)
		}
	}
}

func TestLinkedAgreesWithGit(t *testing.T) {
	dir := testkit.Isolate(t)
	testkit.Sh(t, dir, `git init -q r; cd r; git commit -q --allow-empty -m start
		git worktree add -q '../a é' -b x/a; git worktree add -q --detach ../b; git worktree add -q ../c; git worktree move ../c ../d`)
	repo, top, err := git.Discover(t.Context(), dir+"/b")
	if err != nil || repo.Root != dir+"/r" || top != dir+"/b" {
		t.Fatal(repo, top, err)
	}
	linked, _ := repo.Linked(t.Context())
	var got []string
	for _, w := range linked {
		if got = append(got, w.Path); w.Branch != "" {
			got = append(got, git.Heads+w.Branch)
		}
	}
	want := testkit.Sh(t, repo.Root, `git worktree list --porcelain | sed -En '1,4d; s/^(worktree|branch) //p'`)
	if strings.Join(got, "\n") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
