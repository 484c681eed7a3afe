package include

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"fl/lib/dev/testkit"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/layout"
	"fl/lib/snapshot"
)

// project makes the user's checkout r, and model, a worktree that the spare is made for.
const project = `
git init -q r; cd r
mkdir -p m/a/lib m/b m/.bin conf
for f in m/x m/a/x m/a/lib/x m/b/x conf/key conf/other .env; do echo "one $f" >$f; done
echo stray >m/b/.git
echo "#!$PWD/m/x" >m/.bin/run; ln -s ../a/x m/.bin/near; ln -s $PWD/src m/own; ln -s ../../outside m/far
printf 'm/\nconf\n.env\n' >.gitignore; printf 'm\nkey\n.env\n' >.worktreeinclude
git init -q ../model; cp .gitignore ../model; git init -q ../w; cp .gitignore ../w
`

const helpers = `
clear() { p=$1; while [ $p != . ]; do p=$(dirname $p); [ -d $p ] && [ ! -L $p ] || rm -f $p; done; rm -rf $1; mkdir -p $(dirname $1); }
plain() { [ -f $1 ] && [ ! -L $1 ]; }
put() { plain $1 || clear $1; echo "$2" >$1; }
`

// fileEdits are things that happen to the paths $a and $b, in the user's checkout or in the spare.
var fileEdits = []string{
	`put $a two`, `put $a "$R/in/script"`, `rm -rf $a`, `clear $a; mkdir $a`, `clear $a; ln -s x $a`, `clear $a; ln -s $R/f $a`,
	`[ -L $a ] || [ ! -e $a ] || chmod go= $a`, `! plain $a || chmod +x $a`, `clear $a; mkfifo $a`,
	`! plain $a || { cp -p $a $T/was; tr a-z b-za <$T/was >$a; touch -r $T/was $a; } # same size, same time`,
	`[ ! -e $a ] || { rm -rf $T/moved; mv $a $T/moved; clear $b; mv $T/moved $b; }`,
	`[ ! -d m ] || { cp -a m $T/new; rm -rf m; mv $T/new m; } # an install`,
	`! plain $a || ln -f $a $T/linked`,
}

// ruleEdits change which files are wanted. They run in the user's checkout, and $W is the new worktree.
var ruleEdits = []string{
	`echo /$a >>.worktreeinclude`, `echo '!'/$a >>.worktreeinclude`, `echo 'm/**' >.worktreeinclude`, `echo x >.worktreeinclude`,
	`printf 'm/*\n!m/a\n' >.worktreeinclude`, `: >.worktreeinclude`, `echo conf/ >>.worktreeinclude`,
	`printf 'm/*\n!%s\n' $a >$W/.gitignore`, `printf '*\n!*/\n!x\n' >$W/.gitignore`, `: >$W/.gitignore`, `echo /$a >$W/.gitignore`,
	`! plain $a || git add -f $a || :`, `[ ! -d $a ] || [ -L $a ] || [ -e $a/.git ] || git init -q $a`,
	`cd $W; put m/a/tracked base; git add -f m/a/tracked`,
	`f=.git/fl/spare-included/ready; [ ! -f $f ] || { head -c 301 $f >$T/cut; mv $T/cut $f; }`,
	`rm -f .git/fl/spare-included/ready`, `rm -rf .git/fl/spare-included/files`,
}

// world is a project in a folder of its own.
type world struct {
	dir, source, worktree, spare string
	repo                         *git.Repo
}

func newWorld(t rapid.TB, root string) world {
	dir, err := os.MkdirTemp(root, "")
	must(t, err)
	testkit.Sh(t, dir, project)
	return world{
		dir:      dir,
		source:   dir + "/r",
		worktree: dir + "/w",
		spare:    dir + "/r/.git/fl/spare-included/files",
		repo:     &git.Repo{Root: dir + "/r", Common: dir + "/r/.git"},
	}
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w world) sh(t rapid.TB, dir, script string) string {
	return testkit.Sh(t, dir, fmt.Sprintf("T=%s R=%s W=%s\n%s%s", w.dir, w.source, w.worktree, helpers, script))
}

// wanted asks git about each file, and describes the copy that it should have.
func (w world) wanted(t rapid.TB) map[string]string {
	paths := w.sh(t, w.source, `git ls-files --others --ignored --exclude-from=.worktreeinclude | grep -v '/$' |
		git -C $W check-ignore --stdin || [ $? = 1 ]`)
	files := map[string]string{}
	for _, path := range strings.Fields(paths) {
		description := describe(t, filepath.Join(w.source, path))
		target, isLink := strings.CutPrefix(description, "link ")
		if isLink && !filepath.IsAbs(target) && !filepath.IsLocal(filepath.Join(filepath.Dir(path), target)) {
			description = "link " + filepath.Join(w.source, filepath.Dir(path), target)
		}
		if isLink || filepath.Base(filepath.Dir(path)) == ".bin" {
			description = strings.ReplaceAll(description, w.source+"/", w.worktree+"/")
		}
		files[path] = description
	}
	return files
}

func describe(t rapid.TB, path string) string {
	if target, err := os.Readlink(path); err == nil {
		return "link " + target
	}
	info, err := os.Lstat(path)
	must(t, err)
	if !info.Mode().IsRegular() {
		return info.Mode().String()
	}
	content, err := os.ReadFile(path)
	must(t, err)
	return fmt.Sprintf("%v %d %s", info.Mode(), info.ModTime().UnixNano(), content)
}

// copied describes the worktree's copies. It fails for a hard link, or a folder that is more open than its source.
func (w world) copied(t rapid.TB) map[string]string {
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(w.worktree), ".", func(path string, entry fs.DirEntry, err error) error {
		must(t, err)
		info, err := entry.Info()
		must(t, err)
		switch {
		case path == ".git":
			return fs.SkipDir
		case path == ".gitignore", path == "m/a/tracked":
		case entry.IsDir():
			holdsTracked := fsutil.Within("m/a", path) && fsutil.Exists(w.worktree+"/m/a/tracked")
			if source, err := os.Stat(filepath.Join(w.source, path)); !holdsTracked && (err != nil || source.Mode() != info.Mode()) {
				t.Fatalf("the folder %s, with mode %v, is not as its source", path, info.Mode())
			}
		case info.Sys().(*syscall.Stat_t).Nlink != 1:
			t.Fatalf("%s is shared", path)
		default:
			files[path] = describe(t, filepath.Join(w.worktree, path))
		}
		return nil
	}))
	return files
}

func (w world) makeSpare(t *testing.T) error {
	return MakeSpare(t.Context(), w.repo, layout.Folders{}, w.source, git.Standalone(w.dir+"/model"))
}

func (w world) claim(t *testing.T) error {
	_, err := CopyUsingSpare(t.Context(), w.repo, w.source, git.Standalone(w.worktree))
	return err
}

func (w world) assertCopied(t rapid.TB, want map[string]string) {
	if got := w.copied(t); !maps.Equal(got, want) {
		t.Fatalf("the worktree has\n%q, want\n%q", got, want)
	}
	if got := snapshot.KeptOut(git.Standalone(w.worktree)); !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
		t.Fatalf("%q are kept out, want those of %q", got, want)
	}
	if fsutil.Exists(filepath.Dir(w.spare)) {
		t.Fatal("some of the spare is left")
	}
}

func TestClaimedSpareIsAPlainCopy(outer *testing.T) {
	root := testkit.Isolate(outer)
	testkit.Seed(25)
	paths := rapid.SampledFrom([]string{"m/x", "m/a", "m/a/x", "m/a/lib", "m/a/lib/x", "m/b/x", "m/b/new", "m/.bin/run", "m/.bin/near", "m/own", "m"})
	rapid.Check(outer, func(t *rapid.T) {
		w := newWorld(t, root)
		edit := func(dir string, edits []string, most int) {
			for range rapid.IntRange(0, most).Draw(t, "edits") {
				script := fmt.Sprintf("a=%s b=%s\n%s", paths.Draw(t, "a"), paths.Draw(t, "b"), rapid.SampledFrom(edits).Draw(t, "edit"))
				w.sh(t, w.dir, fmt.Sprintf("cd %s || exit 0\n%s", dir, script))
			}
		}
		time.Sleep(2 * fsutil.ClockTick) // so that the files can get receipts, but for those of the next edit
		edit(w.source, fileEdits, 1)
		must(t, w.makeSpare(outer))
		edit(w.source, fileEdits, 3)
		edit(w.spare, fileEdits, 2)
		edit(w.source, ruleEdits, 2)
		if fsutil.Exists(w.worktree + "/m") {
			w.sh(t, w.source, `[ -d m/a ] && [ ! -L m/a ] && [ ! -L m ] || clear m/a`) // no file can take a tracked folder's place
		}
		want := w.wanted(t)
		must(t, w.claim(outer))
		w.assertCopied(t, want)
	})
}

func TestSpareIsUsedAndKeepsNoSecretOrWayBack(t *testing.T) {
	w := newWorld(t, testkit.Isolate(t))
	time.Sleep(2 * fsutil.ClockTick)
	must(t, w.makeSpare(t))
	if got := w.sh(t, w.spare, `find . ! -type d | sort | xargs`); strings.TrimSpace(got) != "./m/.bin/near ./m/a/lib/x ./m/a/x ./m/b/x ./m/x" {
		t.Errorf("the spare has %s", got)
	}
	if info, err := os.Stat(filepath.Dir(w.spare)); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("others may enter the spare: %v", err)
	}
	before, err := os.Stat(w.spare + "/m/a/lib/x")
	must(t, err)
	w.sh(t, w.source, `put m/a/lib/new beside`)
	want := w.wanted(t)
	must(t, w.claim(t))
	w.assertCopied(t, want)
	after, err := os.Stat(w.worktree + "/m/a/lib/x")
	must(t, err)
	if !fsutil.ChangeTime(after).Equal(fsutil.ChangeTime(before)) {
		t.Error("a file that had not changed was copied again")
	}
}

func TestMirrorSeesDeletionsAndAnEditWhoseTimeWasPutBack(t *testing.T) {
	w := newWorld(t, testkit.Isolate(t))
	for _, script := range []string{
		":",
		`cp -p m/x $T/was; tr a-z b-za <$T/was >m/x; touch -r $T/was m/x`,
		`put m/a/lib file; put m/b/x/y folder`,
		`rm -r m/b m/x`,
	} {
		w.sh(t, w.source, script)
		selected, err := Select(t.Context(), w.source, git.Standalone(w.worktree))
		must(t, err)
		must(t, selected.Mirror(t.Context(), w.source, git.Standalone(w.worktree)))
		if got, want := w.copied(t), w.wanted(t); !maps.Equal(got, want) {
			t.Fatalf("after %s the worktree has\n%q, want\n%q", script, got, want)
		}
	}
}

func TestDigestSeesALinkThatLeadsToAnotherFolder(t *testing.T) {
	w := newWorld(t, testkit.Isolate(t))
	w.sh(t, w.source, `ln -s a m/current`)
	before, err := Digest(t.Context(), w.source)
	must(t, err)
	w.sh(t, w.source, `ln -sfn a/lib m/current`)
	if after, err := Digest(t.Context(), w.source); err != nil || after == before {
		t.Errorf("the digest is still %s: %v", after, err)
	}
}

func TestSpareOfAnEarlierBootIsLeftForTheNextOneToDelete(t *testing.T) {
	w := newWorld(t, testkit.Isolate(t))
	w.sh(t, w.source, `mkdir m/many; cd m/many; seq 501 | xargs touch`)
	must(t, w.makeSpare(t))
	w.sh(t, w.spare, `touch m/old; printf '%s\0earlier\0' $R >../ready`)
	must(t, w.claim(t))
	if fsutil.Exists(w.worktree+"/m/old") || !fsutil.Exists(w.worktree+"/m/many/501") {
		t.Error("the worktree has no plain copy")
	}
	if !fsutil.Exists(w.spare + "/m/old") {
		t.Error("the spawn has waited for the old spare to be deleted")
	}
	must(t, w.makeSpare(t))
	if fsutil.Exists(w.spare + "/m/old") {
		t.Error("the old spare stays")
	}
}

func TestCompiledFinderOfAnEditablePackageIsLeftOut(t *testing.T) {
	w := newWorld(t, testkit.Isolate(t))
	w.sh(t, w.source, `echo "MAPPING = {'p': '$R/p'}" >m/__editable___p.py; printf '\0%s/p' $R >m/__editable___p.pyc`)
	must(t, w.claim(t))
	if got := w.sh(t, w.worktree, `cat m/__editable__*`); strings.TrimSpace(got) != "MAPPING = {'p': '"+w.worktree+"/p'}" {
		t.Errorf("the copies say %q", got)
	}
}
