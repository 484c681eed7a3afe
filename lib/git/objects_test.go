package git_test

import (
	"reflect"
	"testing"

	"fl/lib/dev/testkit"
	"fl/lib/git"
)

func TestObjectsThatFlStoresAreGits(t *testing.T) {
	for initOption, wantMode := range map[string]string{"": "", "--object-format=sha256": "", "--shared=0640": "-r--r-----"} {
		t.Run(initOption, func(t *testing.T) {
			dir, ctx := testkit.Isolate(t), t.Context()
			// The names are those whose order depends on a folder's slash.
			head := testkit.Sh(t, dir, `git init -q `+initOption+` r; cd r; mkdir -p d/e gone; touch d.x d0 d-y d/e/f d/g gone/f
				git add .; git commit -qm start; git rev-parse HEAD
				echo new >d/e/new; chmod +x d/e/new; ln -s d link; rm -r gone; git add -A`)
			repo := &git.Repo{Root: dir + "/r", Common: dir + "/r/.git"}
			paths := []string{"d/e/new", "link", "gone/f"}
			trees, err := repo.Git().PatchTree(ctx, head, paths, func() ([]git.IndexEntry, error) {
				index, err := git.ReadIndex(repo.Common+"/index", len(head)/2)
				return index.Subset(paths).Entries, err
			})
			if err != nil {
				t.Fatal(err)
			}
			if err := repo.Store(ctx, trees...); err != nil {
				t.Fatal(err)
			}
			commit, err := repo.InternalCommitOf(ctx, "Work", trees[len(trees)-1].ID, head, "", head)
			if err != nil {
				t.Fatal(err)
			}
			got := testkit.Sh(t, repo.Root, "git fsck --strict --no-dangling "+commit+"; git rev-parse "+commit+"^{tree} "+commit+"^@")
			if want := testkit.Sh(t, repo.Root, "git write-tree; git rev-parse HEAD"); got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
			listing := testkit.Sh(t, repo.Common, "ls -l objects/"+commit[:2]+"/"+commit[2:])
			if mode := listing[:len(wantMode)]; mode != wantMode {
				t.Errorf("the commit's mode is %s, want %s", mode, wantMode)
			}
		})
	}
}

func TestAnObjectThatACrashLeftEmptyIsStoredAgain(t *testing.T) {
	dir, ctx := testkit.Isolate(t), t.Context()
	head := testkit.Sh(t, dir, `git init -q r; cd r; touch a b; git add .; git commit -qm start; git rev-parse HEAD`)
	repo := &git.Repo{Root: dir + "/r", Common: dir + "/r/.git"}
	trees, err := repo.Git().PatchTree(ctx, head, []string{"b"}, func() ([]git.IndexEntry, error) { return nil, nil })
	if err != nil {
		t.Fatal(err)
	}
	id := trees[0].ID
	testkit.Sh(t, repo.Common, "mkdir -p objects/"+id[:2]+"; touch objects/"+id[:2]+"/"+id[2:])
	if err := repo.Store(ctx, trees...); err != nil {
		t.Fatal(err)
	}
	if got := testkit.Sh(t, repo.Root, "git ls-tree --name-only "+id); got != "a" {
		t.Errorf("the tree has %q", got)
	}
}

func TestAnIndexOfVersion4HasTheSameEntries(t *testing.T) {
	dir := testkit.Isolate(t)
	testkit.Sh(t, dir, `git init -q r; cd r; long=$(printf %0200d 0); mkdir $long; touch $long/a $long/ab a; git add .
		cp .git/index ../2; git update-index --index-version 4; cp .git/index ../4`)
	padded, _ := git.ReadIndex(dir+"/2", 20)
	compressed, err := git.ReadIndex(dir+"/4", 20)
	if !compressed.Plain || len(padded.Entries) != 3 || !reflect.DeepEqual(compressed.Entries, padded.Entries) {
		t.Errorf("got %v, %v; want %v", compressed.Entries, err, padded.Entries)
	}
}
