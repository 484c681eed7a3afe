package statcache

import (
	"crypto/sha1"
	"os"
	"slices"
	"testing"
	"time"

	"fl/lib/dev/testkit"
	"fl/lib/git"
)

const setUp = `git init -q r; cd r; mkdir d; echo a >d/tracked; echo b >d/edited; echo /build/ >.gitignore
	git add .; git commit -qm start; git worktree add -q ../a; cd ../a
	touch -t 200101010000 .gitignore d/*; git update-index --refresh # so that the index is trusted
	echo more >>d/edited; mkdir -p build new/deep; echo c >build/out; echo d >new/deep/file; : >../input`

// checkoutIn returns the linked worktree of setUp, with git's settings unread.
func checkoutIn(t *testing.T, dir string) Checkout {
	repo := &git.Repo{Root: dir + "/r", Common: dir + "/r/.git"}
	return Checkout{Repo: repo, Worktree: repo.LinkedAt(t.Context(), dir+"/a"), Head: "head", Inputs: []string{dir + "/input"}}
}

// stampWhenOldEnough makes passes until one ends in a stamp, and returns that with the pass's changed paths.
func stampWhenOldEnough(t *testing.T, c Checkout) (Stamp, []string) {
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		pass := c.Check(t.Context(), Stamp{}, nil).Begin(t.Context())
		index, err := git.ReadIndex(c.Worktree.IndexFile(), sha1.Size)
		if err != nil {
			t.Fatal(err)
		}
		changed, _ := pass.ChangedPaths(&index)
		stamp := pass.Finish(Reading{Ignored: []string{"build/"}})
		pass.Close()
		if stamp.Digest != "" {
			return stamp, changed
		}
	}
	t.Fatal("no pass ended in a stamp")
	return Stamp{}, nil
}

func TestAStampMatchesUntilGitCouldSeeAChange(t *testing.T) {
	for script, wantMatch := range map[string]bool{
		`:`:                               true,
		`echo x >build/out`:               true,
		`echo x >d/tracked`:               false,
		`chmod +x d/tracked`:              false,
		`rm d/tracked`:                    false,
		`: >d/another`:                    false,
		`echo x >new/deep/file`:           false,
		`git add d/edited`:                false,
		`echo d >>../r/.git/info/exclude`: false,
		`git config core.autocrlf input`:  false,
		`echo x >../input`:                false,
	} {
		t.Run(script, func(t *testing.T) {
			dir := testkit.Isolate(t)
			testkit.Sh(t, dir, setUp)
			stamp, changed := stampWhenOldEnough(t, checkoutIn(t, dir))
			slices.Sort(changed)
			if want := []string{"build/", "d/edited", "new/"}; !slices.Equal(changed, want) {
				t.Errorf("the changed paths are %q, want %q", changed, want)
			}
			if err := stamp.Save(dir+"/cache", "result"); err != nil {
				t.Fatal(err)
			}
			testkit.Sh(t, dir+"/a", script)

			var result string
			loaded := Load(dir+"/cache", &result)
			if result != "result" {
				t.Errorf("the result came back as %q", result)
			}
			if got := checkoutIn(t, dir).Check(t.Context(), loaded, nil).Unchanged; got != wantMatch {
				t.Errorf("Unchanged is %v, want %v", got, wantMatch)
			}
		})
	}
}

func TestACacheInAnotherFormatHasNoStamp(t *testing.T) {
	file := t.TempDir() + "/cache"
	for _, content := range []string{"", "junk", `{"Head":"head","Digest":"digest","Latest":1}` + "\n./\x00"} {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if stamp := Load(file, new(string)); stamp.Digest != "" {
			t.Errorf("%q gave %+v", content, stamp)
		}
	}
}
