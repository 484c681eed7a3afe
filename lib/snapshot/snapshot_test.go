package snapshot

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"fl/lib/dev/testkit"
	"fl/lib/fsutil"
	"fl/lib/git"
)

// edits are things that happen in a worktree, to the paths $a and $b.
var edits = []string{
	`put $a one`, `put $a two`, `put $a "$(seq 30)"`, `rm -rf $a`, `[ ! -f $a ] || chmod +x $a`, `[ ! -f $a ] || touch $a`,
	`[ ! -f $a ] || [ -L $a ] || { cp -p $a ../was; tr a-z b-za <../was >$a; touch -r ../was $a; } # same size, same time`,
	`clear $a; mkdir -p $a`, `clear $a; ln -s elsewhere $a`, `clear $a; printf '\0\1' >$a`, `clear $a; : >$a`,
	`[ ! -e $a ] || { rm -rf ../moved; mv $a ../moved; clear $b; mv ../moved $b; }`,
	`echo /$a >>.gitignore`, `rm -f .gitignore`, `echo /$a >>../r/.git/info/exclude`, `: >../r/.git/info/exclude`,
	`git add -A`, `git add -f $a || :`, `git add -N $a || :`, `git rm -rq --cached $a || :`, `git commit -qam work || :`,
	`git update-index --assume-unchanged $a || :`, `echo '* text=auto' >.gitattributes; put $a "$(printf 'one\r')"`,
	`git update-index --index-version 4`,
	`cd ../r; date +%N >>theirs; git add .; git commit -qm moved`, `git merge -q main || git merge --abort || :`,
}

const helpers = `
git() { command git -c core.fsmonitor=false "$@"; }
clear() { p=$1; while [ $p != . ]; do p=$(dirname $p); [ -d $p ] && [ ! -L $p ] || rm -f $p; done; rm -rf $1; mkdir -p $(dirname $1); }
put() { [ -f $1 ] && [ ! -L $1 ] || clear $1; echo "$2" >$1; }
`

// truth is the snapshot and its counts as plain git has them, from an index that remembers no times and no flags.
const truth = `
git ls-files --stage >../entries
export GIT_INDEX_FILE=$PWD/../truth; rm -f $GIT_INDEX_FILE
git update-index --index-info <../entries
git -c core.safecrlf=false add -A
git write-tree
git diff-tree -r -M --numstat $(git merge-base HEAD main) $(git write-tree) | awk '{f++; a+=$1; d+=$2} END {print f+0, a+0, d+0}'
git rev-list --left-right --count HEAD...main`

func TestSnapshotAndCountsAgreeWithGit(t *testing.T) {
	testkit.Seed(10)
	checkAgainstGit(t, testkit.Isolate(t), ":", edits)
}

// checkAgainstGit makes random edits in a worktree in which setUp has run, and compares every reading of it with plain git's.
func checkAgainstGit(t *testing.T, root, setUp string, edits []string) {
	ctx := t.Context()
	paths := rapid.SampledFrom([]string{"f", "g", "d", "d/f", "d/e/f", "d/e", "d.x", "n/new", "n/é"})
	rapid.Check(t, func(t *rapid.T) {
		dir, _ := os.MkdirTemp(root, "")
		testkit.Sh(t, dir, `git init -q r; cd r; mkdir -p d/e; seq 30 >f; echo one >d/f; echo two >d/e/f
			git add .; git commit -qm start; git worktree add -q ../a
			cd ../a; touch -t 200101010000 f d/f d/e/f; git update-index --refresh # so that the index is trusted`)
		testkit.Sh(t, dir+"/a", setUp)
		repo := &git.Repo{Root: dir + "/r", Common: dir + "/r/.git"}
		linked, _ := repo.Linked(ctx)
		var s *Snapshot
		for range 10 {
			script := fmt.Sprintf("a=%s b=%s\n%s", paths.Draw(t, "a"), paths.Draw(t, "b"), rapid.SampledFrom(edits).Draw(t, "edit"))
			if strings.Contains(script, "same time") {
				script = "find . -name .git -prune -o -type f -exec touch {} +\n" + script // git trusts whole seconds
			}
			testkit.Sh(t, dir+"/a", helpers+script)
			if rapid.Bool().Draw(t, "long enough ago to be stamped") {
				time.Sleep(2 * fsutil.ClockTick)
			}
			refs, _ := repo.Refs(ctx)
			work := Work{Repo: repo, Refs: refs, Worktree: linked[0], ID: "id", Target: "main"}
			before, err := work.Show(ctx, dir+"/cache", false) // with the cache of the last round
			if err != nil {
				t.Fatal(err)
			}
			if rapid.Bool().Draw(t, "the diff is written, and leaves its stamp") {
				_ = before.Write(ctx, io.Discard, false, "--patch")
			}
			c, err := work.Summarise(ctx, dir+"/cache")
			if err != nil {
				t.Fatal(err)
			}
			if s, err = work.SnapshotAfter(ctx, s); err != nil {
				t.Fatal(err)
			}
			if quick, err := work.SnapshotFrom(ctx, c); err != nil || quick.Tree != s.Tree {
				t.Fatalf("a snapshot of %q alone differs: %v", c.Uncommitted, err)
			}
			shown, err := work.Show(ctx, dir+"/cache", false)
			if err != nil {
				t.Fatal(err)
			}
			if want, _ := s.Diff(ctx); shown.Diff.From != want.From || shown.Diff.To != want.To || before.Diff.To != want.To {
				t.Fatalf("shown is %+v; want %+v", shown, want)
			}
			if base := testkit.Sh(t, dir+"/a", "git merge-base HEAD main"); c.Base != base {
				t.Fatalf("the base is %s; want %s", c.Base, base)
			}
			got := fmt.Sprintf("%s\n%d %d %d\n%d\t%d", s.Tree, c.Files, c.Added, c.Deleted, c.Ahead, c.Behind)
			if want := testkit.Sh(t, dir+"/a", helpers+truth); got != want {
				t.Fatalf("got\n%s\nwant\n%s", got, want)
			}
			if c.Tree != s.Tree || c.Snapshot != shown.Identity.ID() || c.Dirty != s.Dirty || c.Untracked != len(s.Untracked) {
				t.Fatalf("the summary %+v differs from the snapshot %+v", c, s)
			}
		}
	})
}

func TestAnUnchangedWorktreeIsCountedWithoutGit(t *testing.T) {
	dir, ctx := testkit.Isolate(t), t.Context()
	testkit.Sh(t, dir, `git init -q r; cd r; git commit -q --allow-empty -m start; git worktree add -q ../a; echo x >../a/x`)
	repo := &git.Repo{Root: dir + "/r", Common: dir + "/r/.git"}
	linked, _ := repo.Linked(ctx)
	refs, _ := repo.Refs(ctx)
	work := Work{Repo: repo, Refs: refs, Worktree: linked[0], ID: "id", Target: "main"}
	cache, trace := filepath.Join(dir, "cache"), filepath.Join(dir, "trace")
	time.Sleep(2 * fsutil.ClockTick)
	first, _ := work.Summarise(ctx, cache)
	t.Setenv("GIT_TRACE", trace)
	if again, err := work.Summarise(ctx, cache); err != nil || !reflect.DeepEqual(again.Counts, first.Counts) || again.Files != 1 {
		t.Errorf("got %+v, %v after %+v", again, err, first)
	}
	if ran, _ := os.ReadFile(trace); len(ran) > 0 {
		t.Errorf("git ran: %s", ran)
	}
}
