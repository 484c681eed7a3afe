package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"fl/lib/fsutil"
	"fl/lib/git"
)

func TestSaveKeepsTwentyOfItsOwn(t *testing.T) {
	w := &git.Worktree{Path: t.TempDir(), GitDir: t.TempDir(), Branch: "a/b c"}
	theirs := filepath.Join(w.Path, folder, "20200101_000000-tracked.md")
	if err := fsutil.Replace(theirs, nil); err != nil {
		t.Fatal(err)
	}
	for i := range 50 {
		if err := Save(w, fmt.Sprint(i/2)); err != nil {
			t.Fatal(err)
		}
	}
	plans, _ := List(w.Path)
	newest, _ := Read(w.Path, "")
	oldest, _ := Read(w.Path, plans[kept-1].ID)
	if len(plans) != kept+1 || newest != "24\n" || oldest != "5\n" || plans[0].Branch != "a_b_c" || !fsutil.Exists(theirs) {
		t.Errorf("newest %q, oldest %q, of %v", newest, oldest, plans)
	}
}

func TestNoLinkLeadsOut(t *testing.T) {
	w, outside := &git.Worktree{Path: t.TempDir(), GitDir: t.TempDir()}, t.TempDir()
	if err := os.Symlink(outside, filepath.Join(w.Path, folder)); err != nil {
		t.Fatal(err)
	}
	err := Save(w, "plan")
	if written, _ := os.ReadDir(outside); err == nil || len(written) > 0 {
		t.Errorf("wrote %v, with error %v", written, err)
	}
}
