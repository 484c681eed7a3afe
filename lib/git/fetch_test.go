package git_test

import (
	"testing"

	"fl/lib/dev/testkit"
	"fl/lib/git"
)

func TestFetchOutlastsAnotherGit(t *testing.T) {
	// The hook runs once, after the fetch has read the local ref and before it writes it.
	const fixture = `git init -q origin; git -C origin commit -q --allow-empty -m one; git clone -q origin r
		git -C origin commit -q --allow-empty -m two
		printf '#!/bin/sh\nif mkdir %s/raced; then (unset GIT_DIR; cd %s/r; . ../rival) </dev/null >/dev/null 2>&1; fi\nexec "$@"\n' "$PWD" "$PWD" >hook
		chmod +x hook; git config --global uploadpack.packObjectsHook "$PWD/hook"
		`
	for name, rival := range map[string]string{
		"it moves the ref": "git fetch -q",
		"it has the lock":  "lock=.git/refs/remotes/origin/main.lock; touch $lock; (sleep 0.5; rm $lock) &",
	} {
		t.Run(name, func(t *testing.T) {
			dir := testkit.Isolate(t)
			testkit.Sh(t, dir, fixture+"echo '"+rival+"' >rival")
			repo, _, err := git.Discover(t.Context(), dir+"/r")
			if err != nil {
				t.Fatal(err)
			}
			if err := repo.FetchBranch(t.Context(), "origin", "main"); err != nil {
				t.Fatal(err)
			}
			if got := testkit.Sh(t, repo.Root, "test -d ../raced; git log -1 --format=%s origin/main"); got != "two" {
				t.Errorf("the ref is at %q", got)
			}
		})
	}
}
