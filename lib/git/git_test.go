package git_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"fl/lib/dev/testkit"
	"fl/lib/git"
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

func TestDiscoverAgreesWithGit(t *testing.T) {
	dir := testkit.Isolate(t)
	testkit.Sh(t, dir, `new() { git init -q "$@"; git -C $1 commit -q --allow-empty -m start; mkdir -p $1/in/side; }
		new r; git -C r worktree add -q ../linked; git -C r worktree add -q --detach in/nested; ln -s r/in link; new r/in/inner
		mkdir -p linked/in r/empty/.git r/like/objects r/like/refs none; echo 'ref: refs/heads/x' >r/like/HEAD
		git clone -q --bare r bare.git; git -C bare.git worktree add -q ../of-bare; git clone -q --bare r dot/.git; git -C dot worktree add -q ../of-dot
		mkdir apart-git; new apart --separate-git-dir apart-git/.git
		new moved; git -C moved config core.worktree ../in
		new twice; printf '[core]\nBARE\n' >>twice/.git/config
		new super; git -C super submodule -q add ../r sub
		mkdir alias; ln -s ../r/.git alias/.git
		new theirs; chown -R 1 theirs 2>/dev/null || :
		new headless; rm headless/.git/HEAD
		new r/junk; echo junk >r/junk/.git/HEAD`)
	for _, ceiling := range []string{"", dir + "/r"} {
		t.Setenv("GIT_CEILING_DIRECTORIES", ceiling)
		for place := range strings.FieldsSeq(`r r/in/side r/.git r/.git/refs r/in/nested r/in/inner/in r/empty r/like linked linked/in link link/side none
			bare.git of-bare dot of-dot apart apart/in moved moved/in twice super/sub alias theirs theirs/in headless r/junk`) {
			var got string
			if repo, top, _ := git.Discover(t.Context(), dir+"/"+place); repo != nil {
				got = strings.TrimSpace(repo.Common + "\n" + top)
			}
			if want := testkit.Sh(t, dir+"/"+place, "git rev-parse --path-format=absolute --git-common-dir --show-toplevel 2>/dev/null || :"); got != want {
				t.Errorf("in %s, under the ceiling %q: got %q, want %q", place, ceiling, got, want)
			}
		}
	}
}

func FuzzParseIndex(f *testing.F) {
	f.Add(git.FormatIndex([]git.IndexEntry{{Path: "a/b", Data: make([]byte, 60)}}, 20))
	f.Fuzz(func(t *testing.T, data []byte) {
		if entries, _, plain := git.ParseIndex(data, 20); plain {
			if again, _, _ := git.ParseIndex(git.FormatIndex(entries, 20), 20); !reflect.DeepEqual(again, entries) {
				t.Errorf("%v came back as %v", entries, again)
			}
		}
	})
}

func TestRelativeLinksStayRelative(t *testing.T) {
	dir := testkit.Isolate(t)
	testkit.Sh(t, dir, `mkdir here; cd here; git init -q r; cd r; git commit -q --allow-empty -m start; git worktree add -q ../a
		echo 'gitdir: ../r/.git/worktrees/a' >../a/.git; echo ../../../../a/.git >.git/worktrees/a/gitdir # as worktree.useRelativePaths has them`)
	testkit.Sh(t, dir, "mkdir here/below; mv here/a here/below/a")
	moved := &git.Worktree{Path: dir + "/here/below/a", GitDir: dir + "/here/r/.git/worktrees/a"}
	if err := moved.Link(); err != nil {
		t.Fatal(err)
	}
	got := testkit.Sh(t, dir, "mv here there; git -C there/below/a branch --show-current; cat there/r/.git/worktrees/a/gitdir")
	if want := "a\n../../../../below/a/.git"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
